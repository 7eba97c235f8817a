//! Events for a web page, and spans for a collector.

use std::time::Duration;

use dsh_mimic::client::Retry;
use dsh_mimic_mock::Fault;
use futures_util::StreamExt;
use serde_json::Value;
use tracing_subscriber::fmt::format::FmtSpan;

use super::*;

#[tokio::test]
async fn a_spawned_task_streams_json_and_takes_back_a_cut_reply_only_if_asked() {
    let mut seen = Vec::new();
    for may_retract in [true, false] {
        let script = [
            MockReply::text("Lost.").with_fault(2, Fault::Cut),
            MockReply::tool_call("bash", r#"{"command":"a"}"#),
            MockReply::text("Done."),
        ];
        let mock = MockProvider::start(script).await.unwrap();
        let client = builder(&mock).with_retry(Retry::default().with_first_delay(Duration::ZERO));
        let agent = Agent::new(client.build().unwrap(), Options::new(MODEL), toolbox().0);
        let task = agent.run_owned(Chat::new(), "Go.");
        let events = if may_retract {
            task.with_retractions()
        } else {
            task
        }
        .events();
        let events =
            events.map(|event| event.map_or_else(|error| json!(error), |event| json!(event)));
        seen.push(tokio::spawn(events.collect::<Vec<_>>()).await.unwrap());
    }
    let types = |events: &[Value]| {
        Vec::from_iter(events.iter().map(|it| it["type"].as_str().unwrap())).join(" ")
    };
    assert_eq!(
        types(&seen[0]),
        "text retracted retry tool_call reply call_started call_finished text reply done"
    );
    assert_eq!(
        [
            &seen[0][6]["output"],
            &seen[0][9]["end"],
            &seen[0][9]["text"]
        ],
        ["ran a", "finished", "Done."]
    );
    assert_eq!(types(&seen[1]), "text error");
    assert_eq!(seen[1][1]["unsent"][0]["content"], "Go.");
}

#[tokio::test]
async fn spans_nest_by_task_request_and_call_and_hold_no_text() {
    // It keeps other tests' threads from turning these call sites off.
    let _others = crate::support::capture_logs();
    let file = tempfile::NamedTempFile::new().unwrap();
    let subscriber = tracing_subscriber::fmt()
        .with_ansi(false)
        .with_span_events(FmtSpan::CLOSE)
        .with_writer(Arc::new(file.reopen().unwrap()));
    let _guard = tracing::subscriber::set_default(subscriber.finish());

    let script = [
        calling(&["secret"]).with_usage(10, 4, 2),
        MockReply::error(402, "secret"),
    ];
    let mock = MockProvider::start(script).await.unwrap();
    let agent = agent(&mock, toolbox().0).with_system_prompt("secret");
    agent.run(&mut Chat::new(), "secret").await.unwrap_err();

    let logs = std::fs::read_to_string(file.path()).unwrap();
    let closed: Vec<_> = logs
        .lines()
        .filter(|line| line.contains(" close "))
        .collect();
    let expected = [
        &[
            ":chat{",
            "otel.name=\"chat deepseek-v4-pro\"",
            "gen_ai.usage.output_tokens=2",
            "gen_ai.usage.cache_read.input_tokens=4",
            "gen_ai.usage.reasoning.output_tokens=",
            "gen_ai.request.stream=true",
            r#"gen_ai.response.finish_reasons=["tool_calls"]"#,
        ][..],
        &[
            ":execute_tool{",
            "gen_ai.tool.name=\"bash\"",
            "gen_ai.tool.call.id=",
        ],
        &[":chat{", "error.type=\"NoBalance\""],
        &[
            "gen_ai.provider.name=\"deepseek\"",
            "gen_ai.usage.input_tokens=10",
            "gen_ai.usage.cache_read.input_tokens=4",
        ],
    ];
    assert_eq!(closed.len(), expected.len(), "{logs}");
    for (line, fields) in closed.iter().zip(expected) {
        assert!(
            line.contains("invoke_agent{") && fields.iter().all(|it| line.contains(it)),
            "{line}"
        );
    }
    assert!(!logs.contains("secret"), "{logs}");
}
