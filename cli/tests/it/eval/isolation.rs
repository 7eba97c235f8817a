//! No trial changes another, or the user's files.

use std::os::unix::fs::symlink;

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

    let ran = lab.eval("--trials 3").await;
    assert!(
        ran.stderr.contains("share your home folder")
            && ran.stdout.contains("shared one home folder")
    );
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
