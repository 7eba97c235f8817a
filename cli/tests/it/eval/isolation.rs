//! No trial changes another, or the user's files.

use std::os::unix::fs::{MetadataExt, symlink};

use super::*;

#[tokio::test]
async fn a_task_that_leads_to_the_users_files_is_refused_by_name() {
    let lab = Lab::new().await;
    let app = |task: &str| {
        lab.home
            .path()
            .join(format!("tasks/{task}/environment/app"))
    };
    for task in [
        "absolute", "outside", "dangling", "chained", "worktree", "moved",
    ] {
        lab.task(task, "true", "false");
    }
    symlink(
        app("absolute").join("start.txt"),
        app("absolute").join("link"),
    )
    .unwrap();
    symlink("../../tests", app("outside").join("link")).unwrap();
    symlink("../nothing", app("dangling").join("link")).unwrap();
    symlink(".", app("chained").join("here")).unwrap();
    symlink("here/..", app("chained").join("link")).unwrap();
    lab.home.write(
        "tasks/worktree/environment/app/sub/.git",
        "gitdir: /src/.git/worktrees/a\n",
    );
    lab.home.write(
        "tasks/moved/environment/app/.git/config",
        "[core]\n\tworktree = /src\n",
    );
    lab.eval("").await.assert_fails_saying(&[
        "tasks/absolute: environment/app: the link link is absolute",
        "tasks/outside: environment/app: the link link",
        "tasks/dangling: environment/app: the link link",
        "tasks/chained: environment/app: the link link",
        "tasks/worktree: environment/app: sub/.git points to a git repository outside",
        "tasks/moved: environment/app: .git/config points",
    ]);
    assert!(lab.mock.requests().is_empty());
}

#[tokio::test]
async fn a_link_or_a_submodule_within_the_task_works() {
    let lab = Lab::new().await;
    lab.task("t", "printf + >> sub/link", "[ $(cat start.txt) = start+ ]");
    lab.home.write(
        "tasks/t/environment/app/sub/.git",
        "gitdir: ../.git/modules/sub\n",
    );
    lab.home.write(
        "tasks/t/environment/app/.git/modules/sub/config",
        "\tworktree = ../../../sub\n",
    );
    let app = lab.home.path().join("tasks/t/environment/app");
    symlink("../start.txt", app.join("sub/link")).unwrap();
    symlink("build/not-yet", app.join("later")).unwrap();
    lab.eval("").await;
    assert_eq!(lab.result("t/native/1-1")["outcome"], "pass");
    assert_eq!(lab.read("tasks/t/environment/app/start.txt"), "start");
}

#[tokio::test]
async fn each_agent_gets_a_fresh_copy_of_the_home_that_is_given() {
    let lab = Lab::new().await;
    let instruction = "cat ~/notes > seen; echo $XDG_DATA_HOME >> seen; echo more >> ~/notes; mkdir -p ~/a/b; chmod 500 ~/a";
    lab.task("t", instruction, "[ \"$(cat seen)\" = first ]");
    lab.home.write("seed/notes", "first");
    lab.home.write("tmp/.keep", "");
    let line = lab.line("--yes --home seed --trials 2");
    let temporary = lab.home.path().join("tmp");
    let ran = lab
        .home
        .run(
            &format!("XDG_DATA_HOME=/data TMPDIR={} {line}", temporary.display()),
            "",
        )
        .await;
    let report = lab.report().await;
    assert_eq!(
        [&report["arms"][0]["passes"], &report["arms"][1]["passes"]],
        [2, 2],
        "{ran:?}"
    );
    assert_eq!(
        (lab.read("seed/notes").as_str(), &report["sharedHome"]),
        ("first", &false.into())
    );
    assert!(!(ran.stderr + &ran.stdout).contains("home folder"));
    assert_eq!(temporary.read_dir().unwrap().count(), 1);
}

#[tokio::test]
async fn by_default_a_test_has_what_its_own_trial_installed_and_nothing_else() {
    let lab = Lab::new().await;
    let install = r"ls -A ~ > found; git config --global user.name Trial
        mkdir -p ~/.local/bin; echo 'echo $RUSTUP_HOME:$CARGO_HOME' > ~/.local/bin/tool; chmod +x ~/.local/bin/tool";
    lab.task(
        "a",
        install,
        "[ ! -s found ] && [ $(tool) = $LAB/.rustup: ]",
    );
    lab.task("b", "true", "tool");
    lab.home.write("tasks/b/solution/solve.sh", install);
    lab.home.write(".rustup/settings.toml", "");
    let line = format!("CARGO_HOME=/cargo {}", lab.line("--yes"));
    let ran = lab.home.run(&line, "").await;
    assert!(!ran.stderr.contains("faulty"), "{ran:?}");
    for arm in ["mimic", "native"] {
        let outcome = |task| lab.result(&format!("{task}/{arm}/1-1"))["outcome"].take();
        assert_eq!(["a", "b"].map(outcome), ["pass", "fail"]);
    }
    assert_eq!(lab.read(".gitconfig") + &lab.read(".local/bin/tool"), "");
    assert_eq!(lab.report().await["sharedHome"], false);
}

