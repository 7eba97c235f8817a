//! Conversations that DeepSeek accepts.

use dsh_mimic_judge::Format;
use serde_json::{Value, json};

use crate::{
    dice::Dice,
    verdicts::{FLASH, PRO},
};

pub const PNG: &str = "data:image/png;base64,AAAA";

/// What the assistant does at one go. Each call is followed by its result.
struct Step {
    reasoned: bool,
    speaks: bool,
    calls: Vec<String>,
}

pub fn valid(format: Format, dice: &mut Dice) -> Value {
    let thinks = !dice.one_in(3);
    let mut history = Vec::new();
    if dice.one_in(2) {
        history.push(json!({"role": "system", "content": "Answer in JSON"}));
    }
    let turns = 1 + dice.below(2);
    for turn in 1..=turns {
        history.push(user(format, dice));
        for number in 0..dice.below(3) {
            let step = Step {
                reasoned: (thinks && turn == turns) || dice.one_in(2),
                speaks: dice.one_in(2),
                calls: (0..dice.below(3))
                    .map(|call| format!("c{turn}{number}{call}"))
                    .collect(),
            };
            history.extend(match format {
                Format::Chat => chat_step(&step),
                Format::Messages => messages_step(&step, dice),
                Format::Responses => responses_step(&step, dice),
            });
        }
    }
    let mut request = match format {
        Format::Chat => {
            json!({"messages": history, "reasoning_effort": if thinks { "high" } else { "none" }})
        }
        Format::Messages => {
            json!({"messages": history, "max_tokens": 99, "thinking": {"type": if thinks { "enabled" } else { "disabled" }}})
        }
        Format::Responses => {
            json!({"input": history, "reasoning": {"effort": if thinks { "max" } else { "none" }}})
        }
    };
    request["model"] = dice.pick(json!([PRO, FLASH]));
    if !dice.one_in(4) {
        request["tools"] = tools(format, dice);
    }
    request
}

pub fn schema() -> Value {
    json!({
        "type": "object",
        "properties": {
            "command": {"type": "string", "description": "What to run"},
            "lines": {"type": "array", "items": {"type": "integer", "minimum": 1}},
            "mode": {"anyOf": [{"type": "string", "enum": ["a", "b"]}, {"type": "null"}]},
        },
        "required": ["command", "lines", "mode"],
        "additionalProperties": false,
    })
}

fn tools(format: Format, dice: &mut Dice) -> Value {
    let strict = dice.one_in(4);
    let declare = |name, schema| match format {
        Format::Chat => {
            json!({"type": "function", "function": {"name": name, "description": "d", "parameters": schema, "strict": strict}})
        }
        Format::Messages => json!({"name": name, "description": "d", "input_schema": schema}),
        Format::Responses => {
            json!({"type": "function", "name": name, "parameters": schema, "strict": strict})
        }
    };
    let mut tools = vec![declare("bash", schema())];
    if dice.one_in(2) {
        tools.push(declare("read", json!({"type": "object"})));
    }
    match format {
        Format::Messages if dice.one_in(3) => tools.push(json!({"type": "web_search_20250305", "name": "web_search"})),
        Format::Responses if !strict => tools.push(dice.pick(json!([
            {"type": "custom", "name": "apply_patch"},
            {"type": "namespace", "name": "agents", "tools": [declare("spawn", json!({"type": "object"}))]},
            {"type": "tool_search", "execution": "client", "parameters": {"type": "object"}},
            {"type": "web_search", "search_context_size": "low"},
            {"type": "deepseek_read_url"},
        ]))),
        _ => {}
    }
    tools.into()
}

fn user(format: Format, dice: &mut Dice) -> Value {
    let text = json!({"type": "text", "text": "Look"});
    let link = "https://example.com/a.png";
    let content = match format {
        Format::Chat => json!([
            "Hi",
            [text, {"type": "image_url", "image_url": {"url": PNG, "detail": "low"}}],
            [{"type": "file", "file_data": PNG}],
        ]),
        Format::Messages => json!([
            "Hi",
            [text, {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AAAA"}}],
            [{"type": "image", "source": {"type": "url", "url": link}}, {"type": "document", "source": {}}],
        ]),
        Format::Responses => json!([
            "Hi",
            [{"type": "input_text", "text": "Look"}, {"type": "input_image", "image_url": PNG}],
            [{"type": "input_image", "image_url": link}, {"type": "input_file"}],
        ]),
    };
    json!({"role": "user", "content": dice.pick(content)})
}

fn chat_step(step: &Step) -> Vec<Value> {
    let mut said = json!({"role": "assistant"});
    if step.speaks || step.calls.is_empty() {
        said["content"] = json!("On it");
    }
    if step.reasoned {
        said["reasoning_content"] = json!("Hm");
    }
    if !step.calls.is_empty() {
        let call = |id| json!({"id": id, "type": "function", "function": {"name": "bash", "arguments": "{}"}});
        said["tool_calls"] = step.calls.iter().map(call).collect();
    }
    let result = |id| json!({"role": "tool", "tool_call_id": id, "content": "ok"});
    [said]
        .into_iter()
        .chain(step.calls.iter().map(result))
        .collect()
}

fn messages_step(step: &Step, dice: &mut Dice) -> Vec<Value> {
    let mut blocks = Vec::new();
    if step.reasoned {
        blocks.push(json!({"type": "thinking", "thinking": "Hm", "signature": "s"}));
    }
    if step.speaks || step.calls.is_empty() {
        blocks.push(json!({"type": "text", "text": "On it"}));
    }
    let mut results = Vec::new();
    for id in &step.calls {
        blocks.push(json!({"type": "tool_use", "id": id, "name": "bash", "input": {}}));
        let content = dice.pick(json!(["ok", [{"type": "text", "text": "ok"}]]));
        results.push(json!({"type": "tool_result", "tool_use_id": id, "content": content}));
    }
    let mut messages = vec![json!({"role": "assistant", "content": blocks})];
    if !results.is_empty() {
        messages.push(json!({"role": "user", "content": results}));
    }
    messages
}

fn responses_step(step: &Step, dice: &mut Dice) -> Vec<Value> {
    let (mut items, mut outputs) = (Vec::new(), Vec::new());
    if step.reasoned {
        items.push(
            json!({"type": "reasoning", "content": [{"type": "reasoning_text", "text": "Hm"}]}),
        );
    }
    if step.speaks || step.calls.is_empty() {
        items.push(json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "On it"}]}));
    }
    for id in &step.calls {
        let pair = dice.pick(json!([
            [
                {"type": "function_call", "call_id": id, "name": "bash", "arguments": "{}"},
                {"type": "function_call_output", "call_id": id, "output": "ok"},
            ],
            [
                {"type": "custom_tool_call", "call_id": id, "name": "apply_patch", "input": "x"},
                {"type": "custom_tool_call_output", "call_id": id, "output": [{"type": "input_text", "text": "ok"}]},
            ],
            [
                {"type": "tool_search_call", "call_id": id, "arguments": {}},
                {"type": "tool_search_output", "call_id": id, "tools": [{"type": "web_search"}]},
            ],
        ]));
        items.push(pair[0].clone());
        outputs.push(pair[1].clone());
    }
    [items, outputs].concat()
}
