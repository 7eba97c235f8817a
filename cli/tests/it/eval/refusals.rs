//! What is said, asked and refused before anything is spent.

use super::*;

#[tokio::test]
async fn it_shows_what_it_will_do_and_asks() {
    let lab = Lab::new().await;
    for task in 0..8 {
        lab.task(&task.to_string(), "true", "true");
    }
    let relative = lab.home.run(&(lab.line("") + " request.json"), "").await;
    relative.assert_fails_saying(&["won't find request.json"]);
    for answer in ["", "n\n"] {
        let ran = lab.home.run(&lab.line("--trials 3"), answer).await;
        ran.assert_fails_saying(&[
            "48 trials",
            "about 47 points",
            "unconfined",
            "[y/N]",
            "--yes",
        ]);
    }
    std::fs::remove_dir_all(lab.home.path().join("tasks")).unwrap();
    for task in 0..3 {
        lab.task(&task.to_string(), "true", "touch $LAB/tested");
    }
    let ran = lab.home.run(&lab.line("--trials 3"), "").await;
    ran.assert_fails_saying(&["too few to detect any", "would take 4 tasks"]);
    assert!(!lab.home.path().join("tested").exists());
    assert!(lab.mock.requests().is_empty() && !lab.home.path().join("out").exists());
    lab.home.run(&lab.line("--budget 0.5"), "y\n").await;
    assert_eq!(lab.mock.requests().len(), 1);
}

#[tokio::test]
async fn every_broken_task_is_named_with_what_it_lacks() {
    let lab = Lab::new().await;
    lab.task("fine", "true", "true");
    lab.task("blank", " \n", "true");
    lab.task("long", &"x".repeat(200_000), "true");
    lab.task("rewarded", "true", "echo 1 > /logs/verifier/reward.txt");
    lab.home.write("tasks/bare/instruction.md", "true");
    lab.home
        .write("tasks/built/environment/Dockerfile", "FROM scratch");
    lab.home.write("tasks/README.md", "No task.");
    lab.eval("").await.assert_fails_saying(&[
        "tasks/bare: it lacks environment/app and tests/test.sh",
        "tasks/blank: instruction.md is empty",
        "tasks/built: it is a Harbor task, which needs its container; pass --harbor",
        "tasks/long: instruction.md is over the limit",
        "tasks/rewarded: it is a Harbor task",
    ]);
    assert!(lab.mock.requests().is_empty());
}

#[tokio::test]
async fn flags_that_cannot_work_are_refused() {
    let lab = Lab::new().await;
    lab.task("t", "true", "true");
    lab.home.write("empty.toml", "");
    lab.home.write("priced.toml", "preset = 'mimic'\n[prices]");
    for (flags, says) in [
        ("--preset mimic", "two arms"),
        ("--preset mimic,mimic", "two arms are named `mimic`"),
        ("--preset mimc,native", "no such settings file"),
        ("--preset empty.toml,native", "sets no `preset`"),
        ("--budget 1 --model other", "none is known for `other`"),
        ("--preset priced.toml,native", "`prices` is for all arms"),
        ("--journal j", "takes no --listen or --journal"),
        ("--provider deepseek", "DEEPSEEK_API_KEY"),
    ] {
        lab.eval(flags).await.assert_fails_saying(&[says]);
    }
    assert!(lab.mock.requests().is_empty());
}
