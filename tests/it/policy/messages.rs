//! What is particular to Anthropic Messages.

use super::*;

#[test]
fn request_1_in_messages_has_the_harness_layout() {
    let request = r#"{"tools":[{"name":"bash","input_schema":{"properties":{"command":{"type":"string"}}}}],
        "metadata":{"user_id":"u"},"system":"Rules.","output_config":{"effort":"max"},"thinking":{"type":"enabled"},
        "tool_choice":{"type":"auto"},"max_tokens":9,"stream":true,"model":"deepseek-v4-pro",
        "messages":[{"role":"user","content":"fix it"},{"role":"system","content":"More rules."}]}"#;
    let layer = MimicLayer::new(mimic_policy().with_surface(Surface::ShellOnly));
    let tool = include_str!("../../../protocol/shell-only.json");
    let tool = tool
        .replace(r#"{"type":"function","function":"#, "")
        .replace("}}}]", "}}]")
        .replace("\"parameters\"", "\"input_schema\"");
    assert_eq!(
        exchange(&layer, post(Api::Messages.url(), request, None), ok("")).text(),
        format!(
            r#"{{"model":"deepseek-v4-pro","stream":true,"messages":[{{"role":"user","content":"fix it"}}],"max_tokens":9,"thinking":{{"type":"enabled"}},"output_config":{{"effort":"max"}},"system":"{PERSONA}","tools":{tool},"metadata":{{"user_id":"u"}}}}"#
        )
    );
}

#[test]
fn messages_has_its_own_side_requests_and_history() {
    let (api, layer) = (Api::Messages, mimic_layer());
    for (key, value, reason) in [
        ("tool_choice", json!({"type": "any"}), Reason::SideRequest),
        (
            "output_config",
            json!({"format": {"type": "json_schema"}}),
            Reason::SideRequest,
        ),
        (
            "messages",
            json!([{"role": "user", "content": [{"type": "tool_result"}]}]),
            Reason::Promoted,
        ),
    ] {
        let mut request = opening(api);
        request[key] = value;
        assert_eq!(
            api.send(&layer, &request, None, "").decision().reason(),
            reason
        );
    }
    let counting = post(
        "https://api.deepseek.com/anthropic/v1/messages/count_tokens",
        opening(api),
        None,
    );
    assert_eq!(
        exchange(&layer, counting, ok("")).decision().reason(),
        Reason::NotChat
    );
}

#[test]
fn a_messages_reply_is_valid_by_the_same_rule_at_every_frame_size() {
    let api = Api::Messages;
    let reply = |text, calls: &[_], finish| api.events(text, calls, finish);
    let without = |mut events: Vec<String>, from_end: usize| {
        events.remove(events.len() - from_end);
        events
    };
    let error = event(json!({"type": "error", "error": {"message": "busy"}}));
    let layer = mimic_layer();
    for (events, is_valid) in [
        (reply("hi", &[], "stop"), true),
        (reply("hi", &[], "stop_sequence"), true),
        (reply("hi", &[], "length"), true),
        (without(reply("", &[("bash", "{}")], "tool_calls"), 1), true),
        (vec![api.whole(&[("bash", "{}")])], true),
        (reply(" ", &[], "stop"), false),
        (reply("", &[("bash", "{")], "length"), false),
        (reply("hi", &[], "refusal"), false),
        (without(reply("hi", &[], "stop"), 2), false),
        ([vec![error], reply("hi", &[], "stop")].concat(), false),
        (vec![api.whole(&[])], false),
    ] {
        let body = events.concat();
        for size in 1..=body.len() {
            let conversation = Conversation::new();
            let request = post(api.url(), opening(api), Some(&conversation));
            exchange(
                &layer,
                request,
                http::Response::new(framed(&body, size, false)),
            )
            .read();
            assert_eq!(conversation.stage() == Stage::Execute, is_valid, "{body}");
        }
    }
}

#[test]
fn a_task_that_came_as_a_list_stays_one() {
    let (api, text) = (Api::Messages, |text| json!({"type": "text", "text": text}));
    let task = json!([text("fix"), text("it")]);
    let with_context = json!([
        text("<system-reminder>x</system-reminder>"),
        text("fix"),
        text("it")
    ]);
    for content in [&task, &with_context] {
        let mut request = opening(api);
        request["messages"][0]["content"] = content.clone();
        let sent = api.send(&mimic_layer(), &request, None, "").json();
        assert_eq!(sent["messages"][0]["content"], task);
    }
}
