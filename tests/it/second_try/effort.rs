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
            json!({"reasoning": {"effort": "max"}, "reasoning_effort": "max"}),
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

fn sent_to(url: &str, effort: Effort, request: &Value) -> Value {
    let layer = MimicLayer::new(Policy::new(Preset::Native).with_effort(effort));
    exchange(&layer, post(url, request, None), ok("")).json()
}

#[test]
fn openrouter_gets_the_field_that_it_reads() {
    let mut request = later(Api::Chat);
    request["model"] = "deepseek/deepseek-v4-pro-0813".into();
    let sent = sent_to(
        "https://openrouter.ai/api/v1/chat/completions",
        Effort::Max,
        &request,
    );
    assert_eq!(
        (&sent["reasoning"], &sent["reasoning_effort"]),
        (&json!({"effort": "max"}), &Value::Null)
    );
}

#[test]
fn a_raised_effort_gets_room_as_far_as_the_window_has_it() {
    for api in ALL {
        for (effort, own, padding, expected) in [
            (Effort::Max, 32_000, 0, 131_072..=131_072),
            (Effort::Max, 256_000, 0, 256_000..=256_000),
            (Effort::High, 32_000, 0, 32_000..=32_000),
            (Effort::Max, 32_000, 1_900_000, 40_000..=50_000),
            (Effort::Max, 32_000, 2_100_000, 32_000..=32_000),
        ] {
            let mut request = later(api);
            request[api.limit_key()] = own.into();
            request["user"] = "x".repeat(padding).into();
            let limit = sent_to(api.url(), effort, &request)[api.limit_key()].as_u64();
            assert!(
                expected.contains(&limit.unwrap()),
                "{api:?} {effort} {limit:?}"
            );
        }
    }
    let mut request = later(Api::Chat);
    request["max_tokens"] = 32_000.into();
    let self_hosted = sent_to("http://gpu/v1/chat/completions", Effort::Max, &request);
    assert_eq!(self_hosted["max_tokens"], 32_000);
}
