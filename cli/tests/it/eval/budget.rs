//! Each reply costs 66 cents.

use serde_json::json;

use super::*;

#[tokio::test]
async fn no_trial_starts_once_the_budget_is_spent() {
    let lab = Lab::new().await;
    lab.task("t", "true", "true");
    for (budget, trials) in [(1, 2), (1, 2), (2, 4)] {
        let ran = lab.eval(&format!("--trials 5 --budget {budget}")).await;
        assert!(ran.stderr.contains("The budget is spent"), "{ran:?}");
        assert_eq!((ran.code, lab.mock.requests().len()), (Some(0), trials));
    }
    lab.home.write(
        "dear.toml",
        "[prices.deepseek-v4-pro]\ncache_hit = 0\ncache_miss = 10\noutput = 0",
    );
    lab.eval("--trials 5 --budget 45 --config dear.toml").await;
    assert_eq!(lab.mock.requests().len(), 5);
}

#[tokio::test]
async fn the_budget_stops_running_trials_and_a_higher_one_runs_them_again() {
    for jobs in [1, 2] {
        let lab = Lab::new().await;
        lab.task(
            "t",
            "for _ in 1 2 3 4 5; do ask; done; touch done",
            "test -f done",
        );
        let ran = lab.eval(&format!("--budget 1 --jobs {jobs}")).await;
        assert!(
            ran.code == Some(0) && ran.stderr.contains("Trials left: 2"),
            "{ran:?}"
        );
        assert!(lab.mock.requests().len() <= 2 + jobs);
        assert_eq!(lab.result("t/mimic/1-1")["outcome"], "over-budget");
        let arms = &lab.report().await["arms"];
        assert_eq!([&arms[0]["counted"], &arms[1]["counted"]], [0, 0]);

        lab.eval("--budget 20").await;
        assert_eq!(lab.result("t/mimic/1-2")["outcome"], "pass");
    }
}

#[tokio::test]
async fn a_second_try_is_held_to_the_budget_too() {
    let lab = Lab::answering(MockReply::empty().with_usage(1_000_000, 0, 0)).await;
    lab.task("t", "true", "false");
    lab.eval("--preset everyday,native --budget 0.5").await;
    assert_eq!(lab.mock.requests().len(), 1);
    assert_eq!(lab.result("t/everyday/1-1")["outcome"], "over-budget");
}

#[tokio::test]
async fn each_request_counts_at_the_price_of_the_hour_that_it_was_sent_in() {
    // On Monday 2026-12-28, at 03:59 and at 04:00.
    for (sent, is_spent) in [(1_798_430_340_000_u64, true), (1_798_430_400_000, false)] {
        let lab = Lab::new().await;
        lab.task("t", "true", "true");
        lab.home.write("none.toml", "");
        lab.eval("--config none.toml --budget 0").await;
        let request = json!({"type": "request", "id": "a", "unixMs": sent});
        let reply = json!({
            "type": "reply", "request": "a", "stopReason": "stop", "unixMs": sent + 120_000,
            "tokens": {"input": 1_000_000},
        });
        lab.home.write(
            "out/trials/t/mimic/1-1/journal.jsonl",
            format!("{request}\n{reply}\n"),
        );
        lab.eval("--config none.toml --budget 1").await;
        assert_eq!(lab.mock.requests().is_empty(), is_spent);
    }
}
