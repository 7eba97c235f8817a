//! Which requests change, and into what.

use std::sync::{Arc, Mutex};

use dsh_mimic::{
    Action, Conversation, MimicLayer, Policy, Preset, Provider, Reason, Stage, Withheld,
};
use serde::Deserialize;
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::support::*;

#[derive(Deserialize)]
struct Case {
    name: String,
    url: String,
    before: String,
    request: String,
    sent: Option<String>,
    after: Stage,
}

#[test]
fn every_request_case_holds() {
    let cases: Vec<Case> = serde_json::from_str(include_str!("../../cases/requests.json")).unwrap();
    for case in cases {
        let conversation = conversation_in(&case.before);
        let request = post(&case.url, &case.request, Some(&conversation));
        let exchange = exchange(&mimic_layer(), request, ok(""));
        let expected = case
            .sent
            .map_or(case.request, |sent| sent.replace("{PAIR}", PAIR));
        assert_eq!(exchange.text(), expected, "{}", case.name);
        assert_eq!(conversation.stage(), case.after, "{}", case.name);
    }
}

#[test]
fn request_1_is_pinned_byte_for_byte() {
    let body = format!(
        r#"{{"model":"deepseek-v4-pro","messages":[{{"role":"system","content":"Be careful."}},
        {{"role":"user","content":[{{"type":"text","text":"repair the project"}}]}}],"stream":true,
        "stream_options":{{"include_usage":true}},"max_tokens":384000,"tools":[{}],
        "thinking":{{"type":"enabled"}},"reasoning_effort":"max"}}"#,
        tool("bash", &["command"])
    );
    let exchange = send(&mimic_layer(), body, Some(&Conversation::new()));
    let digest: String = Sha256::digest(exchange.text())
        .iter()
        .map(|b| format!("{b:02x}"))
        .collect();
    assert_eq!(exchange.text().len(), 3626);
    assert_eq!(
        digest,
        "02cfe677e19d17c5a22c8f5be254d766f6b3cec38e40bb0a1389ca2ae89de0ca"
    );
}

#[test]
fn each_pass_has_its_reason_and_moves_no_stage() {
    let with = |key: &str, value| {
        let mut body = first_request();
        body[key] = value;
        body.to_string()
    };
    for (body, reason) in [
        (with("model", json!("deepseek-flash")), Reason::NotTargeted),
        (with("tools", json!([])), Reason::SideRequest),
        (with("tools", json!(null)), Reason::SideRequest),
        (with("tool_choice", json!("none")), Reason::SideRequest),
        (with("tools", json!([tool("read", &[])])), Reason::NoShell),
        (with("messages", json!([])), Reason::Unreadable),
        (with("messages", json!([{}])), Reason::Unreadable),
        (with("model", json!(7)), Reason::Unreadable),
        (
            with("x", json!(1)).replace("\"x\"", "\"model\""),
            Reason::Unreadable,
        ),
        (String::new(), Reason::Unreadable),
    ] {
        let conversation = Conversation::new();
        let mut exchange = send(&mimic_layer(), &body, Some(&conversation));
        exchange.read();
        assert_eq!(exchange.decision().reason(), reason, "{body}");
        assert_eq!(exchange.decision().action(), Action::Pass);
        assert_eq!(exchange.text(), body);
        assert!(exchange.sent.headers().is_empty());
        assert_eq!(conversation.stage(), Stage::Fresh);
    }
}

#[test]
fn a_native_conversation_no_post_and_the_native_preset_pass() {
    let layer = mimic_layer();
    assert_eq!(
        send(&layer, first_request(), Some(&Conversation::native()))
            .decision()
            .reason(),
        Reason::NativeConversation
    );

    let mut get = post(CHAT, first_request(), Some(&Conversation::new()));
    *get.method_mut() = http::Method::GET;
    assert_eq!(
        exchange(&layer, get, ok("")).decision().reason(),
        Reason::NotChat
    );

    let native = MimicLayer::new(Policy::new(Preset::Native));
    let exchange = send(&native, second_request(), Some(&conversation_in("execute")));
    assert_eq!(exchange.decision().reason(), Reason::Disabled);
    assert_eq!(exchange.json(), second_request());
}

#[test]
fn nulls_and_plain_text_output_are_no_side_request() {
    let mut body = first_request();
    body["tool_choice"] = json!(null);
    body["response_format"] = json!({"type": "text"});
    let exchange = send(&mimic_layer(), body, Some(&Conversation::new()));
    assert_eq!(exchange.decision().action(), Action::Bootstrap);
}

#[test]
fn any_catalog_bootstraps_with_no_tools_and_keeps_the_persona() {
    let layer = MimicLayer::new(mimic_policy().with_any_catalog(true));
    let conversation = Conversation::new();
    let [first, second] = [first_request(), second_request()].map(|mut body| {
        body.as_object_mut().unwrap().remove("tools");
        send(&layer, body, Some(&conversation))
    });
    assert!(first.text().contains(PAIR));
    assert_eq!(second.json()["messages"][0]["content"], PERSONA);
    assert!(second.json().get("tools").is_none());
}

