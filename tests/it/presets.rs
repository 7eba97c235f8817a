//! Each preset and each option, in both formats.

use dsh_mimic::{
    Action, Conversation, FirstPrompt, LaterPrompt, MimicLayer, Policy, Preset, PromoteOn, Reason,
    Stage, Surface, ToolDefinition, Withheld,
};
use serde_json::{Value, json};

use crate::{api::*, support::*};

const RULES: &str = "Never push.\n- read: Read a file\n- bash: Run a command\n- Note: be brief";
const OWN: [&str; 3] = ["read", "bash", "str_replace_editor"];
const MINIMAL: [&str; 2] = ["bash", "str_replace_editor"];

fn opening(api: Api) -> Value {
    api.request(
        RULES,
        "fix it".into(),
        api.tools(&[
            ("read", "path"),
            ("bash", "command"),
            ("str_replace_editor", "path"),
        ]),
    )
}

/// Three requests of a tool loop: what the caller wrote, and what went out.
fn three_requests(api: Api, layer: &MimicLayer) -> [(Value, Value); 3] {
    let (conversation, mut request) = (Conversation::new(), opening(api));
    [(); 3].map(|()| {
        let mut exchange = api.send(
            layer,
            &request,
            Some(&conversation),
            &api.calling(&[("bash", "{}")]),
        );
        exchange.read();
        let written = request.clone();
        api.add_call(&mut request, "bash", json!({"command": "ls"}));
        (written, exchange.json())
    })
}

#[test]
fn each_preset_sends_its_row_of_the_table_and_keeps_its_prefix() {
    for (preset, first_prompt, first_tools, later_prompt, replay, later_tools) in [
        (
            Preset::Mimic,
            PERSONA,
            &MINIMAL[..],
            PERSONA,
            None,
            &OWN[..],
        ),
        (
            Preset::Anchor,
            PERSONA,
            &MINIMAL,
            PERSONA,
            Some(RULES),
            &OWN,
        ),
        (Preset::AnchorRestore, PERSONA, &MINIMAL, RULES, None, &OWN),
        (Preset::Minimal, PERSONA, &MINIMAL, PERSONA, None, &MINIMAL),
        (Preset::Native, RULES, &OWN, RULES, None, &OWN),
    ] {
        for api in BOTH {
            let layer = MimicLayer::new(Policy::new(preset));
            let requests = three_requests(api, &layer);
            assert_eq!(
                requests,
                three_requests(api, &layer.stateless()),
                "{preset} {api:?}"
            );
            let [(written, first), later @ ..] = &requests;
            assert_eq!(
                api.split(first),
                (first_prompt.into(), api.split(written).1),
                "{preset} {api:?}"
            );
            assert_eq!(api.tool_names(first), first_tools);
            for (written, sent) in later {
                let replay = replay.map(|text| json!({"role": "user", "content": text}));
                let messages = replay.into_iter().chain(api.split(written).1).collect();
                assert_eq!(
                    api.split(sent),
                    (later_prompt.into(), messages),
                    "{preset} {api:?}"
                );
                assert_eq!(api.tool_names(sent), later_tools);
            }

            let [(_, second), (_, mut third)] = later.clone();
            third["messages"]
                .as_array_mut()
                .unwrap()
                .truncate(second["messages"].as_array().unwrap().len());
            assert_eq!(third, second, "{preset} {api:?}");
        }
    }
}

#[test]
fn request_1_in_messages_has_the_harness_layout() {
    let request = r#"{"tools":[{"name":"bash","input_schema":{"properties":{"command":{"type":"string"}}}}],
        "metadata":{"user_id":"u"},"system":"Rules.","output_config":{"effort":"max"},"thinking":{"type":"enabled"},
        "tool_choice":{"type":"auto"},"max_tokens":9,"stream":true,"model":"deepseek-v4-pro",
        "messages":[{"role":"user","content":"fix it"},{"role":"system","content":"More rules."}]}"#;
    let layer = MimicLayer::new(Policy::default().with_surface(Surface::ShellOnly)).stateless();
    let tool = include_str!("../../protocol/shell-only.json");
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
    let (api, layer) = (Api::Messages, MimicLayer::default().stateless());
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
    let layer = MimicLayer::default();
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

