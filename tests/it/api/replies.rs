//! Building replies.

use serde_json::{Value, json};

use super::Api;
use crate::support::*;

pub(crate) fn event(data: Value) -> String {
    format!(
        "event: {}\ndata: {data}\n\n",
        data["type"].as_str().unwrap()
    )
}

impl Api {
    /// The events of a reply that reasons, says `text`, makes `calls`, and ends for `finish`.
    pub(crate) fn events(self, text: &str, calls: &[(&str, &str)], finish: &str) -> Vec<String> {
        match self {
            Self::Chat => chat_events(text, calls, finish),
            Self::Messages => messages_events(text, calls, finish),
            Self::Responses => responses_events(text, calls, finish),
        }
    }

    pub(crate) fn calling(self, calls: &[(&str, &str)]) -> String {
        self.events("", calls, "tool_calls").concat()
    }

    /// The same reply as [`calling`](Self::calling), not streamed.
    pub(crate) fn whole(self, calls: &[(&str, &str)]) -> String {
        let calls = calls.iter().enumerate().map(|(index, (name, arguments))| match self {
            Self::Chat => json!({"id": format!("id{index}"), "function": {"name": name, "arguments": arguments}}),
            Self::Messages => {
                json!({"type": "tool_use", "id": format!("id{index}"), "name": name, "input": arguments.parse::<Value>().unwrap()})
            }
            Self::Responses => call_item(index, name, arguments),
        });
        let reply = match self {
            Self::Chat => {
                let message =
                    json!({"reasoning_content": "hm ", "tool_calls": calls.collect::<Vec<_>>()});
                json!({"choices": [{"message": message, "finish_reason": "tool_calls"}]})
            }
            Self::Messages => {
                let blocks = [json!({"type": "thinking", "thinking": "hm "})]
                    .into_iter()
                    .chain(calls);
                json!({"content": blocks.collect::<Vec<_>>(), "stop_reason": "tool_use"})
            }
            Self::Responses => {
                let output = Value::from_iter([reasoning_item()].into_iter().chain(calls));
                json!({"object": "response", "status": "completed", "error": null, "output": output})
            }
        };
        format!("\n{reply:#}\n")
    }
}

fn fragments(arguments: &str) -> Vec<String> {
    let chars = Vec::from_iter(arguments.chars());
    chars.chunks(24).map(String::from_iter).collect()
}

fn chat_events(text: &str, calls: &[(&str, &str)], finish: &str) -> Vec<String> {
    let mut events = Vec::new();
    events.push(chunk(json!({"reasoning_content": "hm "}), None));
    events.push(chunk(json!({"content": text}), None));
    for (index, (name, arguments)) in calls.iter().enumerate() {
        let open = json!({"index": index, "id": format!("id{index}"), "function": {"name": name, "arguments": ""}});
        let more = fragments(arguments)
            .into_iter()
            .map(|text| json!({"index": index, "function": {"arguments": text}}));
        events.extend(
            [open]
                .into_iter()
                .chain(more)
                .map(|call| chunk(json!({"tool_calls": [call]}), None)),
        );
    }
    events.extend([
        chunk(json!({"content": ""}), Some(finish)),
        "data: [DONE]\n\n".into(),
    ]);
    events
}

