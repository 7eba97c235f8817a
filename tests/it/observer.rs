//! Observers, on replies in frames of any size.

use std::{convert::Infallible, sync::mpsc};

use bytes::Bytes;
use dsh_mimic::trajectory::{Observer, ObserverLayer, Reading, ReplyEnd};
use futures_util::FutureExt;
use http_body::Body;
use http_body_util::{BodyExt, Full};
use serde_json::json;
use tower::{Layer, ServiceExt, service_fn};

use crate::{api::*, support::*};

/// Sends each reading on.
struct Sender {
    readings: mpsc::Sender<Reading>,
    needs_content: bool,
}

impl Observer for Sender {
    type State = ();

    fn on_request(&self, _: &http::Request<Bytes>) {}

    fn on_reply(&self, (): (), reading: &Reading) {
        self.readings.send(reading.clone()).unwrap();
    }

    fn needs_content(&self) -> bool {
        self.needs_content
    }
}

/// A layer with an observer for each flag, and the readings that they get.
fn observers(need_content: &[bool]) -> (ObserverLayer, mpsc::Receiver<Reading>) {
    let (sender, readings) = mpsc::channel();
    let mut layer = ObserverLayer::new();
    for &needs_content in need_content {
        layer = layer.with_observer(Sender {
            readings: sender.clone(),
            needs_content,
        });
    }
    (layer, readings)
}

/// Takes up to `frames` frames of the response, and drops it.
fn readings<B: Body<Data = Bytes> + Unpin>(
    api: Api,
    response: http::Response<B>,
    frames: usize,
) -> Vec<Reading> {
    let (layer, readings) = observers(&[false]);
    let mut response = Some(response);
    let inner = service_fn(|_| std::future::ready(Ok::<_, Infallible>(response.take().unwrap())));
    let request = http::Request::post(api.url()).body(Bytes::new()).unwrap();
    let mut body = layer
        .layer(inner)
        .oneshot(request)
        .now_or_never()
        .unwrap()
        .unwrap();
    for _ in 0..frames {
        if !matches!(body.frame().now_or_never(), Some(Some(Ok(_)))) {
            break;
        }
    }
    drop(body);
    readings.try_iter().collect()
}

/// The one reading that every framing and kind of line end gives.
#[track_caller]
fn read(api: Api, reply: &str) -> (ReplyEnd, [Option<u64>; 3]) {
    let mut seen = Vec::new();
    for line_end in ["\n", "\r\n", "\r"] {
        let reply = format!("\u{feff}{}", reply.replace('\n', line_end));
        for size in [1, 2, 7, 100, 1500, reply.len()] {
            let response = http::Response::new(framed(&reply, size, false));
            let [reading] = &readings(api, response, usize::MAX)[..] else {
                panic!("not one reading");
            };
            let usage = reading.usage();
            let counts = [
                usage.prompt_tokens(),
                usage.cache_hit_tokens(),
                usage.completion_tokens(),
            ];
            seen.push((reading.end(), counts));
        }
    }
    seen.dedup();
    assert_eq!(seen.len(), 1, "{seen:?}");
    seen[0]
}

