//! A reader of replies that shares nothing with the crate's.

use std::collections::HashMap;

use eventsource_stream::Eventsource;
use futures_util::{FutureExt, TryStreamExt, stream};
use serde_json::{Value, json};

/// What a host makes of a reply. A call is its id, name and argument text.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct ParsedReply {
    pub(crate) prose: String,
    pub(crate) calls: Vec<[String; 3]>,
}

pub(crate) fn parse_reply(reply: &[u8]) -> ParsedReply {
    let documents: Vec<Value> = serde_json::from_slice(reply)
        .map(|whole| vec![whole])
        .unwrap_or_else(|_| {
            // Line by line, since this reader copies the rest of a frame after each.
            let lines = reply.split_inclusive(|&byte| byte == b'\n');
            let events = stream::iter(lines.map(Ok::<_, std::io::Error>)).eventsource();
            let events: Vec<_> = events.try_collect().now_or_never().unwrap().unwrap();
            let events = events.iter().filter(|event| event.data != "[DONE]");
            events
                .map(|event| {
                    let data: Value = event.data.parse().unwrap();
                    assert_eq!(event.event, data["type"].as_str().unwrap_or("message"));
                    data
                })
                .collect()
        });
    match &documents[..] {
        [whole] if whole["object"] == "response" => parse_response(whole),
        [first, ..] if text(&first["type"]).starts_with("response.") => {
            parse_response_events(&documents)
        }
        _ => parse_chat_or_messages(&documents),
    }
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

fn list(value: &Value) -> Vec<Value> {
    value.as_array().cloned().unwrap_or_default()
}

fn parse_chat_or_messages(documents: &[Value]) -> ParsedReply {
    let mut parsed = ParsedReply::default();
    for document in documents {
        let choice = &document["choices"][0];
        let singles = [
            &choice["delta"],
            &choice["message"],
            &document["content_block"],
            &document["delta"],
        ];
        for part in singles.into_iter().chain(&list(&document["content"])) {
            parsed.prose.extend(
                ["reasoning_content", "thinking", "content", "text"].map(|key| text(&part[key])),
            );
            if part["type"] == "tool_use" {
                let input = Some(&part["input"]).filter(|input| **input != json!({}));
                parsed.calls.push([
                    text(&part["id"]),
                    text(&part["name"]),
                    input.map(Value::to_string).unwrap_or_default(),
                ]);
            } else if part["type"] == "input_json_delta" {
                parsed.calls.last_mut().unwrap()[2] += &text(&part["partial_json"]);
            }
            for call in list(&part["tool_calls"]) {
                let index = call["index"]
                    .as_u64()
                    .map_or(parsed.calls.len(), |index| index as usize);
                parsed
                    .calls
                    .resize(parsed.calls.len().max(index + 1), Default::default());
                let pieces = [
                    &call["id"],
                    &call["function"]["name"],
                    &call["function"]["arguments"],
                ];
                parsed.calls[index]
                    .iter_mut()
                    .zip(pieces)
                    .for_each(|(whole, piece)| *whole += &text(piece));
            }
        }
    }
    parsed
}

fn parse_response(response: &Value) -> ParsedReply {
    let mut parsed = ParsedReply::default();
    for item in list(&response["output"]) {
        parsed.prose.extend(
            list(&item["content"])
                .iter()
                .map(|part| text(&part["text"])),
        );
        if item["type"] == "function_call" {
            parsed.calls.push(call_of(&item));
        }
    }
    parsed
}

fn call_of(item: &Value) -> [String; 3] {
    ["call_id", "name", "arguments"].map(|key| text(&item[key]))
}

/// Hosts read different events, so each one that repeats a call must agree with its deltas.
fn parse_response_events(events: &[Value]) -> ParsedReply {
    let numbers = events
        .iter()
        .map(|event| event["sequence_number"].as_u64().unwrap());
    assert!(numbers.is_sorted(), "{events:?}");
    let mut parsed = ParsedReply::default();
    // By output index, a call's item id and its place among the calls.
    let mut open = HashMap::new();
    for event in events {
        let (index, item) = (event["output_index"].as_u64(), &event["item"]);
        let is_call = item["type"] == "function_call";
        match text(&event["type"]).trim_start_matches("response.") {
            "reasoning_text.delta" | "output_text.delta" => parsed.prose += &text(&event["delta"]),
            "output_item.added" if is_call => {
                assert_eq!(open.insert(index, (&item["id"], parsed.calls.len())), None);
                parsed.calls.push(call_of(item));
            }
            "function_call_arguments.delta" => {
                let (id, at) = open[&index];
                assert_eq!(event["item_id"], *id);
                parsed.calls[at][2] += &text(&event["delta"]);
            }
            "function_call_arguments.done" => {
                let (id, at) = open[&index];
                let [_, name, arguments] = &parsed.calls[at];
                assert_eq!(
                    (&event["item_id"], &text(&event["arguments"])),
                    (id, arguments)
                );
                assert!(event.get("name").is_none_or(|said| said == name), "{event}");
            }
            "output_item.done" if is_call => {
                let (id, at) = open.remove(&index).unwrap();
                assert_eq!((&item["id"], &call_of(item)), (id, &parsed.calls[at]));
            }
            "completed" | "incomplete" | "failed" => {
                assert!(open.is_empty(), "{open:?}");
                assert_eq!(parse_response(&event["response"]), parsed);
            }
            _ => {}
        }
    }
    parsed
}
