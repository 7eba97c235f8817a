//! Both formats behind one set of builders, with an independent reader for replies.

use dsh_mimic::{Conversation, MimicLayer};
use eventsource_stream::Eventsource;
use futures_util::{FutureExt, TryStreamExt, stream};
use serde_json::{Value, json};

use crate::support::*;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Api {
    Chat,
    Messages,
}

pub(crate) const BOTH: [Api; 2] = [Api::Chat, Api::Messages];

/// What a host makes of a reply. A call is its id, name and argument text.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Heard {
    pub(crate) prose: String,
    pub(crate) calls: Vec<[String; 3]>,
}

pub(crate) fn event(data: Value) -> String {
    format!(
        "event: {}\ndata: {data}\n\n",
        data["type"].as_str().unwrap()
    )
}

impl Api {
    pub(crate) fn url(self) -> &'static str {
        match self {
            Self::Chat => CHAT,
            Self::Messages => "https://api.deepseek.com/anthropic/v1/messages?beta=true",
        }
    }

    pub(crate) fn tool(self, name: &str, description: &str, schema: Value) -> Value {
        match self {
            Self::Chat => {
                json!({"type": "function", "function": {"name": name, "description": description, "parameters": schema}})
            }
            Self::Messages => {
                json!({"name": name, "description": description, "input_schema": schema})
            }
        }
    }

    /// Tools that each require one string.
    pub(crate) fn tools(self, tools: &[(&str, &str)]) -> Vec<Value> {
        tools
            .iter()
            .map(|(name, argument)| self.tool(name, "", schema(&[argument], &[])))
            .collect()
    }

    pub(crate) fn request(self, prompt: &str, task: Value, tools: Vec<Value>) -> Value {
        let task = json!({"role": "user", "content": task});
        let mut request =
            json!({"model": MODEL, "max_tokens": 4096, "stream": true, "tools": tools});
        match self {
            Self::Chat => {
                request["messages"] = json!([{"role": "system", "content": prompt}, task])
            }
            Self::Messages => {
                request["system"] = json!([{"type": "text", "text": prompt, "cache_control": {"type": "ephemeral"}}]);
                request["messages"] = json!([task]);
            }
        }
        request
    }

    /// Adds a call and its result.
    pub(crate) fn add_call(self, request: &mut Value, name: &str, arguments: Value) {
        let messages = request["messages"].as_array_mut().unwrap();
        let id = format!("c{}", messages.len());
        messages.extend(match self {
            Self::Chat => {
                let function = json!({"name": name, "arguments": arguments.to_string()});
                let call = json!({"id": id, "type": "function", "function": function});
                [
                    json!({"role": "assistant", "content": "", "reasoning_content": "hm", "tool_calls": [call]}),
                    json!({"role": "tool", "tool_call_id": id, "content": "ok"}),
                ]
            }
            Self::Messages => {
                let thinking = json!({"type": "thinking", "thinking": "hm", "signature": "s"});
                let call = json!({"type": "tool_use", "id": id, "name": name, "input": arguments});
                [
                    json!({"role": "assistant", "content": [thinking, call]}),
                    json!({"role": "user", "content": [{"type": "tool_result", "tool_use_id": id, "content": "ok"}]}),
                ]
            }
        });
    }

    /// The system prompt, and the messages after it.
    pub(crate) fn split(self, request: &Value) -> (String, Vec<Value>) {
        let mut messages = request["messages"].as_array().unwrap().clone();
        let prompt = match self {
            Self::Chat => messages.remove(0)["content"].clone(),
            Self::Messages => request["system"].clone(),
        };
        (
            prompt
                .as_str()
                .or(prompt[0]["text"].as_str())
                .unwrap()
                .to_owned(),
            messages,
        )
    }

    pub(crate) fn tool_names(self, request: &Value) -> Vec<&str> {
        let pointer = if self == Self::Chat {
            "/function/name"
        } else {
            "/name"
        };
        let tools = request["tools"].as_array().unwrap().iter();
        tools
            .map(|tool| tool.pointer(pointer).unwrap().as_str().unwrap())
            .collect()
    }

    /// The events of a reply that reasons, says `text`, makes `calls`, and ends for `finish`.
    pub(crate) fn events(self, text: &str, calls: &[(&str, &str)], finish: &str) -> Vec<String> {
        let fragments = |arguments: &str| -> Vec<String> {
            arguments
                .chars()
                .collect::<Vec<_>>()
                .chunks(24)
                .map(String::from_iter)
                .collect()
        };
        let mut events = Vec::new();
        if self == Self::Chat {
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
            return events;
        }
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
        };
        format!("\n{reply:#}\n")
    }

    pub(crate) fn send(
        self,
        layer: &MimicLayer,
        request: &Value,
        conversation: Option<&Conversation>,
        reply: &str,
    ) -> Exchange {
        exchange(layer, post(self.url(), request, conversation), ok(reply))
    }
}

pub(crate) fn hear(reply: &[u8]) -> Heard {
    let documents: Vec<Value> = serde_json::from_slice(reply)
        .map(|whole| vec![whole])
        .unwrap_or_else(|_| {
            let events = stream::iter([Ok::<_, std::io::Error>(reply)]).eventsource();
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
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
    let mut heard = Heard::default();
    for document in documents {
        let choice = &document["choices"][0];
        let singles = [
            &choice["delta"],
            &choice["message"],
            &document["content_block"],
            &document["delta"],
        ];
        for part in singles.into_iter().chain(&list(&document["content"])) {
            heard.prose.extend(
                ["reasoning_content", "thinking", "content", "text"].map(|key| text(&part[key])),
            );
            if part["type"] == "tool_use" {
                let input = Some(&part["input"]).filter(|input| **input != json!({}));
                heard.calls.push([
                    text(&part["id"]),
                    text(&part["name"]),
                    input.map(Value::to_string).unwrap_or_default(),
                ]);
            } else if part["type"] == "input_json_delta" {
                heard.calls.last_mut().unwrap()[2] += &text(&part["partial_json"]);
            }
            for call in list(&part["tool_calls"]) {
                let index = call["index"]
                    .as_u64()
                    .map_or(heard.calls.len(), |index| index as usize);
                heard
                    .calls
                    .resize(heard.calls.len().max(index + 1), Default::default());
                let pieces = [
                    &call["id"],
                    &call["function"]["name"],
                    &call["function"]["arguments"],
                ];
                heard.calls[index]
                    .iter_mut()
                    .zip(pieces)
                    .for_each(|(whole, piece)| *whole += &text(piece));
            }
        }
    }
    heard
}
