use dsh_mimic_mock::{Fault, MockProvider, MockReply};
use serde_json::json;

use super::*;
use crate::support::*;

fn thinking(reasoning: &str) -> MockReply {
    MockReply::tool_call("bash", r#"{"command":"touch ran"}"#)
        .with_reasoning(reasoning)
        .with_usage(10, 4, 2)
}

#[tokio::test]
async fn the_published_counts_give_the_published_statistics() {
    let reply = |is_we| {
        thinking(if is_we {
            "We need a listing."
        } else {
            "The user wants a fix."
        })
    };
    let script = (0..40).flat_map(|trial| [reply(trial < 26), reply(trial < 9)]);
    let (home, mock) = (
        Home::new(),
        MockProvider::start(script.clone().chain(script))
            .await
            .unwrap(),
    );
    let line = format!("probe --upstream {} --trials 40", mock.url());

    let report = home.run(&format!("{line} --yes --json"), "").await.json();
    let [mimic, native] = [&report["arms"][0], &report["arms"][1]];
    assert_eq!(
        json!([mimic["preset"], mimic["weShare"], native["weShare"]]),
        json!(["mimic", 0.65, 0.225])
    );
    assert_eq!(native["classes"]["the user"], 31);
    assert_eq!(
        mimic["tokens"],
        json!({"input": 400, "cacheHit": 160, "output": 80})
    );
    assert!((report["comparisons"][0]["fisherP"].as_f64().unwrap() - 0.000_255).abs() < 1e-6);

    let drawn = home.run(&line, "y\n").await.stdout;
    for part in [
        "├",
        "65.0% (49.5 to 77.9)",
        "22.5% (12.3 to 37.5)",
        "p = 0.000255",
        "style, not quality",
    ] {
        assert!(drawn.contains(part), "{drawn}");
    }
    for pair in mock.requests().chunks(2) {
        assert_eq!(
            [pair[0].tool_names().len(), pair[1].tool_names().len()],
            [2, 4]
        );
        assert_eq!(pair[0].json()["messages"][1], pair[1].json()["messages"][1]);
        assert_eq!(pair[0].json()["stream"], true);
        let said = pair[1].json().to_string().to_lowercase();
        assert!(
            !["we ", "let's", "let me", "the user"]
                .iter()
                .any(|phrase| said.contains(phrase))
        );
    }
    assert!(!home.path().join("ran").exists());
}

#[tokio::test]
async fn nothing_is_spent_without_a_yes_a_key_or_a_usable_request() {
    let (home, mock) = (Home::new(), MockProvider::start([]).await.unwrap());
    let probe = async |flags: &str, stdin| {
        home.run(
            &format!("probe --upstream {} --trials 3 {flags}", mock.url()),
            stdin,
        )
        .await
    };
    home.write("later.json", second_request().to_string());
    home.write(
        "title.json",
        json!({"model": MODEL, "messages": [{"role": "user"}]}).to_string(),
    );
    probe("", "")
        .await
        .assert_fails_saying(&["6 requests", "--yes"]);
    probe("", "n\n")
        .await
        .assert_fails_saying(&["nothing was sent"]);
    probe("--yes --provider deepseek", "")
        .await
        .assert_fails_saying(&["DEEPSEEK_API_KEY"]);
    probe("--yes --request later.json", "")
        .await
        .assert_fails_saying(&["later.json", "no first request"]);
    probe("--yes --request title.json", "")
        .await
        .assert_fails_saying(&["side-request"]);
    for (body, says) in [
        (r#"{"system":"x","messages":[]}"#, "not Messages"),
        (r#"{"input":"x","tools":[7]}"#, "not Responses"),
    ] {
        home.write("other.json", body);
        probe("--yes --request other.json", "")
            .await
            .assert_fails_saying(&["other.json", says]);
    }
    assert!(mock.requests().is_empty());
}

#[tokio::test]
async fn failed_trials_are_counted_apart() {
    let script = [
        MockReply::error(400, "sk-secret is wrong"),
        thinking("We go."),
        thinking("We go.").with_fault(2, Fault::Reset),
        MockReply::text("Hi."),
    ];
    let mock = MockProvider::builder()
        .with_key("sk-secret")
        .with_script(script)
        .start()
        .await
        .unwrap();
    let home = Home::new();
    home.write("mine.json", first_request().to_string());
    let flags = "--trials 2 --yes --json --preset anchor --request mine.json --key-variable MINE";
    let line = format!("MINE=sk-secret probe --upstream {} {flags}", mock.url());
    let ran = home.run(&line, "").await;
    let [anchor, native] = [&ran.json()["arms"][0], &ran.json()["arms"][1]];
    assert_eq!(
        json!([anchor["failed"], anchor["weShare"], native["weShare"]]),
        json!([2, null, 0.5])
    );
    assert_eq!(native["classes"]["no reasoning"], 1);
    assert!(ran.stdout.contains("[key] is wrong"));
    home.run(&line, "")
        .await
        .assert_fails_saying(&["every trial failed"]);
}

#[tokio::test]
async fn each_kind_of_failure_is_named_and_reasoning_needs_no_answer() {
    let no_credit = r#"data: {"error":{"type":"CreditsError","message":"Top up."}}"#;
    let script = [
        MockReply::reasoning_only("We go."),
        MockReply::empty(),
        MockReply::text("Hi.").with_finish_reason("content_filter"),
        thinking("We go.").with_fault(2, Fault::Cut),
        thinking("We go.").with_fault(2, Fault::Error("Busy. (request_id: 7)".into())),
        MockReply::raw(200, "text/event-stream", format!("{no_credit}\n\n")),
    ];
    let mock = MockProvider::start(script).await.unwrap();
    let line = format!("probe --upstream {} --trials 9 --yes --json", mock.url());
    let ran = Home::new().run(&line, "").await;
    ran.assert_fails_saying(&["after 6 of 18 trials", "Top up."]);
    let arms = &ran.json()["arms"];
    assert_eq!(arms[0]["classes"]["we"], 1);
    assert_eq!(
        json!([arms[0]["failures"], arms[1]["failures"]]),
        json!([
            {"the reply ended with `content_filter`": 1, "Busy.": 1},
            {"the reply was empty": 1, "the reply was cut": 1, "Top up.": 1},
        ])
    );
}

#[tokio::test]
async fn a_bad_key_or_an_empty_balance_stops_it_and_keeps_the_results() {
    for (status, says, is_stopped) in [
        (401, "sk-secret is wrong", true),
        (402, "Insufficient Balance", true),
        (429, "Too many requests for your balance", false),
    ] {
        let script = [
            thinking("We go."),
            MockReply::error(status, says),
            thinking("We go."),
            thinking("I go."),
        ];
        let mock = MockProvider::start(script).await.unwrap();
        let flags = "--trials 2 --yes --json --key-variable MINE";
        let line = format!("MINE=sk-secret probe --upstream {} {flags}", mock.url());
        let ran = Home::new().run(&line, "").await;
        if is_stopped {
            ran.assert_fails_saying(&["after 2 of 4 trials", &says.replace("sk-secret", "[key]")]);
            assert_eq!(ran.json()["arms"][0]["classified"], 1);
        }
        assert_eq!(mock.requests().len(), if is_stopped { 2 } else { 4 });
    }
}

#[tokio::test]
async fn a_402_for_requests_in_flight_does_not_stop_it() {
    let metadata = json!({"reason": "in_flight_budget_exhausted"});
    let body = json!({"error": {"code": 402, "message": "Wait.", "metadata": metadata}});
    let script = [
        MockReply::raw(402, "application/json", body.to_string()),
        thinking("We go.").times(3),
    ];
    let mock = MockProvider::start(script).await.unwrap();
    let line = format!("probe --upstream {} --trials 2 --yes --json", mock.url());
    Home::new().run(&line, "").await;
    assert_eq!(mock.requests().len(), 4);
}

#[cfg(unix)]
#[tokio::test]
async fn ctrl_c_keeps_the_results() {
    let script = [
        thinking("We go."),
        thinking("I go."),
        thinking("We go.").with_fault(0, Fault::Stall),
    ];
    let (home, mock) = (Home::new(), MockProvider::start(script).await.unwrap());
    let child = home.spawn(&format!(
        "probe --upstream {} --trials 9 --yes --json",
        mock.url()
    ));
    until(|| mock.requests().len() == 3).await;
    signal(&child, "INT");
    let ran = Ran::from(child.wait_with_output().await.unwrap());
    assert_eq!(
        (ran.code, &ran.json()["interrupted"]),
        (Some(130), &json!(true))
    );
    assert_eq!(
        [
            &ran.json()["arms"][0]["classified"],
            &ran.json()["arms"][1]["classes"]["i"]
        ],
        [1, 1]
    );
    assert!(ran.stderr.contains("after 2 of 18 trials"), "{ran:?}");
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn missing_certificates_are_named() {
    let (home, mock) = (
        Home::new(),
        MockProvider::start([thinking("We go.")]).await.unwrap(),
    );
    home.write("none.pem", "");
    for command in [
        "probe --trials 1 --yes",
        "serve --preset mimic --listen 127.0.0.1:0",
    ] {
        let line = format!(
            "SSL_CERT_FILE=none.pem {command} --upstream {}",
            mock.url().replace("http:", "https:")
        );
        let ran = home.run(&line, "").await;
        ran.assert_fails_saying(&["can't set up TLS", "SSL_CERT_FILE"]);
    }
}
