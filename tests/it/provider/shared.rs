//! The provider layer goes by the bootstrap layer's reading of a body, and must not differ for it.

use dsh_mimic::{Policy, Preset};
use serde_json::{Value, json};
use tower::util::MapRequestLayer;

use super::*;
use crate::api::{ALL, Api};

/// What is sent when `between` stands between the two layers.
fn sent(api: Api, preset: Preset, body: &str, between: fn(Bytes) -> Bytes) -> Bytes {
    let mut sent = Bytes::new();
    let transport = service_fn(|request: http::Request<Bytes>| {
        sent = request.into_body();
        std::future::ready(Ok::<_, Infallible>(ok("")))
    });
    let between = MapRequestLayer::new(move |request: http::Request<Bytes>| request.map(between));
    let mimic = MimicLayer::new(Policy::new(preset)).stateless();
    let stack = (mimic, between, ProviderLayer::new()).layer(transport);
    stack
        .oneshot(post(api.url(), body, None))
        .now_or_never()
        .unwrap()
        .unwrap();
    sent
}

/// Later requests with each kind of opening, that need each kind of repair.
fn unfitted(api: Api) -> Vec<String> {
    let mut tools = api.tools(&[("bash", "command")]);
    tools.push(api.tool("untyped", "", json!({})));
    let message = |role, text| json!({"role": role, "content": text});
    let openings = [
        vec![],
        vec![message("user", "fix it")],
        vec![
            message("developer", "Rules HALF."),
            message("user", "fix it"),
        ],
        vec![message("developer", "One."), message("system", "Two.")],
    ];
    let mut bodies = Vec::new();
    for (opening, result) in openings.iter().flat_map(|it| [(it, "ok"), (it, "HALF")]) {
        let mut request = api.request("Rules.", "".into(), tools.clone());
        api.items(&mut request).clone_from(opening);
        request["max_completion_tokens"] = 9.into();
        api.add_call(&mut request, "bash", json!({}));
        let is_reasoning = |item: &Value| item["type"] == "reasoning";
        api.items(&mut request).retain(|item| !is_reasoning(item));
        let body = request
            .to_string()
            .replace("reasoning_content", "reasoning");
        let body = body.replace(r#""ok""#, &format!(r#""{result}""#));
        bodies.push(
            body.replace(r#""type":"thinking""#, r#""type":"text""#)
                .replace("HALF", r"\ud83d"),
        );
    }
    bodies
}

#[test]
fn one_reading_gives_the_bytes_that_two_give() {
    for api in ALL {
        for body in unfitted(api) {
            for preset in [
                Preset::Mimic,
                Preset::Anchor,
                Preset::AnchorRestore,
                Preset::Minimal,
                Preset::Native,
            ] {
                let read_again = sent(api, preset, &body, |body| body.to_vec().into());
                assert_eq!(
                    sent(api, preset, &body, |body| body),
                    read_again,
                    "{preset}"
                );
                assert_ne!(read_again, body);
            }
        }
    }
}

#[test]
fn a_body_that_was_changed_in_between_is_the_one_that_is_fitted() {
    let redact = |body: Bytes| {
        str::from_utf8(&body)
            .unwrap()
            .replace("fix it", "[gone]")
            .into()
    };
    let sent = sent(Api::Chat, Preset::Mimic, &unfitted(Api::Chat)[2], redact);
    let sent = str::from_utf8(&sent).unwrap();
    assert!(sent.contains("[gone]") && sent.contains("reasoning_content"));
}