fn first_under(api: Api, policy: Policy) -> Exchange {
    api.send(
        &MimicLayer::new(policy),
        &opening(api),
        Some(&Conversation::new()),
        "",
    )
}

#[test]
fn surfaces() {
    for api in BOTH {
        let under = |surface| {
            first_under(
                api,
                Policy::default()
                    .with_surface(surface)
                    .with_persona("Be brief."),
            )
        };
        assert!(
            under(Surface::ShellOnly)
                .text()
                .contains("Network access depends")
        );

        let named = under(Surface::Named(vec!["bash".into(), "read".into()]));
        assert_eq!(
            named.json()["tools"],
            json!([opening(api)["tools"][1], opening(api)["tools"][0]])
        );
        assert_eq!(
            named.decision().withheld()[1..],
            [Withheld::Tool("str_replace_editor".into())]
        );

        let own =
            |name| ToolDefinition::from_schema_text(name, "Mine.", r#"{"z":1.10,"a":2}"#).unwrap();
        let custom = under(Surface::Custom(vec![own("read")]));
        assert!(custom.text().contains(r#"{"z":1.10,"a":2}"#));
        assert_eq!(api.split(&custom.json()).0, "Be brief.");

        for surface in [
            Surface::Named(vec!["grep".into()]),
            Surface::Custom(vec![own("grep")]),
        ] {
            let passed = under(surface);
            assert_eq!(
                (passed.decision().reason(), passed.decision().detail()),
                (Reason::MissingTool, Some("`grep`"))
            );
        }
    }
}

#[test]
fn the_prompt_of_request_1() {
    for api in BOTH {
        let under = |prompt| {
            api.split(&first_under(api, Policy::default().with_first_prompt(prompt)).json())
                .0
        };
        assert_eq!(under(FirstPrompt::Caller), RULES);
        assert_eq!(
            under(FirstPrompt::Trimmed),
            "Never push.\n- bash: Run a command\n- Note: be brief"
        );
    }
}

#[test]
fn replies_and_histories_promote_by_one_rule() {
    for (rule, on_call, on_message) in [
        (PromoteOn::ToolCall, true, false),
        (PromoteOn::Message, false, true),
        (PromoteOn::Either, true, true),
        (PromoteOn::Never, false, false),
    ] {
        for (api, is_call) in BOTH.into_iter().flat_map(|api| [(api, true), (api, false)]) {
            let layer = MimicLayer::new(Policy::default().with_promote_on(rule));
            let (conversation, mut request) = (Conversation::new(), opening(api));
            let reply = if is_call {
                api.calling(&[("bash", "{}")])
            } else {
                api.events("hi", &[], "stop").concat()
            };
            api.send(&layer, &request, Some(&conversation), &reply)
                .read();
            let is_promoted = if is_call { on_call } else { on_message };
            assert_eq!(
                conversation.stage() == Stage::Execute,
                is_promoted,
                "{rule} {api:?}"
            );

            if is_call {
                api.add_call(&mut request, "bash", json!({}));
            } else {
                let turn = [
                    json!({"role": "assistant", "content": "hi"}),
                    json!({"role": "user", "content": "go on"}),
                ];
                request["messages"].as_array_mut().unwrap().extend(turn);
            }
            for layer in [layer.clone(), layer.stateless()] {
                let exchange = api.send(&layer, &request, Some(&conversation_in("bootstrap")), "");
                assert_eq!(
                    exchange.decision().reason(),
                    if is_promoted {
                        Reason::Promoted
                    } else {
                        Reason::NotPromoted
                    }
                );
            }
        }
    }
}

#[test]
fn the_output_cap_is_for_request_1_and_never_raises() {
    let capped =
        |preset, cap| MimicLayer::new(Policy::new(preset).with_output_cap(cap)).stateless();
    for api in BOTH {
        let limits =
            |layer| three_requests(api, &layer).map(|(_, sent)| sent["max_tokens"].clone());
        assert_eq!(limits(capped(Preset::Mimic, 1024)), [1024, 4096, 4096]);
        assert_eq!(limits(capped(Preset::Minimal, 1024)), [1024, 4096, 4096]);
        assert_eq!(limits(capped(Preset::Mimic, 9000)), [4096; 3]);
    }
    let layer = capped(Preset::Mimic, 1024);
    assert!(
        send(&layer, first_request(), None)
            .text()
            .ends_with(r#"],"max_tokens":1024}"#)
    );
    let mut request = first_request();
    request["max_completion_tokens"] = 2000.into();
    assert!(
        send(&layer, request, None)
            .text()
            .ends_with(r#"}}],"max_completion_tokens":1024}"#)
    );
}

#[test]
fn subagents_bootstrap_on_their_own_handle_or_are_exempt() {
    let layer = MimicLayer::default();
    send(&layer, first_request(), Some(&Conversation::new())).read();
    assert_eq!(
        send(&layer, first_request(), Some(&Conversation::new()))
            .decision()
            .action(),
        Action::Bootstrap
    );
    assert_eq!(
        send(&layer, first_request(), Some(&Conversation::native())).json(),
        first_request()
    );
}

#[test]
fn an_override_outlives_a_change_of_preset_but_not_native() {
    let policy = Policy::default()
        .with_later_prompt(LaterPrompt::Restored)
        .with_promote_on(PromoteOn::Either);
    let saved: Policy = serde_json::from_value(json!(policy)).unwrap();
    let [_, (written, sent), _] = three_requests(
        Api::Chat,
        &MimicLayer::new(saved.clone().with_preset(Preset::Minimal)),
    );
    assert_eq!(sent, written);
    assert_eq!(
        first_under(Api::Chat, saved.with_preset(Preset::Native))
            .decision()
            .reason(),
        Reason::Disabled
    );
}

#[test]
fn settings_list_what_is_valid_and_keep_a_schema_as_written() {
    let load =
        |settings| serde_json::from_value::<Policy>(settings).map_err(|error| error.to_string());
    assert!(
        load(json!({"presets": "mimic"}))
            .unwrap_err()
            .contains("`preset`, `targets`")
    );
    assert!(
        load(json!({"promote_on": "soon"}))
            .unwrap_err()
            .contains("tool-call, message, either, never")
    );
    let tool = json!({"name": "read", "description": "", "parameters": r#"{"z":1,"a":2}"#});
    let policy = load(json!(load(json!({"surface": [tool]})).unwrap())).unwrap();
    assert!(
        first_under(Api::Chat, policy)
            .text()
            .contains(r#"{"z":1,"a":2}"#)
    );
}

#[cfg(feature = "reqwest")]
#[tokio::test]
async fn the_strict_mock_accepts_every_preset_in_both_formats() {
    use dsh_mimic_mock::{MockProvider, MockReply};

    let mock = MockProvider::builder()
        .with_responder(|_| MockReply::tool_call("bash", r#"{"command":"ls"}"#));
    let (mock, http) = (mock.start().await.unwrap(), reqwest::Client::new());
    for preset in [
        Preset::Mimic,
        Preset::Anchor,
        Preset::AnchorRestore,
        Preset::Minimal,
    ] {
        for (api, path) in BOTH.into_iter().zip(["chat/completions", "v1/messages"]) {
            let adapter = dsh_mimic::adapters::Adapter::new(
                MimicLayer::new(Policy::new(preset)),
                http.clone(),
            );
            let conversation = Conversation::new();
            let mut body = api.request(RULES, "fix it".into(), api.tools(&[("Bash", "command")]));
            for _ in 0..3 {
                let request = http
                    .post(format!("{}/{path}", mock.url()))
                    .body(body.to_string())
                    .build()
                    .unwrap();
                let response = adapter
                    .execute(request, &conversation)
                    .await
                    .unwrap()
                    .error_for_status()
                    .unwrap();
                let [_, name, arguments] = &hear(&response.bytes().await.unwrap()).calls[0];
                assert_eq!(
                    (name.as_str(), arguments.as_str()),
                    ("Bash", r#"{"command":"ls"}"#)
                );
                assert_eq!(
                    conversation.stage() == Stage::Execute,
                    preset != Preset::Minimal
                );
                api.add_call(&mut body, name, arguments.parse().unwrap());
            }
        }
    }
}