#[test]
fn usage_is_found_wherever_it_stands_and_nowhere_else() {
    let counted = (ReplyEnd::Complete, [Some(9), Some(4), Some(2)]);
    let plain = chunk(
        json!({"content": r#""usage":{"prompt_tokens":7} [DONE] error"#}),
        None,
    )
    .repeat(30);
    let usage = r#"{"prompt_tokens": 9, "prompt_cache_hit_tokens": 4, "completion_tokens": 2}"#;
    let chat = format!("{plain}data: {{\"usage\" :\ndata: {usage}}}\n\n{plain}data: [DONE]\n\n");
    assert_eq!(read(Api::Chat, &chat), counted);

    let usage = json!({"input_tokens": 5, "cache_read_input_tokens": 4, "output_tokens": 1});
    let messages = [
        event(json!({"type": "message_start", "message": {"usage": usage}})),
        event(json!({"type": "ping"})).repeat(100),
        event(
            json!({"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 2}}),
        ),
    ];
    assert_eq!(read(Api::Messages, &messages.concat()), counted);

    let usage = json!({"input_tokens": 9, "input_tokens_details": {"cached_tokens": 4}, "output_tokens": 2});
    let decoy = json!({"usage": {"input_tokens": 7}, "text": "x".repeat(5000)});
    let response = json!({"output": [], "usage": usage, "z": decoy});
    assert_eq!(read(Api::Responses, &format!("\n\n{response:#}")), counted);
    let completed = event(json!({"type": "response.completed", "response": response}));
    assert_eq!(read(Api::Responses, &completed), counted);
}

#[test]
fn each_end_is_told_from_the_others() {
    for api in ALL {
        let end = |reply: &str| read(api, reply).0;
        for finish in ["stop", "length"] {
            assert_eq!(
                end(&api.events("hi", &[], finish).concat()),
                ReplyEnd::Complete
            );
        }
        let (start, whole) = (api.events("hi", &[], "stop")[..2].concat(), api.whole(&[]));
        let error = event(json!({"type": "error", "error": {"message": "busy"}}));
        assert_eq!(end(&whole), ReplyEnd::Complete);
        assert_eq!(end(&format!("{start}{error}")), ReplyEnd::Error);
        assert_eq!(end("{not json}"), ReplyEnd::Unreadable);
        for cut in ["", &start, &whole[..20]] {
            assert_eq!(end(cut), ReplyEnd::Cut);
        }

        let response = |is_reset| http::Response::new(framed(&start, 10, is_reset));
        assert_eq!(
            readings(api, response(true), usize::MAX)[0].end(),
            ReplyEnd::Cut
        );
        assert_eq!(
            readings(api, response(false), 1)[0].end(),
            ReplyEnd::Abandoned
        );
        let sized = http::Response::new(Full::new(Bytes::from(start)));
        assert_eq!(readings(api, sized, 1)[0].end(), ReplyEnd::Cut);
    }
}

#[test]
fn a_refusal_has_failed_and_a_compressed_reply_is_not_cut() {
    let body = || framed("x", 1, false);
    let refusal = http::Response::builder().status(429).body(body());
    let [refused] = &readings(Api::Chat, refusal.unwrap(), 2)[..] else {
        panic!("not one reading");
    };
    assert_eq!(refused.end(), ReplyEnd::Failed);
    assert_eq!(refused.status().unwrap(), 429);
    let compressed = http::Response::builder()
        .header("content-encoding", "gzip")
        .body(body());
    assert_eq!(
        readings(Api::Chat, compressed.unwrap(), 2)[0].end(),
        ReplyEnd::Unreadable
    );
}

#[test]
fn a_request_that_gets_no_response_is_reported_once() {
    let (layer, readings) = observers(&[false]);
    let failing = service_fn(|_| std::future::ready(Err::<http::Response<TestBody>, _>("refused")));
    let stalled = service_fn(|_| std::future::pending::<Result<http::Response<TestBody>, ()>>());
    for url in [CHAT, "https://api.deepseek.com/models"] {
        let request = || post(url, "{}", None);
        let failed = layer.layer(failing).oneshot(request()).now_or_never();
        let left = layer.layer(stalled).oneshot(request()).now_or_never();
        assert!(failed.unwrap().is_err() && left.is_none());
    }
    let seen: Vec<_> = readings
        .try_iter()
        .map(|reading| (reading.status(), reading.end()))
        .collect();
    assert_eq!(
        seen,
        [(None, ReplyEnd::Failed), (None, ReplyEnd::Abandoned)]
    );
}

#[test]
fn every_observer_gets_the_reading_with_content_only_if_one_needs_it() {
    let reply = Api::Chat.calling(&[("bash", r#"{"command":"ls"}"#), ("read", "{}")]);
    for (need_content, reasoning, tools) in [
        ([false, false], "", &[][..]),
        ([true, false], "hm ", &["bash", "read"]),
    ] {
        let (layer, readings) = observers(&need_content);
        let inner = service_fn(|_| std::future::ready(Ok::<_, Infallible>(ok(&reply))));
        let sent = layer.layer(inner).oneshot(post(CHAT, "{}", None));
        let body = sent.now_or_never().unwrap().unwrap().collect();
        assert_eq!(body.now_or_never().unwrap().unwrap().to_bytes(), reply);
        let readings: Vec<_> = readings.try_iter().collect();
        assert_eq!(readings.len(), 2);
        for reading in readings {
            assert_eq!(reading.reasoning(), reasoning);
            assert_eq!(reading.tool_names(), tools);
        }
    }
}
