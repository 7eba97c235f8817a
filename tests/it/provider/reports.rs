//! What DeepSeek's users have reported that it refuses, drops or misreads.

use serde_json::{Value, json};

use super::{fit, repairs};
use crate::{api::*, support::*};

fn fitted(api: Api, body: &Value) -> Value {
    repairs::fitted(api.url(), body).parse().unwrap()
}

fn request(api: Api, tools: Vec<Value>) -> Value {
    api.request("Rules.", "fix it".into(), tools)
}

#[test]
fn another_agents_message_becomes_a_users() {
    let text = |text| json!({"type": "input_text", "text": text});
    let parts =
        json!([text("From /root:"), {"type": "encrypted_content", "encrypted_content": "Count."}]);
    let body = |item| json!({"model": MODEL, "input": [item]});
    let readable = json!({"type": "message", "role": "user", "content": [text("From /root:"), text("Count.")]});
    for item in [
        json!({"type": "agent_message", "author": "/root", "content": parts}),
        json!({"type": "message", "role": "user", "content": parts}),
    ] {
        assert_eq!(fitted(Api::Responses, &body(item)), body(readable.clone()));
    }
}

#[test]
fn a_note_between_a_call_and_its_result_goes_after_the_result() {
    let note = json!({"role": "user", "content": "Formatted."});
    for api in ALL {
        let mut expected = request(api, api.tools(&[("bash", "command")]));
        api.add_call(&mut expected, "bash", json!({}));
        let mut body = expected.clone();
        let result = api.items(&mut body).len() - 1;
        api.items(&mut body).insert(result, note.clone());
        api.items(&mut expected).push(note.clone());
        assert_eq!(fitted(api, &body), expected);

        api.add_call(&mut body, "bash", json!({}));
        api.add_call(&mut expected, "bash", json!({}));
        assert_eq!(fitted(api, &body), expected);
    }
}

#[test]
fn a_note_waits_for_every_call_of_its_reply_and_for_no_other() {
    let item = |letter: char| match letter {
        'n' => json!({"role": "user", "content": "x"}),
        'a'..='c' => {
            json!({"type": "function_call", "call_id": letter, "name": "t", "arguments": "{}"})
        }
        _ => {
            json!({"type": "function_call_output", "call_id": letter.to_ascii_lowercase(), "output": "x"})
        }
    };
    let body = |items: &str| json!({"model": MODEL, "reasoning": {"effort": "none"}, "input": Vec::from_iter(items.chars().map(item))});
    for (sent, expected) in [
        ("anbAnB", "abABnn"),
        ("anAanA", "aAnaAn"),
        ("anbB", "anbB"),
        ("aAnbB", "aAnbB"),
    ] {
        assert_eq!(
            fitted(Api::Responses, &body(sent)),
            body(expected),
            "{sent}"
        );
    }
}

#[test]
fn in_messages_a_result_goes_before_the_text_beside_it() {
    let (api, note) = (Api::Messages, json!({"type": "text", "text": "Formatted."}));
    let with_note_at = |at| {
        let mut body = request(api, api.tools(&[("bash", "command")]));
        api.add_call(&mut body, "bash", json!({}));
        let parts = body["messages"][2]["content"].as_array_mut().unwrap();
        parts.insert(at, note.clone());
        body
    };
    assert_eq!(fitted(api, &with_note_at(0)), with_note_at(1));
}

