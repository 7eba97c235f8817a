//! What DeepSeek would refuse, in each format.

use dsh_mimic::{MimicLayer, Policy, Preset};
use serde_json::{Value, json};

use super::fit;
use crate::support::*;

const MESSAGES: &str = "https://api.deepseek.com/anthropic/messages";
const RESPONSES: &str = "https://api.deepseek.com/responses";

/// The body as it is sent. Fitting it again must change nothing.
pub(super) fn fitted(url: &str, body: impl ToString) -> String {
    let sent = fit(post(url, body, None)).into_body();
    let sent = String::from_utf8(sent.into()).unwrap();
    assert_eq!(fit(post(url, &sent, None)).body(), &sent);
    sent
}

#[test]
fn an_empty_list_of_calls_is_left_out() {
    let body = |message| format!(r#"{{"model":"m","messages":[{{{message}}}]}}"#);
    let kept = r#""role":"assistant","content":"a","reasoning_content":"r""#;
    for message in [
        format!(r#"{kept},"tool_calls":[ ]"#),
        format!(r#""tool_calls":[],"reasoning":"x",{kept}"#),
        format!(r#""reasoning":null,{kept},"tool_calls":[]"#),
    ] {
        assert_eq!(fitted(CHAT, body(message)), body(kept.into()));
    }
}

#[test]
fn one_flaw_is_enough_for_a_repair() {
    let body =
        |message| format!(r#"{{"model":"m","messages":[{{"role":"assistant",{message}}}]}}"#);
    let fit = r#""content":"","reasoning_content":"""#;
    for calls in ["", r#""tool_calls":[{"id":"a"}],"#] {
        for flawed in [
            r#""content":null,"reasoning_content":"""#,
            r#""content":[],"reasoning_content":"""#,
            r#""content":"""#,
            r#""content":"","reasoning_content":null"#,
            r#""content":"","reasoning_content":"","reasoning":null"#,
            r#""content":"","reasoning_content":"","r\u0065asoning":"x""#,
        ] {
            assert_eq!(
                fitted(CHAT, body(format!("{calls}{flawed}"))),
                body(format!("{calls}{fit}"))
            );
        }
    }
}

#[test]
fn of_two_contents_only_the_last_counts() {
    let body = |thinking| {
        let first = r#"[{"type":"thinking","thinking":"x"}]"#;
        format!(
            r#"{{"model":"m","messages":[{{"role":"assistant","content":{first},"content":{thinking}}}]}}"#
        )
    };
    let blocks = r#"[{"type":"thinking","thinking":"","signature":""},{"type":"text","text":"a"}]"#;
    assert_eq!(fitted(MESSAGES, body(r#""a""#)), body(blocks));
}

#[test]
fn half_a_character_is_replaced_and_whole_ones_stay() {
    for (url, key) in [
        (CHAT, "messages"),
        (MESSAGES, "messages"),
        (RESPONSES, "input"),
    ] {
        for padding in 0..40 {
            let padding = "a".repeat(padding);
            let body = |text| {
                format!(
                    r#"{{"model":"m","{key}":[{{"role":"user","content":"{padding}{text}"}}]}}"#
                )
            };
            assert_eq!(
                fitted(
                    url,
                    body(r"\ud83d \uD83C\udf89 \\ud83d \udf89\ud83d\ud83d\udf89\ud83d")
                ),
                body(r"\ufffd \uD83C\udf89 \\ud83d \ufffd\ufffd\ud83d\udf89\ufffd")
            );
        }
    }
}

#[test]
fn a_schema_with_no_type_is_an_objects() {
    let task = json!([{"role": "user", "content": "x"}]);
    let bodies = |schema: Value| {
        let flat = json!({"type": "function", "name": "t", "parameters": schema});
        let nested = json!({"type": "namespace", "name": "n", "tools": [flat]});
        let chat = json!({"type": "function", "function": {"name": "t", "parameters": schema}});
        [
            (
                CHAT,
                json!({"model": "m", "messages": task, "tools": [chat]}),
            ),
            (
                MESSAGES,
                json!({"model": "m", "messages": task, "tools": [{"name": "t", "input_schema": schema}]}),
            ),
            (
                RESPONSES,
                json!({"model": "m", "input": "x", "tools": [flat, nested, {"type": "web_search"}]}),
            ),
        ]
    };
    for mut schema in [json!({}), json!({"anyOf": [{}]}), json!({"type": null})] {
        let broken = bodies(schema.clone());
        schema["type"] = "object".into();
        for ((url, body), (_, expected)) in broken.into_iter().zip(bodies(schema)) {
            assert_eq!(fitted(url, body).parse::<Value>().unwrap(), expected);
        }
    }
}

#[test]
fn a_messages_turn_gets_an_empty_thinking_block() {
    let body = |settings, content| {
        format!(
            r#"{{"model":"m",{settings}"messages":[{{"role":"assistant","content":{content}}}]}}"#
        )
    };
    let thinking = r#"{"type":"thinking","thinking":"","signature":""}"#;
    let call = r#"{"type":"tool_use","id":"a","name":"t","input":{}}"#;
    for (content, expected) in [
        (format!("[{call}]"), format!("[{thinking},{call}]")),
        (
            r#""hi""#.into(),
            format!(r#"[{thinking},{{"type":"text","text":"hi"}}]"#),
        ),
    ] {
        assert_eq!(
            fitted(MESSAGES, body("", content.clone())),
            body("", expected)
        );
        for off in [
            r#""thinking":{"type":"disabled"},"#,
            r#""output_config":{"effort":"none"},"#,
        ] {
            let body = body(off, content.clone());
            assert_eq!(fitted(MESSAGES, &body), body);
        }
    }
}

#[test]
fn responses_get_reasoning_only_where_it_is_required() {
    let item = |letter: char| match letter {
        'u' => json!({"role": "user", "content": "x"}),
        'd' => json!({"role": "developer", "content": "x"}),
        'a' => json!({"role": "assistant", "content": "x"}),
        'c' => json!({"type": "function_call", "call_id": "a", "name": "t", "arguments": "{}"}),
        'e' => {
            json!({"type": "function_call", "call_id": "call_00_ET_a", "name": "t", "arguments": "{}"})
        }
        'o' => json!({"type": "function_call_output", "call_id": "a", "output": "x"}),
        'w' => json!({"type": "web_search_call"}),
        's' => json!({"type": "reasoning", "summary": [{"type": "summary_text", "text": "x"}]}),
        text => {
            json!({"type": "reasoning", "summary": [], "content": [{"type": "reasoning_text", "text": text}]})
        }
    };
    let body =
        |items: &str| json!({"model": MODEL, "input": Vec::from_iter(items.chars().map(item))});
    for (sent, expected) in [
        ("uco", "u co"),
        ("uaccooco", "u accoo co"),
        ("usco", "u sco"),
        ("ucouco", "ucou co"),
        ("ucod", "ucod"),
        ("ueo", "ueo"),
        ("urwaco", "urwaco"),
        ("urccocoo", "urccocoo"),
        ("urcoa", "urcoa"),
    ] {
        let sent: Value = fitted(RESPONSES, body(sent)).parse().unwrap();
        assert_eq!(sent, body(expected), "{expected}");
    }
}

#[test]
fn a_renamed_limit_takes_its_place_in_request_1() {
    let request_1 = |limit: &str| {
        let body = first_request().to_string();
        let body = body.replacen('{', &format!(r#"{{"store":false,"{limit}":9,"#), 1);
        let layer = MimicLayer::new(Policy::new(Preset::Mimic));
        send(&layer, body, None).sent.into_body()
    };
    assert!(request_1("max_tokens").ends_with(br#"],"max_tokens":9,"store":false}"#));
    assert_eq!(request_1("max_completion_tokens"), request_1("max_tokens"));
}
