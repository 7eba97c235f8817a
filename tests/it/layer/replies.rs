//! Which replies promote, and when.

use bytes::Bytes;
use dsh_mimic::{Conversation, Stage};
use futures_util::FutureExt;
use http_body::Body;
use http_body_util::{BodyExt, Full};
use serde::Deserialize;
use serde_json::json;

use crate::support::*;

#[derive(Deserialize)]
pub(crate) struct Case {
    pub(crate) name: String,
    pub(crate) status: u16,
    pub(crate) content_type: String,
    pub(crate) body: String,
    pub(crate) reset: bool,
    pub(crate) valid: bool,
}

pub(crate) fn cases() -> Vec<Case> {
    serde_json::from_str(include_str!("../../cases/replies.json")).unwrap()
}

fn bootstrap(response: http::Response<TestBody>) -> (Conversation, Exchange) {
    let conversation = Conversation::new();
    let request = post(CHAT, first_request(), Some(&conversation));
    (conversation, exchange(&mimic_layer(), request, response))
}

fn promotes(body: &str) -> bool {
    let (conversation, mut exchange) = bootstrap(http::Response::new(framed(body, 1 << 16, false)));
    assert!(exchange.read() == body.as_bytes());
    conversation.stage() == Stage::Execute
}

#[test]
fn every_reply_case_holds_at_every_frame_size() {
    let layer = mimic_layer();
    for case in cases() {
        for size in 1..=case.body.len().max(1) {
            let response = http::Response::builder()
                .status(case.status)
                .header("content-type", &case.content_type)
                .body(framed(&case.body, size, case.reset));
            let conversation = Conversation::new();
            let request = post(CHAT, first_request(), Some(&conversation));
            let mut exchange = exchange(&layer, request, response.unwrap());
            for frame in case.body.as_bytes().chunks(size) {
                assert_eq!(
                    exchange.next_frame().unwrap().unwrap(),
                    frame,
                    "{}",
                    case.name
                );
            }
            // Asked before the end is read, since callers stop at the finish.
            assert_eq!(
                conversation.stage() == Stage::Execute,
                case.valid,
                "{} at {size}",
                case.name
            );
            assert_eq!(
                exchange.next_frame().map(|end| end.is_err()),
                case.reset.then_some(true)
            );
            assert_eq!(
                conversation.stage() == Stage::Execute,
                case.valid,
                "{}",
                case.name
            );
        }
    }
}

#[test]
fn a_body_dropped_before_the_finish_promotes_nothing() {
    let text = chunk(json!({"content": "Done."}), None);
    let body = framed(text_reply(), text.len(), false);
    let (conversation, mut exchange) = bootstrap(http::Response::new(body));
    assert_eq!(exchange.next_frame().unwrap().unwrap(), text);
    drop(exchange);
    assert_eq!(conversation.stage(), Stage::Bootstrap);
}

#[test]
fn other_endings_are_judged_by_the_same_rule() {
    let finish = |text: &str, reason| chunk(json!({"content": text}), Some(reason));
    assert!(!promotes(&finish(" \n\t", "stop")));
    assert!(!promotes(&finish("hi", "aborted")));
    assert!(!promotes(&finish("hi", "something_new")));
    assert!(!promotes(
        &finish("hi", "stop").replace("\"index\":0", "\"index\":1")
    ));
    assert!(!promotes(finish("hi", "stop").trim_end()));
    assert!(!promotes(&chunk(
        json!({"tool_calls": [{"index": 0, "id": "c"}]}),
        Some("tool_calls")
    )));
    assert!(promotes(&(finish("hi", "") + &finish("", "stop"))));
    assert!(promotes(&finish("hi", "stop").replace("hi", r"hi \ud83d")));
    assert!(promotes(&finish("hi", "stop").replace('\n', "\r")));
    assert!(promotes(&(finish("hi", "stop") + "data: not JSON\n\n")));
    assert!(promotes(
        r#"{"error":null,"choices":[{"message":{"content":"\"}\\"}}]}"#
    ));
}

#[test]
fn a_payload_over_16_mib_ends_the_watching() {
    for (size, is_valid) in [(15 << 20, true), (16 << 20, false)] {
        let text = "x".repeat(size);
        assert_eq!(
            promotes(&(chunk(json!({"content": text}), None) + &text_reply())),
            is_valid
        );
        let whole = json!({"choices": [{"message": {"content": text}, "finish_reason": "stop"}]});
        assert_eq!(promotes(&whole.to_string()), is_valid);
    }
}

#[test]
fn a_valid_body_under_an_error_status_promotes_nothing() {
    let mut response = ok(text_reply());
    *response.status_mut() = http::StatusCode::BAD_GATEWAY;
    let (conversation, mut exchange) = bootstrap(response);
    exchange.read();
    assert_eq!(conversation.stage(), Stage::Bootstrap);
}

#[test]
fn the_size_hint_and_trailers_pass_through() {
    let full = || Full::new(Bytes::from(text_reply())).map_err(|never| match never {});
    let (_, mut exchange) = bootstrap(http::Response::new(full().boxed()));
    assert_eq!(
        exchange.response.body().size_hint().exact(),
        Some(text_reply().len() as u64)
    );
    exchange.next_frame();
    assert!(exchange.response.body().is_end_stream());

    let trailers = http::HeaderMap::from_iter([(http::header::ETAG, 7.into())]);
    let body = full().with_trailers(std::future::ready(Some(Ok(trailers.clone()))));
    let (_, exchange) = bootstrap(http::Response::new(body.boxed()));
    let collected = exchange
        .response
        .into_body()
        .collect()
        .now_or_never()
        .unwrap()
        .unwrap();
    assert_eq!(collected.trailers(), Some(&trailers));
}