#[test]
fn targets_are_globs_over_the_route_or_the_model() {
    let openrouter = "https://openrouter.ai/api/v1/chat/completions";
    for (target, url, model, is_target) in [
        ("*", openrouter, "a/b", true),
        ("DeepSeek-*", CHAT, "deepseek-flash", true),
        (
            "openrouter/deepseek/*",
            openrouter,
            "deepseek/deepseek-v4-pro",
            true,
        ),
        (
            "deepseek/deepseek-v4-pro",
            openrouter,
            "deepseek/deepseek-v4-pro",
            false,
        ),
        (
            "deepseek/*",
            "https://notdeepseek.com/chat/completions",
            MODEL,
            false,
        ),
    ] {
        let layer = MimicLayer::new(mimic_policy().with_targets([target]).unwrap());
        let mut body = first_request();
        body["model"] = model.into();
        let exchange = exchange(&layer, post(url, body, Some(&Conversation::new())), ok(""));
        assert_eq!(
            exchange.decision().action() == Action::Bootstrap,
            is_target,
            "{target}"
        );
    }
    let error = mimic_policy().with_targets(["a[b"]).unwrap_err();
    assert!(error.to_string().contains("a[b"));
}

#[test]
fn the_provider_extension_outranks_the_host() {
    let mut request = post(CHAT, first_request(), Some(&Conversation::new()));
    request.extensions_mut().insert(Provider::OpenRouter);
    let exchange = exchange(&mimic_layer(), request, ok(""));
    assert_eq!(
        exchange.decision().route(),
        Some("openrouter/deepseek-v4-pro")
    );
    assert_eq!(exchange.decision().reason(), Reason::NotTargeted);
}

#[test]
fn a_rewrite_corrects_the_length_and_asks_for_plain_bytes() {
    let mut request = post(CHAT, first_request(), Some(&Conversation::new()));
    request.headers_mut().insert("content-length", 1.into());
    request
        .headers_mut()
        .insert("accept-encoding", "gzip".parse().unwrap());
    let sent = exchange(&mimic_layer(), request, ok("")).sent;
    assert_eq!(
        sent.headers()["content-length"],
        sent.body().len().to_string()
    );
    assert_eq!(sent.headers()["accept-encoding"], "identity");
}

#[test]
fn a_later_request_keeps_its_layout_and_escaped_keys_are_read() {
    let body = serde_json::to_string_pretty(&second_request()).unwrap();
    let body = body
        .replace("\"messages\"", r#""m\u0065ssages""#)
        .replace('\n', "\r\n");
    let exchange = send(&mimic_layer(), &body, Some(&conversation_in("execute")));
    let persona = format!(r#"{{"role":"system","content":"{PERSONA}"}}"#);
    let (before, after) = exchange.text().split_once(&persona).unwrap();
    let replaced = body
        .strip_prefix(before)
        .unwrap()
        .strip_suffix(after)
        .unwrap();
    assert_eq!(
        serde_json::from_str::<serde_json::Value>(replaced).unwrap()["content"],
        "Never push."
    );
}

#[test]
fn decisions_report_what_was_withheld_and_logs_hold_no_prompt() {
    let (logs, _guard) = capture_logs();
    let seen = Arc::new(Mutex::new(Vec::new()));
    let observed = seen.clone();
    let layer = MimicLayer::new(mimic_policy().with_persona("Be terse."))
        .with_observer(move |d| observed.lock().unwrap().push(d.clone()));
    let conversation = Conversation::new();
    send(
        &layer,
        json!({"model": MODEL, "messages": "Never push."}),
        Some(&conversation),
    );
    send(&layer, first_request(), Some(&conversation));
    send(&layer, second_request(), Some(&Conversation::new()));

    let seen = seen.lock().unwrap();
    assert!(seen[0].detail().unwrap().contains("line 1 column"));
    assert!(
        seen[1]
            .withheld()
            .contains(&Withheld::SystemPrompt("Never push.".into()))
    );
    assert!(seen[1].withheld().contains(&Withheld::Tool("read".into())));
    assert_eq!(seen[1].conversation_id(), Some(conversation.id()));
    assert!(logs().contains("first-request"));
    assert!(
        logs()
            .lines()
            .any(|line| line.contains("WARN") && line.contains("already-under-way"))
    );
    let shown = format!("{}{seen:?}{layer:?}", logs());
    assert!(!shown.contains("Never push") && !shown.contains("Be terse"));
}

#[test]
fn the_default_targets_are_the_august_build_under_each_of_its_ids() {
    use dsh_mimic::Provider::{Custom, OpenRouter};
    for (provider, model, is_target) in [
        (OpenRouter, "deepseek/deepseek-v4-pro-0813", true),
        (OpenRouter, "deepseek/deepseek-v4-pro-0813:nitro", true),
        (OpenRouter, "deepseek/deepseek-v4-pro", false),
        (Custom, "deepseek-ai/DeepSeek-V4-Pro-0813", true),
        (Custom, "accounts/a/models/deepseek-v4-pro-0813", true),
        (Custom, "deepseek-v4-pro-ga-260813", true),
        (Custom, "deepseek-v4-pro:0813", true),
        (Custom, "deepseek-v4-flash", false),
        (Custom, "deepseek-ai/DeepSeek-V4-Flash-0813", false),
    ] {
        let mut body = first_request();
        body["model"] = model.into();
        let mut request = post(CHAT, body, None);
        request.extensions_mut().insert(provider);
        let exchange = exchange(&mimic_layer(), request, ok(""));
        assert_eq!(
            exchange.decision().action() == Action::Bootstrap,
            is_target,
            "{model}"
        );
    }
}
