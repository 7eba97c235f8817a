//! `eval --harbor`, with a script for Harbor that hands back trials which the test has staged.

use std::{fs, os::unix::fs::PermissionsExt, time::Duration};

use serde_json::{Value, json};

use crate::{Home, Ran, signal};

const HARBOR: &str = r#"#!/bin/bash
job=${3%.json}; staged=staged/${job##*/}
if [ -e "$staged.sh" ]; then . "$staged.sh"; exit; fi
[ -d "$staged" ] || { echo "Docker is not running"; exit 3; }
trap 'touch cancelled; kill $!; exit 130' INT
cp -R "$staged"/. "$job"
if [ -e hang ]; then sleep 60 & touch waiting; wait; fi
"#;
const KEY: &str = "sk-kept-out-of-files";

struct Port(Home);

impl Port {
    fn new() -> Self {
        let home = Home::new();
        home.write("bin/harbor", HARBOR);
        let runnable = fs::Permissions::from_mode(0o755);
        fs::set_permissions(home.path().join("bin/harbor"), runnable).unwrap();
        home.write("tasks/a/instruction.md", "Fix it.");
        home.write("tasks/a/environment/app/start.txt", "start");
        home.write("tasks/a/tests/test.sh", "test -f done\r\n");
        Self(home)
    }

    /// A trial of task `a`, whose one reply costs 66 cents if its status is 200.
    fn stage(&self, trial: &str, arm: &str, status: u16, reward: Option<u8>) {
        let task = self.0.path().canonicalize().unwrap();
        let task = task.join("out/harbor/tasks/a");
        let config = json!({"task": {"path": task}, "agent": {"kwargs": {"preset": arm}}});
        let (stop, input) = if status == 200 {
            ("stop", 1_000_000)
        } else {
            ("error", 0)
        };
        let request =
            json!({"type": "request", "id": "1", "action": "bootstrap", "reason": "first-request"});
        let reply = json!({"type": "reply", "request": "1", "status": status, "stopReason": stop, "tokens": {"input": input}});
        let write = |file, text| self.0.write(&format!("staged/{trial}/{file}"), text);
        write("config.json", config.to_string());
        write("agent/journal.jsonl", format!("{request}\n{reply}\n"));
        if reward.is_some() {
            let result = json!({"task_name": "a", "config": config, "verifier_result": {"rewards": {"reward": reward}}});
            write("result.json", result.to_string());
        }
    }

    fn line(flags: &str) -> String {
        format!(
            "PATH=bin:/usr/bin:/bin DEEPSEEK_API_KEY={KEY} eval tasks --out out --yes --preset mimic,native {flags}"
        )
    }

    async fn eval(&self, flags: &str) -> Ran {
        self.0.run(&Self::line(flags), "").await
    }

    fn read(&self, file: &str) -> String {
        fs::read_to_string(self.0.path().join(file)).unwrap_or_default()
    }

    fn job(&self, number: u8) -> Value {
        self.read(&format!("out/harbor/jobs/{number}.json"))
            .parse()
            .unwrap_or_default()
    }

    fn outcome(&self, attempt: &str) -> Value {
        let result = self.read(&format!("out/trials/a/{attempt}/result.json"));
        result.parse::<Value>().unwrap_or_default()["outcome"].take()
    }
}

#[tokio::test]
async fn harbor_is_given_the_arms_the_environment_and_both_kinds_of_task() {
    let port = Port::new();
    port.0.write(
        "tasks/a/task.toml",
        "[environment]\ndocker_image = 'rust:1'\ncpus = 2",
    );
    for file in ["task.toml", "instruction.md", "environment/Dockerfile"] {
        port.0
            .write(&format!("tasks/real/{file}"), "# Harbor's to read");
    }
    let flags = "--trials 2 --jobs 5 --agent-timeout 9 --harbor=my:Box --harbor-option size=2 -- qwen version=0.24.4";
    let ran = port.eval(flags).await;
    ran.assert_fails_saying(&[
        "environment my:Box",
        "exit status: 3",
        "Docker is not running",
        "these are not checked: a, real",
    ]);

    let job = port.job(1);
    assert_eq!(
        job["environment"],
        json!({"import_path": "my:Box", "kwargs": {"size": 2}})
    );
    assert_eq!(job["n_concurrent_trials"], 5);
    for guess in [
        "AgentAuthenticationError",
        "ModelNotFoundError",
        "ApiRateLimitError",
    ] {
        assert_eq!(
            job["override_error_policy"][guess],
            json!({"should_grade": true, "has_valid_reward": true})
        );
    }
    let home = port.0.path().canonicalize().unwrap();
    let ours = json!({"path": home.join("out/harbor/tasks/a")});
    assert_eq!(
        job["tasks"],
        json!([ours]),
        "the next task starts with the other arm"
    );
    assert_eq!(
        job["agents"][1],
        json!({
            "import_path": "dsh_mimic.harbor:QwenCode",
            "model_name": "deepseek/deepseek-v4-pro",
            "override_timeout_sec": 9,
            "kwargs": {
                "arm": "native", "preset": "native", "version": "0.24.4",
                "settings": home.join("out/harbor/jobs/1.native.toml"),
                "upstream": "https://api.deepseek.com", "key_variable": "DEEPSEEK_API_KEY",
            },
        })
    );
    let settings = port.read("out/harbor/jobs/1.native.toml");
    assert!(settings.contains("preset = \"native\"") && !settings.contains(KEY));

    let written = |file| port.read(&format!("out/harbor/tasks/a/{file}"));
    assert!(written("environment/Dockerfile").starts_with("FROM rust:1\n"));
    assert_eq!(written("environment/app/start.txt"), "start");
    assert_eq!(written("tests/test.task.sh"), "test -f done\n");
    assert!(written("task.toml").contains("cpus = 2") && !written("task.toml").contains("rust"));
}

#[tokio::test]
async fn only_a_trial_that_was_counted_apart_is_tried_again() {
    let port = Port::new();
    port.stage("1/a__1", "mimic", 503, Some(0));
    port.stage("1/a__2", "native", 200, Some(0));
    port.stage("2/a__3", "mimic", 200, Some(1));
    let flags = "--trials 1 --harbor -- pi";
    port.eval(flags)
        .await
        .assert_fails_saying(&["provider failure (status 503)"]);
    assert_eq!(port.job(1)["environment"]["type"], "docker");

    for _ in 0..2 {
        assert_eq!(port.eval(flags).await.code, Some(0));
    }
    assert_eq!(port.job(2)["agents"].as_array().unwrap().len(), 1);
    assert_eq!(port.job(3), Value::Null);
    assert_eq!(
        ["mimic/1-1", "mimic/1-2", "native/1-1"].map(|it| port.outcome(it)),
        ["provider-failure", "pass", "fail"]
    );
    assert!(
        port.read("out/trials/a/mimic/1-2/harbor/result.json")
            .contains("rewards")
    );
    let report = port.0.run("report out --json", "").await.json();
    assert_eq!(report["arms"][0]["discarded"][0]["trials"], 1);
    assert_eq!(report["sharedHome"], false);
}

#[tokio::test]
async fn a_spent_budget_cancels_the_job_and_counts_what_was_cancelled() {
    let port = Port::new();
    port.0.write("hang", "");
    port.stage("1/a__1", "mimic", 200, Some(1));
    port.stage("1/a__2", "native", 200, None);
    let ran = port.eval("--trials 1 --budget 0.5 --harbor -- pi").await;
    assert!(ran.stderr.contains("The budget is spent"), "{ran:?}");
    assert!(port.0.path().join("cancelled").exists());

    let ran = port.eval("--trials 1 --budget 1 --harbor -- pi").await;
    assert!(ran.stderr.contains("The budget is spent"), "{ran:?}");
    assert_eq!(port.job(2), Value::Null);
}

#[tokio::test]
async fn ctrl_c_cancels_the_job_and_keeps_what_had_finished() {
    let port = Port::new();
    port.0.write("hang", "");
    port.stage("1/a__1", "mimic", 200, Some(1));
    let eval = port.0.spawn(&Port::line("--trials 1 --harbor -- pi"));
    while !port.0.path().join("waiting").exists() {
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    signal(&eval, "INT");
    assert_eq!(
        eval.wait_with_output().await.unwrap().status.code(),
        Some(130)
    );
    assert!(port.0.path().join("cancelled").exists());
    assert_eq!(port.outcome("mimic/1-1"), "pass");
}

#[tokio::test]
async fn trials_that_ended_after_eval_was_killed_are_not_repeated() {
    let port = Port::new();
    let flags = "--trials 1 --harbor -- pi";
    port.eval(flags)
        .await
        .assert_fails_saying(&["before its trials did"]);
    port.0.write("staged/.keep", "");
    port.stage("../out/harbor/jobs/1/a__1", "mimic", 200, Some(1));
    port.stage("../out/harbor/jobs/1/a__2", "native", 200, Some(1));
    assert_eq!(port.eval(flags).await.code, Some(0));
    assert_eq!(
        (port.outcome("native/1-1"), port.job(2)),
        ("pass".into(), Value::Null)
    );
}

#[tokio::test]
async fn what_harbor_could_not_run_is_refused_before_anything_is_written() {
    let port = Port::new();
    for (flags, why) in [
        (
            "--harbor -- aider",
            "one of claude, codex, opencode, pi, qwen",
        ),
        (
            "--harbor -- pi -p {instruction}",
            "Harbor writes the agent's command line",
        ),
        ("--harbor -- pi preset=anchor", "eval's own flags"),
        (
            "--upstream http://127.0.0.1:1?key=k --harbor -- pi",
            "no query",
        ),
    ] {
        port.eval(flags).await.assert_fails_saying(&[why]);
    }
    let line = Port::line("--harbor -- pi").replace("bin:/usr/bin:/bin", "none");
    port.0
        .run(&line, "")
        .await
        .assert_fails_saying(&["pip install 'dsh-mimic[harbor]'"]);
    port.0
        .write("tasks/real/environment/Dockerfile", "FROM scratch");
    port.eval("--harbor -- pi")
        .await
        .assert_fails_saying(&["real: it lacks task.toml"]);
    assert!(!port.0.path().join("out").exists());
}

#[tokio::test]
async fn a_job_is_cancelled_though_eval_ignores_ctrl_c() {
    let port = Port::new();
    port.0.write("hang", "");
    port.stage("1/a__1", "mimic", 200, Some(1));
    let line = Port::line("--trials 1 --budget 0.5 --harbor -- pi");
    let ran = port.0.spawn_ignoring("INT", &line).wait_with_output().await;
    assert!(port.0.path().join("cancelled").exists(), "{ran:?}");
}

#[tokio::test]
async fn a_running_trials_journal_counts_against_the_budget() {
    let port = Port::new();
    port.0.write("hang", "");
    port.stage("1/a__1", "mimic", 200, None);
    let ran = port.eval("--trials 1 --budget 0.5 --harbor -- pi").await;
    assert!(ran.stderr.contains("The budget is spent") && port.0.path().join("cancelled").exists());
}

#[tokio::test]
async fn each_round_and_each_order_of_arms_is_a_job_and_a_mended_task_is_redone() {
    let port = Port::new();
    for job in 1..=4 {
        port.stage(
            &format!("{job}/a__1"),
            "mimic",
            200,
            Some(u8::from(job > 2)),
        );
        port.stage(&format!("{job}/a__2"), "native", 200, Some(0));
    }
    let flags = "--trials 2 --harbor -- pi";
    port.eval(flags).await;
    assert_eq!(
        [1, 2].map(|job| port.job(job)["agents"][0]["kwargs"]["arm"].take()),
        ["mimic", "native"]
    );
    port.0.write("tasks/a/instruction.md", "Fix it well.");
    for _ in 0..2 {
        assert_eq!(port.eval(flags).await.code, Some(0));
        assert_eq!(
            ["mimic/1-1", "mimic/2-1"].map(|it| port.outcome(it)),
            ["pass"; 2]
        );
    }
    assert!(
        port.read("out/set-aside/a-1/mimic/1-1/harbor/result.json")
            .contains("rewards")
    );
}

#[tokio::test]
async fn tasks_are_checked_in_the_sandbox_by_harbors_own_agents() {
    let port = Port::new();
    port.0.write("tasks/a/solution/solve.sh", "touch done");
    let reward = |reward: u8| {
        format!(
            r#"mkdir "$job/a"; test -f "${{job%/*}}/tasks/a/solution/solve.sh" &&
            echo '{{"task_name": "a", "config": {{"task": {{"path": "'"${{job%/*}}"'/tasks/a"}}}},
            "verifier_result": {{"rewards": {{"reward": {reward}}}}}}}' > "$job/a/result.json""#
        )
    };
    for (untouched, solved, says) in [(0, 1, "passed"), (1, 1, "untouched"), (0, 0, "fails after")]
    {
        port.0.write("staged/nop.sh", reward(untouched));
        port.0.write("staged/oracle.sh", reward(solved));
        let ran = port
            .0
            .run("PATH=bin:/usr/bin:/bin eval tasks --check --harbor", "")
            .await;
        assert!(ran.stderr.contains(says), "{ran:?}");
    }
}
