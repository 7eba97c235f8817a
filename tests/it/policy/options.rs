//! Each option, overridden alone.

use super::*;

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
    for api in ALL {
        let under = |surface| {
            first_under(
                api,
                mimic_policy()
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

        let own = |name| {
            ToolDefinition::from_schema_text(name, "Mine.", r#"{"z":1.10,"a":2,"type":"object"}"#)
                .unwrap()
        };
        let custom = under(Surface::Custom(vec![own("read")]));
        assert!(
            custom
                .text()
                .contains(r#"{"z":1.10,"a":2,"type":"object"}"#)
        );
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
    for api in ALL {
        let under = |prompt| {
            api.split(&first_under(api, mimic_policy().with_first_prompt(prompt)).json())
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
        for (api, is_call) in ALL.into_iter().flat_map(|api| [(api, true), (api, false)]) {
            let layer = MimicLayer::new(mimic_policy().with_promote_on(rule));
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
                api.items(&mut request).extend(turn);
            }
            for conversation in [Some(conversation_in("bootstrap")), None] {
                let exchange = api.send(&layer, &request, conversation.as_ref(), "");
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
    let capped = |preset, cap| MimicLayer::new(Policy::new(preset).with_output_cap(cap));
    for api in ALL {
        let limits =
            |layer| three_requests(api, &layer).map(|(_, sent)| sent[api.limit_key()].clone());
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
            .ends_with(r#"}}],"max_tokens":1024}"#)
    );
}

#[test]
fn subagents_bootstrap_on_their_own_handle_or_are_exempt() {
    let layer = mimic_layer();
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
    let policy = mimic_policy()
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
    let tool = json!({"name": "read", "description": "", "parameters": r#"{"z":1,"a":2,"type":"object"}"#});
    let policy = load(json!(load(json!({"surface": [tool]})).unwrap())).unwrap();
    assert!(
        first_under(Api::Chat, policy)
            .text()
            .contains(r#"{"z":1,"a":2,"type":"object"}"#)
    );
}
