//! The repairs for what DeepSeek's users have reported.

use dsh_mimic::{Conversation, MimicLayer, Policy, Preset};
use dsh_mimic_judge::{Format, MODEL};
use serde_json::{Value, json};

use crate::{fitted, fitted_request, post, prompt, sent};

const NOTE: &str = "The formatter ran.";

fn tool(format: Format, name: &str, pattern: &str) -> Value {
    let schema =
        json!({"type": "object", "properties": {"a": {"type": "string", "pattern": pattern}}});
    match format {
        Format::Chat => {
            json!({"type": "function", "function": {"name": name, "parameters": schema}})
        }
        Format::Messages => json!({"name": name, "input_schema": schema}),
        Format::Responses => json!({"type": "function", "name": name, "parameters": schema}),
    }
}

/// Of `items`, `c` is a call to `name`, `r` its result, and `n` a note.
fn body(format: Format, tools: &[Value], name: &str, items: &str) -> String {
    let mut list = vec![json!({"role": "user", "content": "Go."})];
    let mut id = String::new();
    for item in items.chars() {
        if item == 'c' {
            id.push('c');
        }
        match (item, format) {
            ('n', _) => list.push(json!({"role": "user", "content": NOTE})),
            ('c', Format::Chat) => list.push(json!({"role": "assistant", "content": "", "reasoning_content": "hm",
                "tool_calls": [{"id": id, "type": "function", "function": {"name": name, "arguments": "{}"}}]})),
            ('c', Format::Messages) => list.push(json!({"role": "assistant", "content": [
                {"type": "thinking", "thinking": "hm", "signature": ""},
                {"type": "tool_use", "id": id, "name": name, "input": {}}]})),
            ('c', Format::Responses) => list.extend([
                json!({"type": "reasoning", "summary": [], "content": [{"type": "reasoning_text", "text": "hm"}]}),
                json!({"type": "function_call", "call_id": id, "name": name, "arguments": "{}"}),
            ]),
            (_, Format::Chat) => list.push(json!({"role": "tool", "tool_call_id": id, "content": "ok"})),
            (_, Format::Messages) => list.push(json!({"role": "user",
                "content": [{"type": "tool_result", "tool_use_id": id, "content": "ok"}]})),
            (_, Format::Responses) => list.push(json!({"type": "function_call_output", "call_id": id, "output": "ok"})),
        }
    }
    let key = if format == Format::Responses {
        "input"
    } else {
        "messages"
    };
    json!({"model": MODEL, "max_tokens": 9, "tools": tools, key: list}).to_string()
}

#[test]
fn each_refused_request_is_read_as_its_mended_form_and_the_next_extends_it() {
    let layer = MimicLayer::new(Policy::new(Preset::Native));
    for format in Format::ALL {
        let tool = |name, pattern| tool(format, name, pattern);
        let read = |body: &str| {
            prompt(
                format,
                sent(&layer, Some(&Conversation::new()), format, body),
            )
        };
        for (tools, name, items, must_read) in [
            (vec![tool("t", "a")], "t", "cnr", NOTE),
            (vec![tool("t", r"[^\0]")], "t", "cr", r"[^\\x00]"),
            (vec![tool("t", "first"), tool("t", "b")], "t", "cr", "first"),
            (vec![tool("a.b", "a")], "a.b", "cr", "invoke name=\"a_b_"),
        ] {
            let own = body(format, &tools, name, items);
            assert!(format.prompt(&own).is_err(), "{own}");
            let first = read(&own);
            assert!(first.contains(must_read), "{format:?} {first}");
            let next = read(&body(format, &tools, name, &items.repeat(2)));
            assert!(next.starts_with(&first), "{format:?} {own}");
        }
    }
}

#[test]
fn the_model_reads_another_agents_message() {
    let task = json!({"type": "agent_message", "author": "/root",
        "content": [{"type": "encrypted_content", "encrypted_content": "Count the notes."}]});
    let body =
        json!({"model": MODEL, "input": [{"role": "user", "content": "Go."}, task]}).to_string();
    let format = Format::Responses;
    assert!(!prompt(format, &body).contains("Count the notes."));
    assert!(prompt(format, fitted(format, &body)).contains("Count the notes."));
}

#[test]
fn claude_codes_safety_check_is_answered_without_thinking() {
    let format = Format::Messages;
    let body = body(format, &[], "", "");
    let mut request = post(format, &body);
    let agent = "claude-cli/2.1.358".parse().unwrap();
    request.headers_mut().insert("user-agent", agent);
    assert!(prompt(format, &body).ends_with("<think>"));
    assert!(prompt(format, fitted_request(request)).ends_with("</think>"));
}
