//! The prefix cache and the context limit, in every format.

mod common;

use common::*;
use dsh_mimic_mock::{Dialect, MockProvider, MockReply, RecordedRequest};
use serde_json::{Value, json};

const TOOLS: &[&str] = &["bash", "read"];

async fn caching() -> MockProvider {
    let reply = MockReply::tool_call("bash", "{ }").with_reasoning(thought());
    let builder = MockProvider::builder().with_prefix_cache();
    builder
        .with_script([reply.repeatedly()])
        .start()
        .await
        .unwrap()
}

async fn sent(mock: &MockProvider, path: &str, body: &Value) -> RecordedRequest {
    assert_eq!(refusal_at(mock, path, body).await, None);
    mock.requests().pop().unwrap()
}

/// The last of these requests, on a new mock.
async fn last_of(path: &str, bodies: &[&Value]) -> RecordedRequest {
    let mock = caching().await;
    for body in bodies {
        sent(&mock, path, body).await;
    }
    mock.requests().pop().unwrap()
}

/// 1,000 tokens.
fn long() -> String {
    "word".repeat(1000)
}

#[tokio::test]
async fn an_appended_turn_hits_the_last_prompt_and_its_reply() {
    let hits = [
        "/usage/prompt_cache_hit_tokens",
        "/usage/cache_read_input_tokens",
        "/usage/input_tokens_details/cached_tokens",
    ];
    for (path, hits) in PATHS.into_iter().zip(hits) {
        let mock = caching().await;
        let first = sent(&mock, path, &task(path, &long(), TOOLS, "go", &[])).await;
        assert_eq!((first.cached_tokens(), first.broke_cache()), (0, false));

        let next = task(path, &long(), TOOLS, "go", &[&long()]);
        let reply = exchange(&mock, path, &[], &next).await.json();
        // About 1,030 tokens of prompt and 265 of reply, rounded down to blocks.
        assert_eq!(reply.pointer(hits).unwrap(), 1280, "{path}");
        assert_eq!(mock.requests()[1].cached_tokens(), 1280);
        assert!(!mock.requests()[1].broke_cache());
    }
}

#[tokio::test]
async fn a_change_to_the_front_or_to_the_owner_loses_everything() {
    for path in PATHS {
        let next = |system: &str, tools| task(path, system, tools, &long(), &["ok"]);
        let (effort, user) = match path {
            MESSAGES => (
                json!({"output_config": {"effort": "max"}}),
                json!({"metadata": {"user_id": "b"}}),
            ),
            "/responses" => (
                json!({"reasoning": {"effort": "max"}}),
                json!({"user": "b"}),
            ),
            _ => (json!({"reasoning_effort": "max"}), json!({"user_id": "b"})),
        };
        let first = task(path, "Be brief.", TOOLS, &long(), &[]);
        for changed in [
            next("Be terse.", TOOLS),
            next("Be brief.", &["bash", "read", "write"]),
            next("Be brief.", &["read", "bash"]),
            with(next("Be brief.", TOOLS), json!({"model": "other"})),
            with(next("Be brief.", TOOLS), effort),
            with(next("Be brief.", TOOLS), user),
        ] {
            let last = last_of(path, &[&first, &changed]).await;
            assert_eq!((last.cached_tokens(), last.broke_cache()), (0, true));
        }
        let sampled = with(next("Be brief.", TOOLS), json!({"temperature": 0.5}));
        assert!(!last_of(path, &[&first, &sampled]).await.broke_cache());
    }
}

#[tokio::test]
async fn a_shared_prefix_hits_from_the_third_request() {
    for path in PATHS {
        // The system text comes before the tools, so it is the part that they share.
        let [b, c, d] = ["b", "c", "d"].map(|name| task(path, &long(), &[name], &long(), &[]));
        assert_eq!(last_of(path, &[&b, &c]).await.cached_tokens(), 0);
        assert_eq!(last_of(path, &[&b, &c, &d]).await.cached_tokens(), 896);
    }
}

#[tokio::test]
async fn an_edited_result_breaks_the_cache_and_a_retry_does_not() {
    for path in PATHS {
        let [one, two, edited] = [&[][..], &["a long result"], &["cut", "ok"]]
            .map(|results| task(path, &long(), TOOLS, "go", results));
        let last = last_of(path, &[&one, &two, &edited]).await;
        assert_eq!((last.cached_tokens(), last.broke_cache()), (1280, true));
        assert!(!last_of(path, &[&one, &two, &two]).await.broke_cache());
    }
}

#[tokio::test]
async fn the_order_of_a_schemas_keys_counts() {
    let mock = caching().await;
    for schema in [
        r#"{"type":"object","title":"t"}"#,
        r#"{"title":"t","type":"object"}"#,
    ] {
        let body = with(
            ask(false),
            json!({"tools": [{"name": "a", "input_schema": "?"}]}),
        );
        let body = body.to_string().replace(r#""?""#, schema);
        assert_eq!(
            send(&mock, ("POST", MESSAGES), &[], body).await.status(),
            200
        );
    }
    assert!(mock.requests()[1].broke_cache());
}

#[tokio::test]
async fn what_the_model_never_reads_does_not_count() {
    let body = |billing: &str, mark: Value| {
        let header = format!("x-anthropic-billing-header: {billing}");
        let system = json!([
            {"type": "text", "text": header},
            {"type": "text", "text": "Be brief.", "cache_control": mark},
        ]);
        with(ask(false), json!({"system": system}))
    };
    let bodies = [
        &body("1", json!({"type": "ephemeral"})),
        &body("2", Value::Null),
    ];
    assert!(!last_of(MESSAGES, &bodies).await.broke_cache());
}

#[tokio::test]
async fn an_error_stores_nothing() {
    let script = [MockReply::error(503, "Busy"), MockReply::text("Hi")];
    let builder = MockProvider::builder().with_prefix_cache();
    let mock = builder.with_script(script).start().await.unwrap();
    for _ in 0..2 {
        post(&mock, &task(PATHS[0], &long(), TOOLS, "go", &[])).await;
    }
    assert_eq!(mock.requests()[1].cached_tokens(), 0);
}

#[tokio::test]
#[should_panic(expected = "with_prefix_cache")]
async fn asking_about_a_cache_that_is_off_fails() {
    let mock = start_calling(MockProvider::builder()).await;
    sent(&mock, PATHS[0], &ask(false)).await.broke_cache();
}

#[tokio::test]
async fn the_context_limit_counts_the_prompt_and_the_output_limit() {
    for dialect in [Dialect::DeepSeek, Dialect::OpenCodeGo] {
        let builder = MockProvider::builder().with_dialect(dialect);
        let mock = start_calling(builder.with_context_limit(2000)).await;
        for (path, key) in PATHS
            .into_iter()
            .zip(["max_tokens", "max_tokens", "max_output_tokens"])
        {
            let body = task(path, &long(), TOOLS, "go", &[]);
            // The same prompt has the same length in every format.
            assert_eq!(sent(&mock, path, &body).await.prompt_tokens(), 1026);
            sent(&mock, path, &with(body.clone(), json!({key: 974}))).await;
            assert_eq!(
                refusal_at(&mock, path, &with(body, json!({key: 975})))
                    .await
                    .unwrap(),
                "This model's maximum context length is 2000 tokens. However, you requested 2001 \
                 tokens (1026 in the messages, 975 in the completion). Please reduce the length \
                 of the messages or completion."
            );
        }
    }
}
