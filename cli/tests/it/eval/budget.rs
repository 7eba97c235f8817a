//! Each reply costs 66 cents.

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