fn messages_events(text: &str, calls: &[(&str, &str)], finish: &str) -> Vec<String> {
    let mut events = Vec::new();
    let mut blocks = vec![
        (
            json!({"type": "thinking", "thinking": ""}),
            vec![json!({"type": "thinking_delta", "thinking": "hm "})],
        ),
        (
            json!({"type": "text", "text": ""}),
            vec![json!({"type": "text_delta", "text": text})],
        ),
    ];
    blocks.extend(calls.iter().enumerate().map(|(index, (name, arguments))| {
        let deltas = fragments(arguments)
            .into_iter()
            .map(|text| json!({"type": "input_json_delta", "partial_json": text}));
        (
            json!({"type": "tool_use", "id": format!("id{index}"), "name": name, "input": {}}),
            deltas.collect(),
        )
    }));
    events.push(event(
        json!({"type": "message_start", "message": {"content": [], "stop_reason": null}}),
    ));
    for (index, (block, deltas)) in blocks.into_iter().enumerate() {
        events.push(event(
            json!({"type": "content_block_start", "index": index, "content_block": block}),
        ));
        events.extend(deltas.iter().map(|delta| {
            event(json!({"type": "content_block_delta", "index": index, "delta": delta}))
        }));
        events.push(event(json!({"type": "content_block_stop", "index": index})));
    }
    let reason = match finish {
        "stop" => "end_turn",
        "tool_calls" => "tool_use",
        "length" => "max_tokens",
        other => other,
    };
    events.push(event(
        json!({"type": "message_delta", "delta": {"stop_reason": reason}}),
    ));
    events.push(event(json!({"type": "message_stop"})));
    events
}

fn reasoning_item() -> Value {
    json!({"type": "reasoning", "id": "rs", "content": [{"type": "reasoning_text", "text": "hm "}]})
}

fn call_item(index: usize, name: &str, arguments: &str) -> Value {
    let (id, call_id) = (format!("fc{index}"), format!("id{index}"));
    json!({"type": "function_call", "id": id, "call_id": call_id, "name": name, "arguments": arguments, "status": "completed"})
}

fn responses_events(text: &str, calls: &[(&str, &str)], finish: &str) -> Vec<String> {
    let mut output = vec![reasoning_item()];
    if !text.is_empty() {
        output.push(json!({"type": "message", "id": "m", "role": "assistant", "content": [{"type": "output_text", "text": text}]}));
    }
    let calls = calls.iter().enumerate();
    output.extend(calls.map(|(index, (name, arguments))| call_item(index, name, arguments)));
    let mut response = match finish {
        "stop" | "tool_calls" => json!({"status": "completed", "error": null}),
        "length" => {
            json!({"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}})
        }
        "content_filter" => {
            json!({"status": "incomplete", "incomplete_details": {"reason": finish}})
        }
        _ => json!({"status": "failed", "error": {"code": finish, "message": "busy"}}),
    };
    if response["status"] != "completed" {
        output.last_mut().unwrap()["status"] = "incomplete".into();
    }

    let opening = json!({"response": {"status": "in_progress", "error": null, "output": []}});
    let mut events = vec![("created".to_owned(), opening)];
    for (index, item) in output.iter().enumerate() {
        events.extend(item_events(item).into_iter().map(|(name, mut data)| {
            data["output_index"] = index.into();
            (name, data)
        }));
    }
    response["output"] = output.into();
    let status = response["status"].as_str().unwrap().to_owned();
    events.push((status, json!({"response": response})));
    let numbered = events
        .into_iter()
        .enumerate()
        .map(|(number, (name, mut data))| {
            data["type"] = format!("response.{name}").into();
            data["sequence_number"] = number.into();
            event(data)
        });
    numbered.collect()
}

fn item_events(item: &Value) -> Vec<(String, Value)> {
    let mut empty = item.clone();
    empty["status"] = "in_progress".into();
    let part = &item["content"][0];
    let (kind, key, whole) = if item["type"] == "function_call" {
        empty["arguments"] = "".into();
        ("function_call_arguments", "arguments", &item["arguments"])
    } else {
        empty["content"] = json!([]);
        (part["type"].as_str().unwrap(), "text", &part["text"])
    };
    let mut events = vec![("output_item.added".into(), json!({"item": empty}))];
    for delta in fragments(whole.as_str().unwrap()) {
        events.push((
            format!("{kind}.delta"),
            json!({"item_id": item["id"], "delta": delta}),
        ));
    }
    events.push((
        format!("{kind}.done"),
        json!({"item_id": item["id"], key: whole}),
    ));
    events.push(("output_item.done".into(), json!({"item": item})));
    events
}
