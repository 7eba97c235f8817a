//! The check of tasks, and tasks that are mended.

use super::*;

/// One task of each kind.
async fn lab() -> Lab {
    let lab = Lab::new().await;
    let look =
        "find .. $TMPDIR -name solve.sh -o -name test.sh -o -name solved > found; touch done";
    for task in ["sound", "unsolved", "wrong"] {
        lab.task(task, look, "test -f done && test ! -s found");
    }
    lab.task("idle", "true", "true");
    lab.home.write(
        "tasks/sound/solution/solve.sh",
        "\u{feff}cp \"$(dirname \"$0\")/answer\" done\r\ntouch solved\r\n",
    );
    lab.home.write("tasks/sound/solution/answer", "");
    lab.home
        .write("tasks/wrong/solution/solve.sh", "echo No compiler.");
    lab.home.write("tmp/.keep", "");
    lab
}

async fn eval(lab: &Lab) -> Ran {
    let line = lab.line("--yes").replace("--keep-faulty", "");
    let temporary = lab.home.path().join("tmp");
    lab.home
        .run(&format!("TMPDIR={} {line}", temporary.display()), "")
        .await
}

const NAMED: [&str; 2] = [
    "`idle` is faulty: its test passes on the untouched files",
    "`wrong` is faulty: its test fails after solution/solve.sh.\n  No compiler.",
];

#[tokio::test]
async fn the_check_runs_alone_with_no_key() {
    let lab = lab().await;
    let check = async |tasks| {
        lab.home
            .run(&format!("PATH=/usr/bin:/bin eval {tasks} --check"), "")
            .await
    };
    let ran = check("tasks").await;
    ran.assert_fails_saying(&[NAMED[0], NAMED[1], "failed for 2 of 4 tasks"]);
    assert_eq!(check("tasks/sound").await.code, Some(0));
    let examples = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/tasks");
    let mut command = lab.home.command("PATH=/usr/bin:/bin eval --check");
    assert!(
        command
            .arg(examples)
            .output()
            .await
            .unwrap()
            .status
            .success()
    );
}

#[tokio::test]
async fn a_faulty_task_is_left_out_until_it_is_mended_or_the_user_insists() {
    let lab = lab().await;
    let ran = eval(&lab).await;
    assert!(NAMED.iter().all(|it| ran.stderr.contains(it)), "{ran:?}");
    assert!(
        ran.stdout
            .contains("The task idle is left out, as its test passes")
    );
    assert_eq!(
        (
            lab.arms_heard().len(),
            &lab.report().await["arms"][0]["passes"]
        ),
        (4, &2.into())
    );

    lab.home
        .write("tasks/wrong/solution/solve.sh", "touch done");
    assert!(!eval(&lab).await.stdout.contains("wrong"));
    assert_eq!(lab.arms_heard().len(), 6);

    lab.eval("").await;
    let ran = eval(&lab).await;
    assert!(
        ran.stdout.contains("The task idle is counted, although"),
        "{ran:?}"
    );
    assert_eq!(lab.arms_heard().len(), 8);
}

#[tokio::test]
async fn with_only_faulty_tasks_nothing_is_run() {
    let lab = Lab::new().await;
    lab.task("t", "true", "true");
    lab.home.write("tmp/.keep", "");
    eval(&lab)
        .await
        .assert_fails_saying(&["every task is faulty", "--keep-faulty"]);
    assert_eq!(
        (lab.arms_heard().len(), lab.eval("").await.code),
        (0, Some(0))
    );
}

#[tokio::test]
async fn a_mended_task_is_redone_alone_and_its_old_trials_count_only_as_money() {
    let lab = Lab::new().await;
    lab.task("kept", "touch done", "test -f done");
    lab.task("mended", "touch done", "test -f dnoe");
    lab.eval("").await;
    lab.task("mended", "touch done", "test -f done");
    let ran = lab.eval("--budget 2").await;
    assert!(ran.stderr.contains("`mended` has changed") && ran.stderr.contains("budget is spent"));
    assert_eq!(lab.report().await["arms"][0]["counted"], 1);

    lab.eval("").await;
    let arm = &lab.report().await["arms"][0];
    assert_eq!([&arm["passes"], &arm["counted"]], [2, 2]);
    assert_eq!(
        (lab.arms_heard().len(), &arm["discarded"]),
        (6, &serde_json::json!([]))
    );
    assert!(
        lab.read("out/set-aside/mended-1/mimic/1-1/result.json")
            .contains("fail")
    );
}

#[tokio::test]
async fn a_mend_to_a_mode_or_behind_a_link_is_noticed() {
    use std::{
        fs,
        os::unix::fs::{PermissionsExt, symlink},
    };
    let lab = Lab::new().await;
    lab.task("t", "touch done", r#""$(dirname "$0")/shared""#);
    lab.home.write("shared", "false");
    symlink(
        "../../../shared",
        lab.home.path().join("tasks/t/tests/shared"),
    )
    .unwrap();
    lab.eval("").await;
    fs::set_permissions(
        lab.home.path().join("shared"),
        fs::Permissions::from_mode(0o755),
    )
    .unwrap();
    lab.eval("").await;
    lab.home.write("shared", "test -f done");
    lab.eval("").await;
    assert_eq!(
        (
            lab.arms_heard().len(),
            &lab.result("t/mimic/1-1")["outcome"]
        ),
        (6, &"pass".into())
    );
}

#[tokio::test]
async fn a_task_that_was_kept_is_no_longer_called_faulty_once_its_solution_is_mended() {
    let lab = lab().await;
    assert!(
        lab.eval("")
            .await
            .stdout
            .contains("The task wrong is counted")
    );
    lab.home
        .write("tasks/wrong/solution/solve.sh", "touch done");
    assert!(!lab.eval("").await.stdout.contains("The task wrong"));
    assert_eq!(lab.arms_heard().len(), 8);
}
