//! Replies as DeepSeek frames them, with their prose in pieces of three letters.

use serde_json::{Value, json};

use crate::api::{Api, event};

pub(super) const MARKUP: &str = "<｜DSML｜tool_calls>\n<｜DSML｜invoke name=\"bash\">\n\
    <｜DSML｜parameter name=\"command\" string=\"true\">echo '```' > a</｜DSML｜parameter>\n\
    </｜DSML｜invoke>\n</｜DSML｜tool_calls>";

#[derive(Clone, Debug, Default)]
pub(super) struct Said {
    reasoning: String,
    text: String,
    /// The command of its call to `bash`, if it has one.
    command: Option<String>,
    is_cut: bool,
}

impl Said {
    pub(super) fn new(reasoning: &str, text: &str) -> Self {
        Self {
            reasoning: reasoning.into(),
            text: text.into(),
            ..Self::default()
        }
    }

    pub(super) fn call() -> Self {
        Self::new("Go.", "").with_call()
    }

    pub(super) fn with_call(self) -> Self {
        self.with_command("ls")
    }

    pub(super) fn with_command(mut self, command: &str) -> Self {
        self.command = Some(command.into());
        self
    }

    pub(super) fn cut_by_the_limit(mut self) -> Self {
        self.is_cut = true;
        self
    }

    /// Reply number `id` costs `100 + id` input tokens.
    pub(super) fn whole(&self, api: Api, id: u64) -> Value {
        let finish = |[stop, call, cut]: [&'static str; 3]| match self {
            Self { is_cut: true, .. } => cut,
            Self {
                command: Some(_), ..
            } => call,
            _ => stop,
        };
        let (name, usage) = (
            format!("r{id}"),
            json!({"input_tokens": 100 + id, "output_tokens": 9}),
        );
        let present = |all: [Value; 3]| {
            let wanted = [
                !self.reasoning.is_empty(),
                !self.text.is_empty(),
                self.command.is_some(),
            ];
            Vec::from_iter(all.into_iter().zip(wanted).filter(|it| it.1).map(|it| it.0))
        };
        let input = json!({"command": self.command});
        let arguments = input.to_string();
        match api {
            Api::Chat => {
                let mut message = json!({"role": "assistant", "reasoning_content": self.reasoning, "content": self.text});
                if self.command.is_some() {
                    message["tool_calls"] = json!([{"index": 0, "id": "c", "function": {"name": "bash", "arguments": arguments}}]);
                }
                let choice = json!({"index": 0, "message": message, "finish_reason": finish(["stop", "tool_calls", "length"])});
                json!({"id": name, "choices": [choice], "usage": {"prompt_tokens": 100 + id}})
            }
            Api::Messages => {
                let content = present([
                    json!({"type": "thinking", "thinking": self.reasoning, "signature": "s"}),
                    json!({"type": "text", "text": self.text}),
                    json!({"type": "tool_use", "id": "c", "name": "bash", "input": input}),
                ]);
                json!({"id": name, "content": content, "usage": usage, "stop_reason": finish(["end_turn", "tool_use", "max_tokens"])})
            }
            Api::Responses => {
                let output = present([
                    json!({"type": "reasoning", "id": format!("t{id}"), "content": [{"type": "reasoning_text", "text": self.reasoning}]}),
                    json!({"type": "message", "id": format!("m{id}"), "phase": "final_answer", "content": [{"type": "output_text", "text": self.text}]}),
                    json!({"type": "function_call", "id": format!("f{id}"), "call_id": "c", "name": "bash", "arguments": arguments}),
                ]);
                let status = finish(["completed", "completed", "incomplete"]);
                let details = self.is_cut.then(|| json!({"reason": "max_output_tokens"}));
                json!({"id": name, "object": "response", "status": status, "incomplete_details": details, "output": output, "usage": usage})
            }
        }
    }

    pub(super) fn stream(&self, api: Api, id: u64) -> Vec<String> {
        let whole = self.whole(api, id);
        match api {
            Api::Chat => chat_stream(&whole),
            Api::Messages => messages_stream(&whole).into_iter().map(event).collect(),
            Api::Responses => {
                let numbered = (0..)
                    .zip(responses_stream(&whole))
                    .map(|(number, mut data)| {
                        data["sequence_number"] = json!(number);
                        event(data)
                    });
                numbered.collect()
            }
        }
    }
}

