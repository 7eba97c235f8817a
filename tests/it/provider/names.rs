//! Tools whose names DeepSeek refuses.

use dsh_mimic::{MimicLayer, Policy, Preset};
use serde_json::{Value, json};

use crate::{api::*, hosts::deliver, support::*};

const DOTTED: &str = "wiki.pages/读";

fn after_a_call(api: Api, names: &[&str]) -> Value {
    let mut tools = api.tools(&[("bash", "command")]);
    tools.extend(
        names
            .iter()
            .map(|name| api.tool(name, "", schema(&[], &[]))),
    );
    let mut request = api.request("Rules.", DOTTED.into(), tools);
    api.add_call(&mut request, names[0], json!({"tool": DOTTED}));
    request
}

fn sent(api: Api, preset: Preset, request: &Value) -> Value {
    let layer = MimicLayer::new(Policy::new(preset));
    api.send(&layer, request, None, "").json()
}

fn alias(api: Api, names: &[&str]) -> String {
    let sent = sent(api, Preset::Native, &after_a_call(api, names));
    api.tool_names(&sent)[1].into()
}

#[test]
fn the_tools_and_the_history_get_one_accepted_name_and_nothing_else_changes() {
    for api in ALL {
        for name in [DOTTED, "", &"a".repeat(129)] {
            let alias = alias(api, &[name]);
            let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
            assert!((1..=128).contains(&alias.len()) && alias.bytes().all(is_plain));
            for preset in [Preset::Native, Preset::AnchorRestore] {
                let sent = sent(api, preset, &after_a_call(api, &[name]));
                assert_eq!(sent, after_a_call(api, &[&alias]));
            }
        }
    }
}

#[test]
fn an_alias_stays_when_tools_are_added_and_is_never_another_tools_name() {
    let api = Api::Chat;
    let usual = alias(api, &["fs.read"]);
    assert_eq!(alias(api, &["fs.read", "fs_read", "fs/read"]), usual);
    assert_ne!(alias(api, &["fs/read", "fs.read"]), usual);
    assert_ne!(alias(api, &["fs.read", &usual]), usual);
}

#[test]
fn the_caller_gets_its_own_name_back_in_any_frames_even_of_a_cut_call() {
    for api in ALL {
        let (request, alias) = (after_a_call(api, &[DOTTED]), alias(api, &[DOTTED]));
        let replies = |name| {
            let calls = [(name, r#"{"a":"b"}"#)];
            let cut = api.calling(&calls);
            let cut = cut
                .split_inclusive("\n\n")
                .take_while(|event| !event.contains("b\\\""));
            [api.calling(&calls), api.whole(&calls), cut.collect()]
        };
        for (reply, expected) in replies(&*alias).iter().zip(replies(DOTTED)) {
            for size in [1, 2, 7, 50, usize::MAX] {
                let delivered = String::from_utf8(deliver(api, &request, reply, size)).unwrap();
                assert_eq!(delivered, expected);
            }
        }
    }
}

#[test]
fn a_forced_tool_and_a_namespace_are_renamed_too() {
    let body = |name: &str| {
        let tool = json!({"type": "function", "name": name});
        json!({"model": MODEL, "tool_choice": tool, "reasoning": {"effort": "none"},
            "tools": [{"type": "namespace", "name": name, "tools": [tool]}],
            "input": [{"type": "function_call", "call_id": "a", "name": name, "namespace": name}]})
    };
    let alias = alias(Api::Chat, &[DOTTED]);
    assert_eq!(
        sent(Api::Responses, Preset::Mimic, &body(DOTTED)),
        body(&alias)
    );
}

#[test]
fn other_providers_get_the_tools_own_names() {
    let request = after_a_call(Api::Chat, &[DOTTED]);
    let layer = MimicLayer::new(Policy::new(Preset::Native));
    let elsewhere = post("http://localhost/chat/completions", &request, None);
    assert_eq!(exchange(&layer, elsewhere, ok("")).json(), request);
}

#[test]
fn an_alias_in_text_or_arguments_stays() {
    for api in ALL {
        let (request, alias) = (after_a_call(api, &[DOTTED]), alias(api, &[DOTTED]));
        let arguments = json!({"name": alias}).to_string();
        let text = chunk(json!({"content": alias}), None);
        for reply in [
            |api: Api, calls: &[(&str, &str)]| api.calling(calls),
            |api: Api, calls: &[(&str, &str)]| api.whole(calls),
        ] {
            let delivered = deliver(api, &request, &reply(api, &[(&alias, &arguments)]), 9);
            assert_eq!(
                str::from_utf8(&delivered).unwrap(),
                reply(api, &[(DOTTED, &arguments)])
            );
        }
        assert_eq!(deliver(api, &request, &text, 9), text.as_bytes());
    }
}
