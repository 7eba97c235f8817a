//! A completion's output items, which are the same streamed or not.

use std::sync::Arc;

use serde_json::{Value, json};

use crate::{completion::Completion, ids, turn::Call};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Reasoning,
    Message,
    Function,
    Custom,
    Search,
}

pub(super) struct Output {
    pub(super) kind: Kind,
    pub(super) id: String,
    /// The reasoning, text, arguments or input.
    pub(super) text: Arc<str>,
    /// The fields that are the same when the item opens and when it is done.
    fixed: Value,
    status: &'static str,
}

/// Why the reply is incomplete, if it is.
pub(super) fn cut_short(completion: &Completion) -> Option<&str> {
    match completion.finish_reason() {
        "stop" | "tool_calls" => None,
        "length" => Some("max_output_tokens"),
        other => Some(other),
    }
}

pub(super) fn outputs(completion: &Completion) -> Vec<Output> {
    let turn = &completion.turn;
    let mut parts = Vec::new();
    if !turn.reasoning.is_empty() {
        let fixed = json!({"type": "reasoning", "summary": []});
        parts.push((Kind::Reasoning, Arc::clone(&turn.reasoning), fixed));
    }
    if !turn.text.is_empty() {
        let phase = if turn.calls.is_empty() {
            "final_answer"
        } else {
            "commentary"
        };
        let fixed = json!({"type": "message", "role": "assistant", "phase": phase});
        parts.push((Kind::Message, Arc::clone(&turn.text), fixed));
    }
    parts.extend(
        completion
            .calls()
            .map(|(id, call)| call_parts(completion, id, call)),
    );

    let mut outputs: Vec<_> = parts
        .into_iter()
        .enumerate()
        .map(|(index, (kind, text, fixed))| Output {
            kind,
            id: format!("item_{}_{index}", completion.id),
            text,
            fixed,
            status: "completed",
        })
        .collect();
    if cut_short(completion).is_some()
        && let Some(last) = outputs.last_mut()
    {
        last.status = "incomplete";
    }
    outputs
}

fn call_parts(completion: &Completion, id: &str, call: &Call) -> (Kind, Arc<str>, Value) {
    let id = if completion.asked.thinking && completion.turn.reasoning.is_empty() {
        ids::mark_no_reasoning(id)
    } else {
        id.to_owned()
    };
    let tools = completion
        .asked
        .echoed
        .get("tools")
        .and_then(Value::as_array);
    let declares = |kind: &str, key: &str, value: &str| {
        tools
            .into_iter()
            .flatten()
            .any(|tool| tool["type"] == kind && tool[key] == value)
    };
    let arguments = Arc::clone(&call.arguments);
    if declares("custom", "name", &call.name) {
        let parsed: Value = serde_json::from_str(&arguments).unwrap_or_default();
        let input = parsed["input"].as_str().map_or(arguments, Arc::from);
        let fixed = json!({"type": "custom_tool_call", "call_id": id, "name": call.name});
        return (Kind::Custom, input, fixed);
    }
    if call.name == "tool_search" && declares("tool_search", "execution", "client") {
        let fixed = json!({"type": "tool_search_call", "call_id": id, "execution": "client"});
        return (Kind::Search, arguments, fixed);
    }
    let mut fixed = json!({"type": "function_call", "call_id": id, "name": call.name});
    if let Some((namespace, name)) = call.name.split_once("::") {
        fixed["namespace"] = namespace.into();
        fixed["name"] = name.into();
    }
    (Kind::Function, arguments, fixed)
}

impl Output {
    pub(super) fn opened(&self) -> Value {
        self.item("in_progress", None)
    }

    pub(super) fn done(&self) -> Value {
        self.item(self.status, Some(&self.text))
    }

    /// The content part that holds `text`, for the kinds that have one.
    pub(super) fn part(&self, text: &str) -> Option<Value> {
        match self.kind {
            Kind::Reasoning => Some(json!({"type": "reasoning_text", "text": text})),
            Kind::Message => Some(
                json!({"type": "output_text", "annotations": [], "logprobs": [], "text": text}),
            ),
            Kind::Function | Kind::Custom | Kind::Search => None,
        }
    }

    fn item(&self, status: &str, text: Option<&str>) -> Value {
        let mut item = self.fixed.clone();
        item["id"] = self.id.as_str().into();
        item["status"] = status.into();
        let so_far = text.unwrap_or_default();
        match self.kind {
            Kind::Reasoning | Kind::Message => {
                item["content"] = text.and_then(|text| self.part(text)).into_iter().collect();
            }
            Kind::Function => item["arguments"] = so_far.into(),
            Kind::Custom => item["input"] = so_far.into(),
            Kind::Search => {
                item["arguments"] = Value::Object(serde_json::from_str(so_far).unwrap_or_default())
            }
        }
        item
    }
}
