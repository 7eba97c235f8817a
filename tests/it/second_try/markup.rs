//! Which texts end in a written-out call, and which only speak of one.

use super::{replies::MARKUP, *};

const TAG: &str = r#"<|DSML|invoke name="bash">"#;

fn is_leak(text: &str) -> bool {
    let upstream = Upstream::streaming(Api::Chat, &[Said::new("", text), Said::call()]);
    let got = upstream.ask(Api::Chat, &everyday(), &later(Api::Chat), None);
    let is_leak = upstream.causes() == ["leaked-markup"];
    assert!(
        if is_leak {
            !got.raw.contains("SM")
        } else {
            got.prose == text
        },
        "{text}"
    );
    is_leak
}

#[test]
fn markup_is_known_in_every_spelling() {
    for mark in ["｜DSML｜", "｜｜DSML｜｜", "|DSML|", "||DSML||", "‖DSML‖"] {
        let call = format!(
            "<{mark}invoke name=\"bash\">\n<{mark}parameter name=\"a\">x < y\n\nSo.</{mark}parameter>"
        );
        for wrapper in [
            "tool_calls",
            "function_calls",
            "toolcalls",
            "toolcall",
            " calls",
        ] {
            let open = format!("Now `ls`: <{mark}{wrapper}>\n{call}");
            assert!(is_leak(&open));
            assert!(is_leak(&format!(
                "{open}</{mark}invoke>\n</{mark}{wrapper}>\n"
            )));
            assert!(is_leak(&format!("Now.\n</{mark}{wrapper}>")));
        }
        assert!(is_leak(&format!("```\ncode\n```\n{call}</{mark}invoke>")));
        assert!(is_leak(&format!("<{mark}tool_c")));
    }
    assert!(is_leak(&format!("{MARKUP}\nAnd then:\n{MARKUP}")));
}

#[test]
fn markup_that_is_quoted_or_spoken_of_is_an_answer() {
    for text in [
        format!("It looks like this:\n\n```xml\n{MARKUP}\n```"),
        format!("1. See\n   ~~~\n{MARKUP}\n   ~~~\n"),
        format!("````\n```\n{MARKUP}\n```\n````"),
        format!("{MARKUP}\n\nThat is how a raw call looks."),
        "Calls open with `<｜DSML｜invoke name=\"x\">`".into(),
        "The tag <｜DSML｜tool_calls> wraps them.".into(),
        "A tag that starts <｜DSML｜ is part of a call.".into(),
        "So a < b, <|x|> and <".into(),
    ] {
        assert!(!is_leak(&text), "{text}");
    }
}

#[test]
fn an_answer_that_goes_on_after_a_tag_or_has_it_in_code_is_delivered() {
    let indented = MARKUP.replace('\n', "\n    ");
    for text in [
        format!("The tag {TAG} opens a call. Your server should parse it."),
        format!("Every call opens with {TAG}"),
        format!("It sees {TAG} <|DSML|parameter name=\"a\"> and fails. I fixed that."),
        format!("A call is wrapped in {TAG} and </|DSML|invoke>"),
        format!("The log shows:\n\n> {}", MARKUP.replace('\n', "\n> ")),
        format!("Example:\n    {indented}"),
        r#"Grep for "<|DSML|"."#.into(),
        r#"The <|DSML|parameter name="command"> tag holds the command."#.into(),
        format!("A whole call:\n\n    {indented}"),
        format!("- In a list:\n\n  ```\n  {TAG}\n  ```"),
        format!("```diff\n+```\n+{TAG}\n ```\n```"),
        format!("```rust\n/// ```\n/// {TAG}\n/// ```\n```"),
        format!("```\n{TAG}\n<|DSML|parameter name=\"command\">ls\n```"),
        format!("```\n{TAG}\n{{\"command\": \"ls\"}}\n```"),
        "<invoke name=\"not_offered\">\n</invoke>".into(),
    ] {
        assert!(!is_leak(&text), "{text}");
    }
}

#[test]
fn a_call_at_the_end_is_a_leak_whatever_came_before_and_however_it_is_marked() {
    let unmarked = "<invoke name=\"read\">\n<parameter name=\"path\">a</parameter>\n</invoke>";
    for text in [
        format!("Traceback:\n    f(x)\n    ~~~~^^^\nTypeError\n\n{MARKUP}"),
        format!("f(x)\n~~~~^^^\nTypeError\n\n{MARKUP}"),
        format!("{MARKUP}<｜end▁of▁sentence｜>"),
        format!("```ls -la```\n{MARKUP}"),
        format!("A stray ` tick. {MARKUP}"),
        MARKUP.replace("echo", "\n```\necho"),
        MARKUP.replace("｜DSML｜", " | DSML | "),
        unmarked.into(),
        format!("So.\n<function_calls>\n{unmarked}\n</function_calls>"),
        r#"<tool_call name="bash">{"command": "ls"}</tool_call>"#.into(),
        r#"<tool_call>{"name": "bash", "arguments": {}}</tool_call>"#.into(),
        format!("{TAG}\n```json\n{{\"command\": \"ls\"}}\n```"),
    ] {
        assert!(is_leak(&text), "{text}");
    }
}

#[test]
fn reasoning_may_speak_of_a_tag_before_an_answer() {
    for api in ALL {
        for reasoning in [format!("The tag {TAG} opens one."), format!("It is {TAG}")] {
            let said = Said::new(&reasoning, "It opens a call.");
            let upstream = Upstream::streaming(api, std::slice::from_ref(&said));
            let got = upstream.ask(api, &everyday(), &later(api), None);
            assert_eq!(got.raw, said.stream(api, 0).concat());
        }
    }
}

#[test]
fn a_reply_that_the_callers_stop_sequence_ended_is_delivered() {
    for said in [Said::new("Hm.", ""), Said::new("", &format!("So:\n{TAG}"))] {
        for (api, key) in [(Api::Chat, "stop"), (Api::Messages, "stop_sequences")] {
            let mut request = later(api);
            request[key] = json!(["END"]);
            let body = said
                .stream(api, 0)
                .concat()
                .replace("end_turn", "stop_sequence");
            let got = Upstream::new([Ok(ok(&body))]).ask(api, &everyday(), &request, None);
            assert_eq!(got.raw, body);
        }
    }
}

#[test]
fn text_streams_on_after_a_tag_that_is_quoted() {
    let text = format!("Use `{TAG}` like so. {}", "More words. ".repeat(5));
    let events = Said::new("", &text).stream(Api::Chat, 0);
    let upstream = Upstream::new([Ok(stalling(events[..events.len() - 3].concat()))]);
    let mut response = upstream.open(&everyday(), post(CHAT, later(Api::Chat), None));
    let frame = response.frame().now_or_never().unwrap().unwrap().unwrap();
    assert_eq!(parse_reply(frame.data_ref().unwrap()).prose, text);
}

#[test]
fn a_complete_call_is_a_leak_though_the_request_has_a_stop_sequence() {
    let mut request = later(Api::Chat);
    request["stop"] = json!("END");
    let upstream = Upstream::streaming(Api::Chat, &[Said::new("", MARKUP), Said::call()]);
    upstream.ask(Api::Chat, &everyday(), &request, None);
    assert_eq!(upstream.causes(), ["leaked-markup"]);
}
