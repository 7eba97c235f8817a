//! The repairs for what DeepSeek's users have reported.

use dsh_mimic::{Conversation, MimicLayer, Policy, Preset};
use dsh_mimic_judge::{FLASH, Format, MODEL};
use proptest::{collection::vec, prelude::*, sample::select};
use serde_json::{Value, json};

use crate::{fitted, fitted_request, post, prompt, seeded, sent};

const NOTE: &str = "The formatter ran.";
const SAID: &str = "Both are running.";
const THOUGHT: &str = "It may take long.";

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

/// Of `items`, `c` is a call to `name`, `r` the result of the earliest open call, `n` a note, and
/// `t` the model's own words.
fn body(format: Format, tools: &[Value], name: &str, items: &str) -> String {
    let mut list = vec![json!({"role": "user", "content": "Go."})];
    let (mut calls, mut results) = (0, 0);
    for item in items.chars() {
        calls += usize::from(item == 'c');
        results += usize::from(item == 'r');
        let id = format!("c{}", if item == 'c' { calls } else { results });
        match (item, format) {
            ('n', _) => list.push(json!({"role": "user", "content": NOTE})),
            ('t', Format::Chat) => list.push(json!({"role": "assistant", "content": SAID, "reasoning_content": THOUGHT})),
            ('t', Format::Messages) => list.push(json!({"role": "assistant", "content": [
                {"type": "thinking", "thinking": THOUGHT, "signature": ""}, {"type": "text", "text": SAID}]})),
            ('t', Format::Responses) => list.extend([
                json!({"type": "reasoning", "summary": [], "content": [{"type": "reasoning_text", "text": THOUGHT}]}),
                json!({"role": "assistant", "content": SAID}),
            ]),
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
            (vec![tool("t", "a")], "t", "ctr", SAID),
            (vec![tool("t", "a")], "t", "ctr", THOUGHT),
            (vec![tool("t", "a")], "t", "ccrr", "ok"),
            (vec![tool("t", "a")], "t", "ctcnrtnr", NOTE),
            (
                vec![tool("t", r"^[\w-.]$"), tool("u", "^sound$")],
                "t",
                "cr",
                "^sound$",
            ),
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

#[test]
fn in_messages_a_replys_text_goes_before_its_calls_and_its_results_join() {
    let call = |id| json!({"type": "tool_use", "id": id, "name": "t", "input": {}});
    let result = |id, text| json!({"role": "user", "content": [{"type": "tool_result", "tool_use_id": id, "content": text}]});
    let reply = json!({"role": "assistant", "content": [call("a"), {"type": "text", "text": SAID}, call("b")]});
    let messages = json!([{"role": "user", "content": "Go."}, reply, result("a", "apples"), result("b", "pears")]);
    let (format, body) = (
        Format::Messages,
        json!({"model": MODEL, "messages": messages}).to_string(),
    );
    assert!(format.prompt(&body).is_err());
    let read = prompt(format, fitted(format, &body));
    assert!(
        [SAID, "apples", "pears"]
            .iter()
            .all(|text| read.contains(text)),
        "{read}"
    );
}

#[test]
fn flash_takes_the_tools_that_a_search_found() {
    let format = Format::Responses;
    let untyped = json!({"type": "function", "name": "timer.set", "parameters": {"properties": {"a": {"pattern": "[^]"}}}});
    let known = tool(format, "t", "a");
    let input = json!([
        {"role": "user", "content": "Go."},
        {"type": "reasoning", "summary": [], "content": [{"type": "reasoning_text", "text": "hm"}]},
        {"type": "tool_search_call", "call_id": "s", "execution": "client", "arguments": {}},
        {"role": "user", "content": NOTE},
        {"type": "tool_search_output", "call_id": "s", "execution": "client", "tools": [known, untyped]},
    ]);
    let body = json!({"model": FLASH, "tools": [known], "input": input}).to_string();
    assert!(format.prompt(&body).is_err());
    assert!(prompt(format, fitted(format, &body)).contains("timer_set_"));
}

const PATTERN_PIECES: &str = r"a b-c - . ^ $ * + ? +? | ( ) (?: (?= (?! (?<= (?<n> (a) [ [^ ] [a-z] [^] [] \w \d \s \S \b \B
    \. \- \/ \_ \: \a \e \z \n \0 \1 \k<n> \x41 \u0041 \u{41} \cA \p{L} \p{No_such} { } {2} {2,} {,3} {3,2} && ~~ é";

proptest! {
    #![proptest_config(seeded(3000))]

    #[test]
    fn a_pattern_is_left_out_just_where_the_converter_refuses_it(
        pieces in vec(select(Vec::from_iter(PATTERN_PIECES.split_whitespace())), 1..6),
        format in select(&Format::ALL[..]),
    ) {
        let pattern = pieces.concat();
        let own = body(format, &[tool(format, "t", &pattern)], "t", "");
        let sent = fitted(format, &own);
        prop_assert_eq!(format.prompt(&sent).err(), None, "{}", pattern);
        // Beside a look-around or a reference, only what strict JavaScript takes is kept.
        let is_fancy = ["(?=", "(?!", "(?<=", r"\1", r"\k"].iter().any(|piece| pattern.contains(piece));
        if format.prompt(&own).is_ok() && !is_fancy {
            prop_assert!(str::from_utf8(&sent).unwrap().contains("\"pattern\""), "{}", pattern);
        }
    }
}