#[test]
fn only_claude_codes_short_side_requests_lose_their_thinking() {
    const GO: &str = "https://opencode.ai/inference/go/anthropic/v1/messages";
    const CLAUDE: &str = "claude-cli/2.1.358";
    let (url, off) = (Api::Messages.url(), json!({"type": "disabled"}));
    let on = json!({"type": "enabled"});
    for (url, agent, key, value, thinking) in [
        (url, CLAUDE, "max_tokens", json!(2048), &off),
        (GO, CLAUDE, "tools", json!([]), &off),
        (url, "my-bot/1", "max_tokens", json!(2048), &Value::Null),
        (url, CLAUDE, "max_tokens", json!(32000), &Value::Null),
        (
            url,
            CLAUDE,
            "tools",
            json!(Api::Messages.tools(&[("t", "a")])),
            &Value::Null,
        ),
        (
            url,
            CLAUDE,
            "output_config",
            json!({"effort": "max"}),
            &Value::Null,
        ),
        (url, CLAUDE, "thinking", on.clone(), &on),
    ] {
        let mut body = request(Api::Messages, Vec::new());
        body[key] = value;
        let mut request = post(url, body, None);
        request
            .headers_mut()
            .insert("user-agent", agent.parse().unwrap());
        let sent: Value = serde_json::from_slice(fit(request).body()).unwrap();
        assert_eq!(&sent["thinking"], thinking, "{agent} {key}");
    }
}

#[test]
fn an_octal_escape_in_a_pattern_is_written_in_hex() {
    let schema = |pattern: &str| {
        let text = json!({"type": "string", "pattern": pattern, "default": {"pattern": r"\0"}});
        json!({"type": "object", "description": r"No \0.", "patternProperties": {pattern: true},
            "properties": {"default": {"anyOf": [{"items": text}]}, "pattern": text}})
    };
    for api in ALL {
        let body = |pattern| request(api, vec![api.tool("t", "", schema(pattern))]);
        for (sent, expected) in [
            (r"^[^\0]+\08$", r"^[^\x00]+\x008$"),
            (r"\012\\0\\\0", r"\x0a\\0\\\x00"),
        ] {
            assert_eq!(fitted(api, &body(sent)), body(expected));
        }
    }
}

#[test]
fn of_two_tools_with_one_name_the_first_stays() {
    for api in ALL {
        let sent = [
            ("a", "1"),
            ("a", "2"),
            ("a", "3"),
            ("b", "4"),
            ("a", "5"),
            ("b", "6"),
        ];
        let expected = request(api, api.tools(&[("a", "1"), ("b", "4")]));
        assert_eq!(fitted(api, &request(api, api.tools(&sent))), expected);
    }
}

#[test]
fn a_later_instruction_is_a_users_unless_the_model_reads_it_in_place() {
    for (api, model, role, expected) in [
        (Api::Chat, MODEL, "developer", "user"),
        (Api::Chat, MODEL, "system", "user"),
        (Api::Chat, "deepseek-flash", "developer", "system"),
        (Api::Responses, MODEL, "system", "user"),
        (Api::Responses, MODEL, "developer", "developer"),
        (Api::Messages, MODEL, "system", "system"),
    ] {
        let mut body = request(api, Vec::new());
        body["model"] = model.into();
        api.items(&mut body)
            .push(json!({"role": role, "content": "Hurry."}));
        assert_eq!(
            api.items(&mut fitted(api, &body)).last().unwrap()["role"],
            expected
        );
    }
}

#[test]
fn a_refused_pattern_is_left_out_wherever_it_stands() {
    let body = |schema: Value| json!({"model": MODEL, "input": "Go.", "tools": [{"type": "function", "name": "t", "parameters": schema}]});
    for (own, expected) in [
        (json!({"pattern": "a{,3}"}), json!({"type": "object"})),
        (
            json!({"items": {}, "pattern": "[^]"}),
            json!({"type": "object", "items": {}}),
        ),
        (
            json!({"type": "object", "properties": {"pattern": {"pattern": r"[\w-.]"}, "b": {"pattern": "[a[]"}}}),
            json!({"type": "object", "properties": {"pattern": {}, "b": {"pattern": r"[a\[]"}}}),
        ),
        (
            json!({"type": "object", "patternProperties": {"^{": {"pattern": "("}, "^(?!a)": {}}}),
            json!({"type": "object", "patternProperties": {"^(?!a)": {}}}),
        ),
    ] {
        assert_eq!(fitted(Api::Responses, &body(own)), body(expected));
    }
}
