//! OpenRouter, which chooses a host for each request and says what each reply cost.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::json;

use super::*;

async fn eval(lab: &Lab, flags: &str) -> Ran {
    let line = lab.line(&format!("--yes --provider openrouter {flags}"));
    lab.home
        .run(&format!("OPENROUTER_API_KEY=k {line}"), "")
        .await
}

/// Left to choose, it takes another host each time. Each reply costs 40 cents.
async fn lab() -> Lab {
    let choices = AtomicUsize::new(1);
    let mock = MockProvider::builder().with_responder(move |request| {
        let mut host = request.json()["provider"]["only"][0].clone();
        if host.is_null() {
            host = format!("Host {}", choices.fetch_add(1, Ordering::Relaxed)).into();
        }
        let reply = json!({
            "provider": host,
            "choices": [{"index": 0, "message": {"content": "Done."}, "finish_reason": "stop"}],
            "usage": {"prompt_tokens": 1_000_000, "completion_tokens": 0, "cost": 0.4},
        });
        MockReply::raw(200, "application/json", reply.to_string())
    });
    let lab = Lab {
        mock: mock.start().await.unwrap(),
        ..Lab::new().await
    };
    let mut request = first_request();
    request["model"] = "deepseek/deepseek-v4-pro-0813".into();
    lab.home.write("request.json", request.to_string());
    lab
}

fn hosts_asked(lab: &Lab) -> Vec<Value> {
    let requests = lab.mock.requests();
    requests
        .iter()
        .map(|it| it.json()["provider"]["only"][0].clone())
        .collect()
}

#[tokio::test]
async fn a_comparison_stays_on_its_first_host_even_after_a_stop_and_names_it() {
    let lab = lab().await;
    lab.task("t", "ask", "true");
    eval(&lab, "--jobs 2").await;
    let ran = eval(&lab, "--jobs 2 --trials 2").await;
    let asked = hosts_asked(&lab);
    assert_eq!(asked[0], Value::Null, "{ran:?}");
    assert_eq!(asked[1..], ["Host 1"; 7]);
    assert_eq!(ran.stdout.matches("Host 1").count(), 2, "{ran:?}");
    assert_eq!(lab.report().await["arms"][1]["servedBy"], json!(["Host 1"]));
}

#[tokio::test]
async fn a_host_can_be_named() {
    let lab = lab().await;
    lab.task("t", "true", "true");
    eval(&lab, "--openrouter-host mine").await;
    assert_eq!(hosts_asked(&lab), ["mine"; 2]);
    eval(&lab, "").await.assert_fails_saying(&["other arms"]);
}

#[tokio::test]
async fn a_probe_stays_on_its_first_host_and_names_it() {
    let lab = lab().await;
    let line = format!(
        "OPENROUTER_API_KEY=k probe --provider openrouter --upstream {} --trials 2 --yes",
        lab.mock.url()
    );
    let ran = lab.home.run(&line, "").await;
    assert_eq!(hosts_asked(&lab)[1..], ["Host 1"; 3]);
    assert_eq!(ran.stdout.matches("host: Host 1").count(), 2, "{ran:?}");
}

#[tokio::test]
async fn the_budget_counts_the_providers_own_cost_and_the_report_one_price() {
    let lab = lab().await;
    lab.task("t", "true", "true");
    for (budget, requests) in [(1.0, 3), (1.0, 3), (1.5, 4)] {
        let ran = eval(&lab, &format!("--trials 5 --budget {budget}")).await;
        assert_eq!(lab.mock.requests().len(), requests, "{ran:?}");
    }
    let arm = &lab.report().await["arms"][0];
    assert_eq!(arm["cost"], 1.32);
    assert!(arm["priceSource"].as_str().unwrap().contains("off-peak"));
}

#[tokio::test]
async fn a_budget_stops_the_run_if_there_is_neither_a_cost_nor_a_price() {
    let lab = Lab::new().await;
    lab.task("t", "true", "true");
    let ran = eval(&lab, "--budget 9").await;
    assert!(ran.stderr.contains("reports no cost"), "{ran:?}");
    assert_eq!((ran.code, lab.mock.requests().len()), (Some(1), 1));
}
