//! A strict caller: it takes a stream only if it is one well-formed reply.

use http::StatusCode;
use serde_json::Value;

use crate::api::{Api, parse_reply};

#[derive(Debug)]
pub(super) struct Received {
    pub(super) status: StatusCode,
    pub(super) raw: String,
    /// Reasoning and text, in the order that they came.
    pub(super) prose: String,
    pub(super) calls: usize,
    /// As the caller would take them for the size of its context.
    pub(super) input_tokens: Option<u64>,
    pub(super) error: Option<Value>,
}

impl Received {
    pub(super) fn new(api: Api, status: StatusCode, raw: &str) -> Self {
        let documents: Vec<Value> = match raw.parse() {
            Ok(whole) => vec![whole],
            Err(_) => {
                let data = raw.lines().filter_map(|line| line.strip_prefix("data: "));
                let events = Vec::from_iter(
                    data.filter(|&it| it != "[DONE]")
                        .map(|it| it.parse().unwrap()),
                );
                match api {
                    Api::Chat => check_chat(&events, raw),
                    Api::Messages => check_messages(&events),
                    Api::Responses => check_responses(&events),
                }
                events
            }
        };
        let last = |pointers: &[&str]| {
            let mut found = documents
                .iter()
                .flat_map(|it| pointers.iter().filter_map(|at| it.pointer(at)));
            found.rfind(|value| !value.is_null()).cloned()
        };
        let parsed = parse_reply(raw.as_bytes());
        let tokens = [
            "/usage/prompt_tokens",
            "/usage/input_tokens",
            "/message/usage/input_tokens",
            "/response/usage/input_tokens",
        ];
        Self {
            status,
            raw: raw.into(),
            prose: parsed.prose,
            calls: parsed.calls.len(),
            input_tokens: last(&tokens).and_then(|count| count.as_u64()),
            error: last(&["/error", "/response/error"]),
        }
    }

    pub(super) fn message(&self) -> &str {
        self.error.as_ref().unwrap()["message"].as_str().unwrap()
    }
}

fn count(events: &[Value], test: impl Fn(&Value) -> bool) -> usize {
    events.iter().filter(|event| test(event)).count()
}

fn check_chat(events: &[Value], raw: &str) {
    let errors = count(events, |it| it["error"].is_object());
    assert_eq!(
        count(events, |it| it["id"] == events[0]["id"]),
        events.len() - errors
    );
    assert_eq!(
        count(events, |it| it["choices"][0]["delta"]["role"].is_string()),
        1
    );
    let endings = [
        count(events, |it| it["choices"][0]["finish_reason"].is_string()),
        count(events, |it| it["usage"].is_object()),
        raw.matches("data: [DONE]").count(),
    ];
    assert_eq!(endings, [1 - errors; 3], "{raw}");
}

fn check_messages(events: &[Value]) {
    let [start, inside @ .., last] = events else {
        panic!("{events:?}");
    };
    assert_eq!(start["type"], "message_start");
    assert!(last["type"] == "message_stop" || last["type"] == "error");
    let (mut blocks, mut deltas) = (0, None);
    for event in inside {
        let kind = event["type"].as_str().unwrap();
        assert!(event["index"] == blocks || matches!(kind, "message_delta" | "ping"));
        match kind {
            "content_block_start" => assert_eq!(deltas.replace(0), None),
            "content_block_delta" => *deltas.as_mut().unwrap() += 1,
            "content_block_stop" => {
                assert!(deltas.take().unwrap() > 0, "an empty block");
                blocks += 1;
            }
            "message_delta" => assert_eq!(Some(event), inside.last()),
            other => assert_eq!(other, "ping"),
        }
    }
    assert_eq!(deltas, None);
}

fn check_responses(events: &[Value]) {
    let (mut items, mut text) = (Vec::new(), None);
    for (number, event) in events.iter().enumerate() {
        assert_eq!(event["sequence_number"], number);
        assert!(
            event
                .get("output_index")
                .is_none_or(|index| *index == items.len())
        );
        assert!(
            event
                .get("response")
                .is_none_or(|it| it["id"] == events[0]["response"]["id"])
        );
        match event["type"]
            .as_str()
            .unwrap()
            .strip_prefix("response.")
            .unwrap()
        {
            "created" => assert_eq!(number, 0),
            "in_progress" => assert_eq!(number, 1),
            "output_item.added" => assert_eq!(text.replace(String::new()), None),
            "reasoning_text.delta" | "output_text.delta" => {
                *text.as_mut().unwrap() += event["delta"].as_str().unwrap()
            }
            "reasoning_text.done" | "output_text.done" => {
                assert_eq!(event["text"].as_str(), text.as_deref())
            }
            "content_part.done" => assert_eq!(event["part"]["text"].as_str(), text.as_deref()),
            "output_item.done" => {
                let (item, text) = (&event["item"], text.take().unwrap());
                assert!(
                    item["type"] == "function_call"
                        || (item["content"][0]["text"] == text && !text.is_empty())
                );
                items.push(item.clone());
            }
            "completed" | "incomplete" | "failed" => {
                assert_eq!((number + 1, &text), (events.len(), &None));
                assert_eq!(event["response"]["output"].as_array(), Some(&items));
            }
            _ => assert!(text.is_some()),
        }
    }
    assert!(events.last().unwrap()["response"]["status"] != "in_progress");
}
