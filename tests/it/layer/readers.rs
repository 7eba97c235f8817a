//! Replies in forms that few servers send.

use dsh_mimic::{Conversation, Stage};
use serde_json::{Value, json};

use crate::{api::*, hosts::with_shell, support::*};

const RESPONSES: &str = "https://api.deepseek.com/responses";

fn stage_after(url: &str, request: Value, reply: &str) -> Stage {
    let conversation = Conversation::new();
    let request = post(url, request, Some(&conversation));
    exchange(&mimic_layer(), request, ok(reply)).read();
    conversation.stage()
}

fn by_history(api: Api, reply: &str) -> Exchange {
    let request = with_shell(api, "Bash", &["command"], &[]);
    api.send(&mimic_layer(), &request, None, reply)
}

#[test]
fn a_keep_alive_after_an_event_with_no_data_is_not_held() {
    for opening in ["event: ping\n\n", "data:\n\n", "event: ping\ndata: \n\n"] {
        for line_end in ["\n", "\r\n", "\r"] {
            let reply = format!("{opening}: keep-alive\n\n").replace('\n', line_end);
            let request = with_shell(Api::Chat, "Bash", &["command"], &[]);
            // The second frame would flush whatever the first had held.
            let body = framed(format!("{reply}: more\n"), reply.len(), false);
            let layer = mimic_layer();
            let mut exchange =
                exchange(&layer, post(CHAT, request, None), http::Response::new(body));
            assert_eq!(exchange.next_frame().unwrap().unwrap(), reply);
        }
    }
}

#[test]
fn an_empty_delta_does_not_hide_the_message() {
    let choice = json!({"delta": {}, "message": {"content": "Done."}, "finish_reason": "stop"});
    let reply = json!({"choices": [choice]}).to_string();
    assert_eq!(stage_after(CHAT, first_request(), &reply), Stage::Execute);
}

#[test]
fn a_response_that_only_its_last_event_holds_is_read() {
    let shell =
        json!({"type": "function", "name": "bash", "parameters": schema(&["command"], &[])});
    let request = json!({"model": MODEL, "input": "fix it", "tools": [shell]});
    let message = json!({"type": "message", "content": [{"type": "output_text", "text": "Done."}]});
    for (output, stage) in [
        (json!([message]), Stage::Execute),
        (json!([]), Stage::Bootstrap),
    ] {
        let reply = event(json!({"type": "response.completed", "response": {"output": output}}));
        assert_eq!(stage_after(RESPONSES, request.clone(), &reply), stage);
    }
}

#[test]
fn a_translated_call_that_had_no_arguments_gets_them() {
    let mut replies = Vec::new();
    for function in [
        json!({"name": "bash"}),
        json!({"name": "bash", "arguments": null}),
    ] {
        let message = json!({"tool_calls": [{"index": 0, "id": "a", "function": function}]});
        let whole = json!({"choices": [{"message": message, "finish_reason": "tool_calls"}]});
        replies.push((Api::Chat, whole.to_string()));
        replies.push((
            Api::Chat,
            chunk(message, None) + &chunk(json!({}), Some("tool_calls")),
        ));
    }
    let block = json!({"type": "tool_use", "id": "a", "name": "bash"});
    let whole = json!({"content": [block], "stop_reason": "tool_use"});
    replies.push((Api::Messages, whole.to_string()));
    for (api, reply) in replies {
        let [_, name, arguments] = &parse_reply(&by_history(api, &reply).read()).calls[0];
        let arguments: Value = arguments.parse().unwrap();
        assert_eq!(name, "Bash");
        assert!(
            arguments["command"]
                .as_str()
                .unwrap()
                .contains("Nothing was run")
        );
    }
}
