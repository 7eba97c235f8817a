//! A job that `harbor run` made with our agents, cut down to what is read.

use std::{fs, path::Path};

use serde_json::{Value, json};

use crate::{Home, Ran};

const RESULT: &str = "real__mimic/result.json";
const JOURNAL: &str = "real__mimic/agent/journal.jsonl";

fn stored(file: &str) -> String {
    let job = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/fixtures/harbor-0.26");
    fs::read_to_string(job.join(file)).unwrap()
}

/// The job's report, with some fields of the mimic trial's result changed, and this as its journal.
async fn report(changes: Value, journal: Option<&str>) -> Ran {
    let home = Home::new();
    for file in [
        "config.json",
        "real__native/result.json",
        "real__native/agent/journal.jsonl",
    ] {
        home.write(&format!("job/{file}"), stored(file));
    }
    let mut result: Value = stored(RESULT).parse().unwrap();
    for (field, value) in changes.as_object().unwrap() {
        result[field] = value.clone();
    }
    home.write(&format!("job/{RESULT}"), result.to_string());
    if let Some(journal) = journal {
        home.write(&format!("job/{JOURNAL}"), journal);
    }
    home.run("report job --json", "").await
}

#[tokio::test]
async fn a_job_gives_its_arms_and_its_journals_tokens() {
    let times =
        json!({"started_at": "2026-12-26T23:59:59Z", "finished_at": "2026-12-27T00:00:01.500000Z"});
    let report = report(json!({"agent_execution": times}), Some(&stored(JOURNAL)))
        .await
        .json();
    assert_eq!(report["comparisons"][0]["baseline"], "native");
    assert_eq!(report["tasks"][0]["name"], "org/real");
    let arm = &report["arms"][0];
    assert_eq!(arm["model"], "deepseek-v4-pro");
    assert_eq!(arm["passes"], 1);
    assert_eq!(arm["seconds"], 2.5);
    assert_eq!(
        arm["tokens"],
        json!({"input": 18, "cacheHit": 0, "output": 18})
    );
}

#[tokio::test]
async fn a_trial_is_judged_by_its_journal_before_its_reward() {
    let good = stored(JOURNAL);
    let dead = good.replace(
        r#""status":200,"stopReason":"stop""#,
        r#""status":null,"stopReason":"error""#,
    );
    let native = stored("real__native/agent/journal.jsonl");
    let ended = |exception: &str, rewards: Value| json!({"exception_info": {"exception_type": exception}, "verifier_result": {"rewards": rewards}});
    let partial = json!({"reward": 0, "partial": 1});
    for (changes, journal, expected) in [
        (json!({"verifier_result": null}), None, None),
        (json!({}), Some(&dead), Some("provider-failure")),
        (json!({}), Some(&native), Some("not-bootstrapped")),
        (
            ended("AgentTimeoutError", partial),
            Some(&good),
            Some("fail"),
        ),
        (
            ended("VerifierTimeoutError", Value::Null),
            Some(&good),
            Some("fail"),
        ),
        (
            ended("RewardFileNotFoundError", Value::Null),
            Some(&good),
            Some("sandbox-failure"),
        ),
        (
            ended("AgentSetupTimeoutError", Value::Null),
            None,
            Some("sandbox-failure"),
        ),
        (ended("CancelledError", Value::Null), Some(&good), None),
    ] {
        let report = report(changes.clone(), journal.map(String::as_str))
            .await
            .json();
        let outcome = report["tasks"][0]["arms"][0][0]["outcome"].as_str();
        assert_eq!(outcome, expected, "{changes}");
    }
}

#[tokio::test]
async fn an_agent_that_sent_nothing_fails_no_task_in_either_arm() {
    let home = Home::new();
    home.write("job/config.json", stored("config.json"));
    for trial in ["real__mimic", "real__native"] {
        let mut result: Value = stored(&format!("{trial}/result.json")).parse().unwrap();
        result["exception_info"] = json!({"exception_type": "NonZeroAgentExitCodeError"});
        result["verifier_result"] = json!({"rewards": {"reward": 0}});
        home.write(&format!("job/{trial}/result.json"), result.to_string());
        home.write(&format!("job/{trial}/agent/journal.jsonl"), "");
    }
    let report = home.run("report job --json", "").await.json();
    let arms = &report["tasks"][0]["arms"];
    assert_eq!(arms[0][0]["outcome"], "not-bootstrapped");
    assert_eq!(arms[1][0]["outcome"], "agent-failure");
    assert_eq!(
        arms[1][0]["detail"],
        "no request with tools reached the proxy; NonZeroAgentExitCodeError"
    );
}

#[tokio::test]
async fn a_job_that_is_no_comparison_is_refused() {
    let ours = json!({"kwargs": {"preset": "mimic"}});
    for (agents, why) in [
        (json!([ours, {"name": "oracle"}]), "no `preset`"),
        (json!([ours, ours]), "the option `arm`"),
        (json!([ours]), "two agents"),
    ] {
        let home = Home::new();
        home.write("job/config.json", json!({"agents": agents}).to_string());
        home.run("report job", "").await.assert_fails_saying(&[why]);
    }
}