fn pieces(text: &Value) -> Vec<String> {
    let letters = Vec::from_iter(text.as_str().unwrap().chars());
    letters.chunks(3).map(String::from_iter).collect()
}

/// Its usage comes after the finish, as from llama.cpp.
fn chat_stream(whole: &Value) -> Vec<String> {
    let choice = &whole["choices"][0];
    let message = &choice["message"];
    let mut deltas = vec![json!({"role": "assistant", "content": null})];
    for key in ["reasoning_content", "content"] {
        deltas.extend(
            pieces(&message[key])
                .iter()
                .map(|piece| json!({key: piece})),
        );
    }
    deltas.extend(
        message
            .get("tool_calls")
            .map(|calls| json!({"tool_calls": calls})),
    );
    let mut choices = Vec::from_iter(
        deltas
            .iter()
            .map(|delta| json!([{"index": 0, "delta": delta}])),
    );
    choices.push(json!([{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]));
    let mut chunks = Vec::from_iter(
        choices
            .iter()
            .map(|it| json!({"id": whole["id"], "choices": it})),
    );
    chunks.push(json!({"id": whole["id"], "choices": [], "usage": whole["usage"]}));
    let data = chunks.iter().map(Value::to_string).chain(["[DONE]".into()]);
    data.map(|data| format!("data: {data}\n\n")).collect()
}

fn messages_stream(whole: &Value) -> Vec<Value> {
    let mut events = vec![
        json!({"type": "message_start", "message": {"id": whole["id"], "usage": whole["usage"]}}),
    ];
    for (index, block) in whole["content"].as_array().unwrap().iter().enumerate() {
        let (mut empty, kind) = (block.clone(), block["type"].as_str().unwrap());
        let mut deltas = Vec::new();
        if kind == "tool_use" {
            deltas.push(
                json!({"type": "input_json_delta", "partial_json": block["input"].to_string()}),
            );
            empty["input"] = json!({});
        } else {
            let pieces = pieces(&block[kind]).into_iter();
            deltas
                .extend(pieces.map(|piece| json!({"type": format!("{kind}_delta"), kind: piece})));
            empty[kind] = "".into();
        }
        events.push(json!({"type": "content_block_start", "index": index, "content_block": empty}));
        events.extend(
            deltas.iter().map(
                |delta| json!({"type": "content_block_delta", "index": index, "delta": delta}),
            ),
        );
        events.push(json!({"type": "content_block_stop", "index": index}));
    }
    events.push(json!({"type": "message_delta", "delta": {"stop_reason": whole["stop_reason"]}, "usage": {"output_tokens": 9}}));
    events.push(json!({"type": "message_stop"}));
    events
}

fn responses_stream(whole: &Value) -> Vec<Value> {
    let opening = json!({"id": whole["id"], "status": "in_progress", "output": []});
    let mut events = Vec::from_iter(
        ["created", "in_progress"]
            .map(|name| json!({"type": format!("response.{name}"), "response": opening})),
    );
    for (index, item) in whole["output"].as_array().unwrap().iter().enumerate() {
        let mut add = |name: &str, mut data: Value| {
            data["type"] = format!("response.{name}").into();
            data["output_index"] = index.into();
            data["item_id"] = item["id"].clone();
            events.push(data);
        };
        let mut empty = item.clone();
        if let Some(part) = item["content"].get(0) {
            let kind = part["type"].as_str().unwrap();
            empty["content"] = json!([]);
            add("output_item.added", json!({"item": empty}));
            add(
                "content_part.added",
                json!({"content_index": 0, "part": {"type": kind, "text": ""}}),
            );
            for piece in pieces(&part["text"]) {
                add(
                    &format!("{kind}.delta"),
                    json!({"content_index": 0, "delta": piece}),
                );
            }
            add(
                &format!("{kind}.done"),
                json!({"content_index": 0, "text": part["text"]}),
            );
            add(
                "content_part.done",
                json!({"content_index": 0, "part": part}),
            );
        } else {
            empty["arguments"] = "".into();
            add("output_item.added", json!({"item": empty}));
            add(
                "function_call_arguments.delta",
                json!({"delta": item["arguments"]}),
            );
        }
        add("output_item.done", json!({"item": item}));
    }
    events.push(json!({"type": format!("response.{}", whole["status"].as_str().unwrap()), "response": whole}));
    events
}
