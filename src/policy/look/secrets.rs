//! Whether a command that only reads is likely to show a secret.

use super::{
    LISTERS, WILDCARDS, is_among,
    words::{ShellSyntax, Word},
};

/// A path or a search that holds one of these is likely to be about a secret.
const WORDS: [&str; 10] = [
    "access_key",
    "api-key",
    "api_key",
    "apikey",
    "credential",
    "passw",
    "private key",
    "private_key",
    "secret",
    "service-account",
];
/// A search for exactly one of these words is likely to be for a secret.
const SEARCHES: &str = "auth bearer begin key keys pass sk- token";
const FILES_AND_FOLDERS: &str = ".aws .azure .bash_profile .bashrc .claude.json .codex .config .dev.vars \
    .docker .envrc .gnupg .kube .my.cnf .netrc .npmrc .pgpass .profile .pypirc .ssh .zshenv .zshrc \
    auth.json environ kubeconfig shadow token.json token.txt";
const EXTENSIONS: &str = "env jks key keystore p12 pem pfx tfstate tfvars token";
const ENDINGS: [&str; 9] = [
    "-key", "-token", "_dsa", "_ecdsa", "_ed25519", "_history", "_key", "_rsa", "_token",
];
/// Typical names of secret files. A wildcard that may match one of them may show a secret.
const SAMPLES: &str = "a.env a.key a.pem credentials environ id_ed25519 id_rsa secrets";

pub(super) fn may_be_shown(program: &str, words: &[Word], syntax: ShellSyntax) -> bool {
    let texts: Vec<_> = words.iter().map(|word| word.text.as_str()).collect();
    if syntax == ShellSyntax::PowerShell && powershell_may_show(&program.to_lowercase(), &texts) {
        return true;
    }
    let is_search =
        is_among(program, "egrep fgrep grep rg") || (program == "git" && texts.contains(&"grep"));
    let pattern_at = if is_search {
        pattern_position(&texts)
    } else {
        None
    };
    if is_search && search_may_show(program, &texts, pattern_at) {
        return true;
    }
    // A search shows only the lines that it finds, whichever files it reads.
    let shows_whole_files = !is_search && !is_among(program, LISTERS);
    words.iter().enumerate().any(|(at, word)| {
        let before = at.checked_sub(1).map_or("", |before| texts[before]);
        let is_exclusion = (program == "find" && before == "-path") || word.text.starts_with('!');
        if (Some(at) == pattern_at && !word.has_wildcard) || is_exclusion {
            return false;
        }
        let glob = word
            .text
            .split_once('=')
            .map_or(&*word.text, |(_, value)| value);
        let chooses_files = is_search && (is_glob_option(before) || is_glob_option(&word.text));
        // PowerShell's cmdlets expand a wildcard themselves, even in quotes.
        let expands = word.has_wildcard || syntax == ShellSyntax::PowerShell || chooses_files;
        is_named_by(&word.text)
            || (expands && program != "ls" && has_hidden_wildcard(glob))
            || (expands && (shows_whole_files || chooses_files) && takes_sample(glob))
    })
}

fn powershell_may_show(cmdlet: &str, arguments: &[&str]) -> bool {
    // Only a disk's letter may stand before a colon, since `env:` is a drive too.
    let is_drive = |word: &&str| word.rfind(':').is_some_and(|colon| colon != 1);
    // Opening a UNC path sends the user's credentials to that server.
    let is_server = |word: &&str| word.replace('\\', "/").starts_with("//");
    // With no path, these read whichever files are piped to them.
    let reads_piped_files = is_among(cmdlet, "cat gc get-content type")
        && arguments.iter().all(|word| word.starts_with('-'));
    reads_piped_files
        || arguments.iter().any(is_server)
        || (!is_among(cmdlet, "git rg") && arguments.iter().any(is_drive))
}

fn is_glob_option(word: &str) -> bool {
    ["-g", "--glob", "--iglob", "--include"]
        .iter()
        .any(|option| word.starts_with(option))
}

/// Where a search's pattern is likely to stand.
fn pattern_position(words: &[&str]) -> Option<usize> {
    const TAKE_VALUE: &str =
        "-A -B -C -f -g -m -t -T --exclude --exclude-dir --glob --iglob --include --type";
    if words.contains(&"--files") {
        return None;
    }
    let start = words
        .iter()
        .position(|word| *word == "grep")
        .map_or(0, |at| at + 1);
    let is_operand = |&at: &usize| {
        !words[at].starts_with('-') && (at == 0 || !is_among(words[at - 1], TAKE_VALUE))
    };
    (start..words.len()).find(is_operand)
}

fn search_may_show(program: &str, words: &[&str], pattern_at: Option<usize>) -> bool {
    let Some(pattern) = pattern_at.map(|at| words[at].to_lowercase()) else {
        return !words.contains(&"--files");
    };
    let has_short = |letters: &str| {
        let mut options = words
            .iter()
            .filter(|word| word.starts_with('-') && !word.starts_with("--"));
        options.any(|option| option.contains(|letter| letters.contains(letter)))
    };
    let has_long = |name: &str| words.iter().any(|word| word.starts_with(name));
    let reads_hidden_files = if program == "rg" {
        has_short("u") || has_long("--hidden") || has_long("--no-ignore")
    } else {
        has_short("rR") || has_long("--rec")
    };
    let finds_any_line = has_short("v")
        || pattern
            .chars()
            .filter(|letter| letter.is_alphanumeric())
            .count()
            < 2;
    WORDS.iter().any(|word| pattern.contains(word))
        || (reads_hidden_files
            && (finds_any_line || pattern.split('|').any(|choice| is_among(choice, SEARCHES))))
}

pub(super) fn is_named_by(path: &str) -> bool {
    let path = path.to_lowercase();
    let is_secret_name = |name: &str| {
        let is_template = is_among(
            name.rsplit('.').next().unwrap_or_default(),
            "example sample template",
        );
        let mut extensions = name.trim_end_matches('*').split('.').skip(1);
        is_among(name, FILES_AND_FOLDERS)
            || (!is_template && extensions.any(|extension| is_among(extension, EXTENSIONS)))
            || ENDINGS.iter().any(|ending| name.ends_with(ending))
    };
    let is_device =
        path.starts_with("/proc/") || (path.starts_with("/dev/") && path != "/dev/null");
    is_device
        || path.rsplit('/').next() == Some("token")
        || WORDS.iter().any(|word| path.contains(word))
        || path.split(['/', '\\', ':', '=']).any(is_secret_name)
}

/// Whether a wildcard may match a file or folder whose name starts with a dot.
fn has_hidden_wildcard(glob: &str) -> bool {
    let mut names = glob.split(['/', '\\']);
    names.any(|name| name.starts_with('.') && name.contains(WILDCARDS))
}

/// Whether a glob may match one of `SAMPLES`. Only the text before its first wildcard and after its
/// last is compared.
fn takes_sample(glob: &str) -> bool {
    let name = glob.rsplit(['/', '\\']).next().unwrap_or_default();
    let Some((start, _)) = name.split_once(WILDCARDS) else {
        return false;
    };
    let end = name.rsplit(['*', '?', ']']).next().unwrap_or_default();
    let fits = |sample: &str, start: &str| sample.starts_with(start) && sample.ends_with(end);
    let extension = start
        .rsplit_once('.')
        .map_or("", |(_, extension)| extension);
    SAMPLES.split(' ').any(|sample| fits(sample, start))
        || (!extension.is_empty() && EXTENSIONS.split(' ').any(|known| fits(known, extension)))
}
