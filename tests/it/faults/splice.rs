//! The splice against a plain `Value` implementation of the same rules.

use dsh_mimic::{MimicLayer, Policy, Preset};
use proptest::{
    collection::vec,
    prelude::*,
    sample::{select, subsequence},
};
use serde_json::{Value, json};

use crate::{api::*, support::*};

/// Members whose bytes a `Value` round trip would change.
const SETTINGS: [&str; 6] = [
    r#""top_p": 0.950"#,
    r#""s\u0065ed":1E2"#,
    r#""metadata":{"z":[ ],"a":"\/\u00e9","messages":[{"role":"system"}]}"#,
    r#""prompt_cache_key":"k""#,
    r#""stream":true"#,
    r#""max_tokens":7"#,
];

fn message() -> impl Strategy<Value = Value> {
    let text = || {
        vec(
            select(&["a", " ", "\"", "\\", "\n", "}],", "路😀", "\u{1}"][..]),
            0..12,
        )
        .prop_map(|pieces| format!("x{}", pieces.concat()))
    };
    let part = prop_oneof![4 => text().prop_map(|text| json!({"type": "text", "text": text})), 1 => Just(json!({"type": "image"}))];
    let content = prop_oneof![
        text().prop_map(Value::from),
        vec(part, 1..4).prop_map(Value::from)
    ];
    let role = select(&["system", "developer", "user", "user", "user", "assistant"][..]);
    (role, content)
        .prop_map(|(role, content)| json!({"role": role, "content": content, "name": "n"}))
}

fn text_of(content: &Value) -> String {
    let parts = content
        .as_array()
        .into_iter()
        .flatten()
        .map(|part| &part["text"]);
    parts
        .chain([content])
        .filter_map(Value::as_str)
        .collect::<Vec<_>>()
        .join("\n\n")
}

fn is_system(message: &Value) -> bool {
    message["role"] == "system" || message["role"] == "developer"
}

fn plainly_rewritten(api: Api, preset: Preset, mut request: Value) -> Value {
    let mut messages = api.items(&mut request).clone();
    if messages
        .iter()
        .any(|message| message["role"] == "assistant")
    {
        let leading = messages.drain(..messages.iter().take_while(|m| is_system(m)).count());
        let contents = request
            .get("system")
            .or(request.get("instructions"))
            .cloned()
            .into_iter()
            .chain(leading.map(|m| m["content"].clone()));
        let prompt = contents
            .map(|content| text_of(&content))
            .collect::<Vec<_>>()
            .join("\n\n");
        match preset {
            _ if prompt.trim().is_empty() => {}
            Preset::AnchorRestore => return request,
            Preset::Anchor => messages.insert(0, json!({"role": "user", "content": prompt})),
            _ => {}
        }
    } else {
        messages.retain(|message| !is_system(message));
        // With nothing left to send, there is no request 1.
        if messages.is_empty() && api != Api::Chat {
            return request;
        }
        for content in messages.iter_mut().map(|message| &mut message["content"]) {
            if api != Api::Messages
                && content
                    .as_array()
                    .is_some_and(|parts| parts.iter().all(|part| part["text"].is_string()))
            {
                *content = text_of(content).into();
            }
        }
        let pair: Vec<Value> = serde_json::from_str(PAIR).unwrap();
        let tools = pair.into_iter().map(|tool| match (api, &tool["function"]) {
            (Api::Chat, _) => tool,
            (Api::Messages, f) => json!({"name": f["name"], "description": f["description"], "input_schema": f["parameters"]}),
            (Api::Responses, f) => {
                let mut flat = f.clone();
                flat["type"] = "function".into();
                flat
            }
        });
        request["tools"] = tools.collect();
        request.as_object_mut().unwrap().remove("prompt_cache_key");
    }
    match api {
        Api::Chat => messages.insert(0, json!({"role": "system", "content": PERSONA})),
        Api::Messages => request["system"] = PERSONA.into(),
        Api::Responses => request["instructions"] = PERSONA.into(),
    }
    request[api.items_key()] = messages.into();
    request
}

proptest! {
    #![proptest_config(seeded(1_500))]

    #[test]
    fn the_splice_agrees_and_other_bytes_are_the_callers(
        api in select(&ALL[..]),
        preset in select(&[Preset::Mimic, Preset::Anchor, Preset::AnchorRestore][..]),
        mut messages in vec(message(), 1..7),
        system in prop::option::of(message()),
        settings in subsequence(&SETTINGS[..], 0..=SETTINGS.len()),
        order in Just((0..10).collect::<Vec<u8>>()).prop_shuffle(),
        gap in select(&["", " ", "\r\n\t"][..]),
    ) {
        for message in &mut messages {
            message["content"] = api.content(message["content"].take());
        }
        let comma = format!("{gap},{gap}");
        let written = |value: &Value| format!("{value:#}").replace('\n', gap);
        let list = |messages: &[Value]| messages.iter().map(written).collect::<Vec<_>>().join(&comma);
        let tools = format!("\"tools\":{gap}{}", written(&api.tools(&[("bash", "command")]).into()));
        let mut members = vec![format!("\"model\":\"{MODEL}\""), format!("\"{}\":[{gap}{}{gap}]", api.items_key(), list(&messages)), tools.clone()];
        members.extend(system.and_then(|message| match api {
            Api::Chat => None,
            Api::Messages => Some(format!("\"system\":{}", message["content"])),
            Api::Responses => Some(format!("\"instructions\":{}", json!(text_of(&message["content"])))),
        }));
        members.extend(settings.iter().map(ToString::to_string));
        let mut members: Vec<_> = order.into_iter().zip(members).collect();
        members.sort();
        let members: Vec<_> = members.into_iter().map(|(_, member)| member).collect();
        let body = format!("{gap}{{{gap}{}{gap}}}{gap}", members.join(&comma));

        let layer = MimicLayer::new(Policy::new(preset));
        // A gateway gets no repairs.
        let url = api.url().replace("api.deepseek.com", "gateway");
        let exchange = exchange(&layer, post(&url, &body, None), ok(""));
        prop_assert_eq!(exchange.json(), plainly_rewritten(api, preset, body.parse().unwrap()));

        let sent = exchange.text();
        if messages.iter().any(|message| message["role"] == "assistant") {
            let rest: Vec<_> = messages.into_iter().skip_while(is_system).collect();
            let rewritten = ["system", "instructions", api.items_key()];
            let untouched = members.iter().filter(|member| !rewritten.iter().any(|key| member[1..].starts_with(key)));
            let places: Option<Vec<_>> = untouched.map(|member| sent.find(member)).collect();
            prop_assert!(places.is_some_and(|places| places.is_sorted()));
            let history = format!("{}{gap}]", list(&rest));
            prop_assert!(sent.contains(&history) && sent.starts_with(gap) && sent.ends_with(gap));
        } else if sent != body {
            for setting in settings.iter().filter(|setting| !setting.contains("prompt_cache_key")) {
                prop_assert!(sent.contains(&setting.split_once(':').unwrap().1.replace(' ', "")));
            }
        }
    }
}
