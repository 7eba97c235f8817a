use super::*;

fn looks(line: &str) -> bool {
    line_looks(line, ShellSyntax::Posix)
}

#[test]
fn ordinary_looks_pass() {
    for line in [
        "pwd && ls -la",
        "cd /app; git --no-pager log --oneline -n 10 && git branch --show-current && git remote -v",
        "git -C /app diff HEAD~1 --stat -- src | tail -n 20",
        "ls -la /app 2>/dev/null || true; echo \"--- files ---\"; which python3",
        r"find . -type f \( -name '*.py' -o -name '*.md' \) ! -path './.git/*' -mtime -2 | sort | head -100",
        "rg --files -g '!node_modules' | sed -n '1,200p'",
        "rg -n \"fn main|TODO$\" src --glob '*.rs'",
        "grep -rnE 'a > b; rm|$(x)' --include=*.py . 2>&1 | cut -d: -f1 | sort -u | uniq -c",
        "# See what is here\nls *\nwc -l src/*.py && cat README* package.json .env.example",
        r"printf '\n%s\n' 文件 && tree -L 2 -I node_modules && nl -ba src/tokenizer.rs",
        "test -f Makefile && cat Makefile; command -v cargo",
        "cd /home/dev/app && cat docs/dev/setup.md src/chat_history.py src/id_generator.rs src/token/mod.rs",
        "grep -rn max_tokens src/*; grep -rn process.env .; git grep -n foo; rg -tpy -n id_map",
        "find / -maxdepth 3 -name repo -not -path '/proc/*' 2>/dev/null",
        "rg --files --hidden -uu -g '!.git/*' | grep -v '^$'; git ls-files | xargs wc -l",
        r"date; ls &>/dev/null; printf -- '--- x ---\n'; sed -n '/fn main/,/^}/p' src/main.rs",
    ] {
        assert!(looks(line), "{line}");
    }
}

#[test]
fn syntax_that_may_write_or_run_is_no_look() {
    for line in [
        "",
        " ; ",
        "ls > x",
        "ls >> x",
        "ls 2>x",
        "ls >/dev/nullx",
        "ls 2>&1x",
        "ls &>/dev/null rm x",
        "ls & rm x",
        "ls &",
        "cat < x",
        "cat <<E\nE",
        "cat <(ls)",
        "(ls)",
        "{ ls; }",
        "ls {a,b}",
        "echo $HOME",
        "echo \"$HOME\"",
        "echo \"a$(rm x)\"",
        "echo `rm x`",
        "echo \"`rm x`\"",
        "echo $'a'",
        "echo !!",
        "echo \"!!\"",
        "A=1 ls",
        "./ls",
        "/bin/ls",
        "l?",
        "ls 'a",
        "ls \"a\\\" ; rm x \"",
        r"echo 'a\' '; rm x; echo \'",
        "ls \\\nrm",
        "ls\rrm x",
        "ls # ; rm x",
        "# a; rm x",
        "ls |& cat",
        "ls | sh",
        "ls | xargs rm",
        "ls | tee x",
        "! ls",
        "time ls",
        "sudo ls",
    ] {
        assert!(!looks(line), "{line}");
    }
}

#[test]
fn an_option_that_may_write_or_run_is_no_look() {
    for line in [
        "find . -delete",
        "find . -exec rm x +",
        "find . -fprint x",
        "find . '-delete'",
        r"find . \-delete",
        "find *",
        "sed -n 1p -i x",
        "sed -ni 1p x",
        "sed -n '1w x' y",
        "sed -n '1e rm x;p'",
        "sed -n -f x",
        "sort -o x",
        "sort -uox",
        "sort --out=x",
        "sort --compress-program=sh",
        "sort -n*",
        "uniq a b",
        "tree -o x",
        "tail -f x",
        "file -C",
        "rg --pre sh a",
        "rg -z a",
        "rg --hostname-bin=sh a",
        "git diff --output=x",
        "git diff --out x",
        "git log --ext-diff",
        "git -c core.pager=sh log",
        "git branch x",
        "git branch -d x",
        "git tag v1",
        "git remote add a b",
        "git remote show origin",
        "git stash",
        "git config a b",
        "git fetch",
        "git -C r* log",
        "git grep -O a",
        "sed -n '/a/w b/p'",
        "sed -n '/[/]/e;/p'",
        "xargs wc --files0-from",
        "git",
        "printf -v PATH x",
        "printf %n x",
        "printf %d 'a[$(rm x)]'",
        "test -v 'a[$(rm x)]'",
        "command rm x",
        "awk 1 x",
        "python3 --version",
    ] {
        assert!(!looks(line), "{line}");
    }
}

#[test]
fn a_likely_secret_is_no_look() {
    for line in [
        "env",
        "printenv",
        "grep -r '' .",
        "grep -rn KEY .",
        "grep -rv zz .",
        "diff -rN . /tmp",
        "grep -r ab --include='.e*'",
        "rg ab -g '*env*'",
        "rg --hidden .",
        "wc --files0-from .e*",
        "cat prod.e*",
        "cat deploy_key",
        "cat prod.env.bak",
        "cat ~/.vault-token",
        "set",
        "cat .env",
        "cat app/.env.local",
        "cat '.e'nv",
        "cat .e*",
        "cat .*",
        "head *",
        "cat certs/*.pem",
        "cat ~/.ssh/config",
        "cd ~/.aws && cat config",
        "cd ~/.s?h",
        "cat id_ed25519",
        "cat /proc/self/environ",
        "cd /proc && cat self/env*",
        "git show HEAD:.env",
        "grep -ri api_key .",
        "grep -r a --include=.env*",
        "cat ~/.git-credentials",
        "cat Secrets.yml",
    ] {
        assert!(!looks(line), "{line}");
    }
}

