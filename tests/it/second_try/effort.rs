//! The policy's effort holds for every request of a conversation.

use dsh_mimic::Effort;

use super::*;

fn sent(api: Api, preset: Preset, request: &Value) -> (Value, Option<String>) {
    let layer = MimicLayer::new(Policy::new(preset).with_effort(Effort::Max));
    let sent = api.send(&layer, request, None, "");
    (sent.json(), sent.decision().effort().map(String::from))
}

#[test]
fn it_replaces_whatever_the_caller_asked_for() {
    let (off, on) = (json!({"type": "disabled"}), json!({"type": "enabled"}));
    for (api, asked, expected) in [
        (Api::Chat, json!({}), json!({"reasoning_effort": "max"})),
        (
            Api::Chat,
            json!({"thinking": off, "reasoning_effort": "none"}),
            json!({"thinking": on, "reasoning_effort": "max"}),
        ),
        (
            Api::Chat,
            json!({"reasoning": {"enabled": false}}),
            json!({"reasoning": {"effort": "max"}, "reasoning_effort": null}),
        ),
        (
            Api::Messages,
            json!({"thinking": off, "output_config": {}}),
            json!({"thinking": on, "output_config": {"effort": "max"}}),
        ),
        (
            Api::Messages,
            json!({"output_config": {"effort": "low"}}),
            json!({"output_config": {"effort": "max"}}),
        ),
        (
            Api::Responses,
            json!({"reasoning": null}),
            json!({"reasoning": {"effort": "max"}}),
        ),
        (
            Api::Responses,
            json!({"reasoning": {"summary": "auto"}}),
            json!({"reasoning": {"summary": "auto", "effort": "max"}}),
        ),
    ] {
        for preset in [
            Preset::Mimic,
            Preset::Anchor,
            Preset::Minimal,
            Preset::Native,
        ] {
            for mut request in [first(api), later(api)] {
                request
                    .as_object_mut()
                    .unwrap()
                    .extend(asked.as_object().unwrap().clone());
                let (sent, effort) = sent(api, preset, &request);
                assert_eq!(effort.as_deref(), Some("max"));
                for (key, value) in expected.as_object().unwrap() {
                    assert_eq!(sent[key], *value, "{api:?} {preset}");
                }
            }
        }
    }
}

#[test]
fn a_side_request_and_another_model_keep_their_own() {
    for api in ALL {
        for (key, value) in [("tools", json!([])), ("model", json!("deepseek-flash"))] {
            let mut request = first(api);
            request[key] = value;
            assert_eq!(sent(api, Preset::Anchor, &request), (request, None));
        }
    }
}