#[tokio::test]
async fn a_trials_python_is_pointed_to_the_users_packages() {
    const PACKAGES: &str = ".local/lib/python3.12/site-packages";
    let lab = Lab::new().await;
    lab.home.write(&format!("{PACKAGES}/runner.py"), "");
    lab.task(
        "t",
        "true",
        &format!("test -f $(cat ~/{PACKAGES}/*.pth)/runner.py"),
    );
    lab.eval("").await;
    assert_eq!(lab.result("t/native/1-1")["outcome"], "pass");
}

#[tokio::test]
async fn no_agent_test_or_solution_gets_the_key_and_only_the_owner_reads_the_results() {
    const KEY: &str = "sk-of-the-user";
    let lab = Lab::new().await;
    let show = |name: &str| format!("env >> $LAB/{name}.env");
    lab.task("t", &show("agent"), &show("test"));
    lab.home.write(
        "tasks/t/solution/solve.sh",
        show("solution") + "; touch solved",
    );
    lab.home
        .write("tasks/t/tests/test.sh", show("test") + "; test -f solved");
    let copies = format!("OPENAI_API_KEY={KEY} HEADER=Bearer:{KEY} OTHER=kept");
    let line = lab.line("--yes --key-variable MINE");
    lab.home
        .run(&format!("MINE={KEY} {copies} {line}"), "")
        .await;
    let check = format!(
        "PATH=/usr/bin:/bin LAB={} eval tasks --check",
        lab.home.path().display()
    );
    let ran = lab
        .home
        .run(&format!("DEEPSEEK_API_KEY={KEY} {copies} {check}"), "")
        .await;
    assert_eq!(ran.code, Some(0));
    for name in ["agent", "test", "solution"] {
        let seen = lab.read(&format!("{name}.env"));
        assert!(seen.contains("OTHER=kept") && !seen.contains(KEY), "{seen}");
    }

    lab.home.write("old.html", "");
    for page in ["new.html", "old.html"] {
        lab.home.run(&format!("report out --html {page}"), "").await;
    }
    for path in [
        "out",
        "out/trials/t/native/1-1/test.log",
        "new.html",
        "old.html",
    ] {
        let mode = lab.home.path().join(path).metadata().unwrap().mode();
        assert_eq!(mode & 0o077, 0, "{path}");
    }
}

#[tokio::test]
async fn a_home_that_would_leak_is_refused() {
    let lab = Lab::new().await;
    lab.task("t", "true", "false");
    lab.home.write("linked/.keep", "");
    symlink("/etc", lab.home.path().join("linked/.claude")).unwrap();
    for (home, says) in [
        ("missing", "--home missing: it must be a folder"),
        ("agent.sh", "--home agent.sh: Not a directory"),
        (".", "it holds tasks"),
        ("linked", "the link .claude is absolute"),
    ] {
        lab.eval(&format!("--home {home}"))
            .await
            .assert_fails_saying(&[says]);
    }
}

#[tokio::test]
async fn a_clone_can_commit_but_not_push_to_the_users_repository() {
    let lab = Lab::new().await;
    let commit = "git -c user.name=a -c user.email=a@example.com commit --allow-empty -m a";
    lab.task(
        "t",
        &format!("{commit} && touch done; git push origin HEAD:fix"),
        "test -f done",
    );
    let clone = format!(
        "git init users && cd users && {commit} && cd ../tasks/t/environment && rm -r app && git clone ~/users app"
    );
    let git = async |script: &str| {
        let mut bash = lab.home.prepare(
            tokio::process::Command::new("bash"),
            "PATH=/usr/bin:/bin -c",
        );
        Ran::from(bash.arg(script).output().await.unwrap())
    };
    assert_eq!(git(&clone).await.code, Some(0));
    lab.eval("").await;
    assert_eq!(lab.result("t/native/1-1")["outcome"], "pass");
    assert!(
        lab.read("out/trials/t/native/1-1/agent.log")
            .contains("no-push-from-a-trial")
    );
    assert_eq!(git("git -C users branch --list fix").await.stdout, "");

    // An editor's look at the clone is no change to the task.
    lab.home
        .write("tasks/t/environment/app/.git/FETCH_HEAD", "");
    lab.eval("").await;
    assert_eq!(lab.arms_heard().len(), 2);
}