#[test]
fn powershell_has_a_list_of_its_own() {
    let looks = |line| line_looks(line, ShellSyntax::PowerShell);
    for line in [
        r"Get-Location; Get-ChildItem -Force 'C:\my app' 2>$null | Select-Object Name, Length",
        r"gci -Recurse -Filter *.cs | select -First 20; git status --short; cat .\README.md; echo '---'",
    ] {
        assert!(looks(line), "{line}");
    }
    for line in [
        "gci | Remove-Item",
        "gci env:",
        "gc -Path:env:KEY",
        "echo $env:KEY",
        "gc a > b",
        "gc (rm a)",
        "gci | select {rm a}",
        "gc a -Wait",
        "gci -Force | gc",
        "gc //host/share",
        r"rg ab \\host\share",
        r"gci \\host\share",
        "gc '.e*'",
        "echo ‘a’",
        "echo a`;b",
        "git diff a,--output=x",
        "git diff 'a'--output=x",
        "git log 'a\" --output=x \"b'",
        "gc @a",
        "find .",
        "sort a",
    ] {
        assert!(!looks(line), "{line}");
    }
}

#[test]
fn only_minimals_tools_with_plain_arguments_look() {
    for (name, arguments, expected) in [
        ("bash", r#"{"command":"ls","description":"List"}"#, true),
        ("bash", r#"{"input":{"command":"ls"}}"#, true),
        (
            "bash",
            r#"{"command":"ls","run_in_background":true}"#,
            false,
        ),
        ("bash", r#"{"command":"rm x","command":"ls"}"#, false),
        ("bash", r#"{"command":["ls"]}"#, false),
        ("bash", r#"{"command":"ls"#, false),
        ("pwsh", r#"{"command":"ls"}"#, false),
        ("read", r#"{"path":"a"}"#, false),
        (
            "str_replace_editor",
            r#"{"command":"view","path":"/a"}"#,
            true,
        ),
        (
            "str_replace_editor",
            r#"{"command":"view","path":"/a/.env"}"#,
            false,
        ),
        (
            "str_replace_editor",
            r#"{"command":"create","path":"/a","file_text":""}"#,
            false,
        ),
    ] {
        let found = is_look(&ToolCall::new("c", name, arguments), ShellSyntax::Posix);
        assert_eq!(found == Some(true), expected, "{arguments}");
    }
}

#[cfg(unix)]
mod in_bash {
    use std::{
        fs,
        path::{Path, PathBuf},
        process::{Command, Stdio},
    };

    use proptest::{
        collection::vec,
        sample::select,
        strategy::{Strategy, ValueTree},
        test_runner::{Config, RngSeed, TestRunner},
    };

    /// None of them leads out of the folder. Words are parted by two spaces.
    const PROGRAMS: &str = "ls  cat  echo  find  find .  sed -n  sed -n 1p  sort  uniq  head  tail  grep  \
        printf  tree  file  git diff  git log  git branch  git tag  rg  touch  rm  tee";
    const WORDS: &str = r#"a  b  new  .  *  ?  a*  -o  -onew  -i  -n  -u  -c  -delete  -fprint  -name  --  -
        --output=new  --out=new  1p  '1w new'  'a;b'  ">"  '>'  \>  >  >new  >>a  2>/dev/null  2>&1  2>new  \;  \(
        '  "  \  '\'  "\"  "\\"  `rm b`  "$(rm b)"  '$(rm b)'  "a$"  #  !  &  -exec  rm  {}  +  %s  %n"#;

    fn contents(folder: &Path) -> Vec<(PathBuf, Vec<u8>)> {
        let paths = fs::read_dir(folder)
            .unwrap()
            .map(|entry| entry.unwrap().path());
        let mut files: Vec<_> = paths
            .map(|path| (path.clone(), fs::read(path).unwrap()))
            .collect();
        files.sort();
        files
    }

    #[test]
    fn a_generated_look_leaves_its_folder_unchanged() {
        let choices = |list: &'static str| {
            let words = list
                .split("  ")
                .map(str::trim)
                .filter(|word| !word.is_empty());
            select(Vec::from_iter(words))
        };
        let word = (select(&[" ", " ", " ", ""][..]), choices(WORDS));
        let word = word.prop_map(|(gap, word)| format!("{gap}{word}"));
        let command = (
            choices(PROGRAMS),
            vec(word, 0..4),
            select(&["; ", " | ", " && ", "\n"][..]),
        );
        let command =
            command.prop_map(|(program, words, end)| format!("{program} {}{end}", words.concat()));
        let lines = vec(command, 1..3).prop_map(|commands| commands.concat() + "true");

        let folder = tempfile::tempdir().unwrap();
        // The last three would be options, if a wildcard let them in.
        for name in ["a", "b", "-delete", "-onew", "-i"] {
            fs::write(folder.path().join(name), "2\n1\n").unwrap();
        }
        let before = contents(folder.path());
        let mut runner = TestRunner::new(Config {
            rng_seed: RngSeed::Fixed(1),
            ..Config::default()
        });
        let generated = std::iter::repeat_with(|| lines.new_tree(&mut runner).unwrap().current());
        let mut count = 0;
        for line in generated.take(4000).filter(|line| super::looks(line)) {
            Command::new("bash")
                .args(["-c", &line])
                .current_dir(folder.path())
                .env("GIT_CEILING_DIRECTORIES", folder.path().parent().unwrap())
                .stdin(Stdio::null())
                .output()
                .unwrap();
            assert_eq!(contents(folder.path()), before, "{line}");
            count += 1;
        }
        assert!(count > 400, "{count}");
    }
}
