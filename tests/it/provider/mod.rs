//! Repairs and endpoints.

mod names;
mod repairs;
mod reports;

use bytes::Bytes;
use dsh_mimic::{Conversation, MimicLayer, Policy, Preset, Provider, provider::Endpoint};

use crate::support::*;

const GO: &str = "https://opencode.ai/inference/go/openai/v1/chat/completions";

fn fit(request: http::Request<Bytes>) -> http::Request<Bytes> {
    let native = MimicLayer::new(Policy::new(Preset::Native));
    exchange(&native, request, ok("")).sent
}

#[test]
fn messages_are_fitted_and_fit_stays_put() {
    for (message, fitted) in [
        (
            r#""role":"developer","content":"x""#,
            r#""role":"system","content":"x""#,
        ),
        (
            r#""role":"assistant""#,
            r#""role":"assistant","content":"","reasoning_content":"""#,
        ),
        (
            r#""content":null, "role":"assistant","reasoning_content":null"#,
            r#""content":"", "role":"assistant","reasoning_content":"""#,
        ),
        (
            r#""role":"assistant","content":[{"type":"text","text":"a"},{"type":"text","text":"b"}],"reasoning":"r""#,
            r#""role":"assistant","content":"a\n\nb","reasoning_content":"r""#,
        ),
        (
            r#""reasoning":"r","role":"assistant","content":[],"reasoning_content":"kept""#,
            r#""role":"assistant","content":"","reasoning_content":"kept""#,
        ),
        (
            r#""role":"assistant","reasoning_content":null,"reasoning":"r""#,
            r#""role":"assistant","reasoning_content":"r","content":"""#,
        ),
        (
            r#""role":"assistant","content":[{"type":"refusal"},{"type":"text","text":"a"}]"#,
            r#""role":"assistant","content":"a","reasoning_content":"""#,
        ),
        (
            r#""role":"assistant","reasoning":null"#,
            r#""role":"assistant","content":"","reasoning_content":"""#,
        ),
    ] {
        let body =
            |message| format!(r#"{{"model":"{MODEL}","top_p":0.950,"messages":[{{{message}}}]}}"#);
        for url in [CHAT, GO] {
            assert_eq!(fit(post(url, body(message), None)).body(), &body(fitted));
            let request = post(url, body(fitted), None);
            let original = request.body().clone();
            assert_eq!(fit(request).body().as_ptr(), original.as_ptr());
        }
        for url in [
            "https://openrouter.ai/api/v1/chat/completions",
            "http://gateway/chat/completions",
        ] {
            assert_eq!(fit(post(url, body(message), None)).body(), &body(message));
        }
    }
}

#[test]
fn only_deepseeks_models_get_its_quirks() {
    for (url, model, is_fitted) in [
        (CHAT, "claude-opus-4", true),
        (GO, "DeepSeek-V4-Flash", true),
        (GO, "kimi-k2", false),
    ] {
        let body = format!(
            r#"{{"model":"{model}","max_completion_tokens":5,"messages":[{{"role":"developer","content":"x"}},{{"role":"assistant","reasoning":"r"}}]}}"#
        );
        let sent = fit(post(url, body.clone(), None));
        assert_eq!(sent.body() != &body, is_fitted, "{model}");
        assert_eq!(sent.headers().contains_key("x-opencode-session"), url == GO);
    }
}

#[test]
fn settings_are_fitted() {
    let off = r#""thinking":{"type":"disabled"}"#;
    for (settings, fitted) in [
        (
            format!(r#""max_completion_tokens":5,{off}"#),
            format!(r#""max_tokens":5,{off}"#),
        ),
        (
            format!(r#""max_completion_tokens":5,"max_tokens":4,{off}"#),
            format!(r#""max_tokens":4,{off}"#),
        ),
        (
            r#""reasoning_effort":"none""#.into(),
            r#""reasoning_effort":"none""#.into(),
        ),
    ] {
        let body = |settings| {
            format!(
                r#"{{{settings},"model":"m","messages":[{{"role":"assistant","content":"a"}}]}}"#
            )
        };
        assert_eq!(fit(post(CHAT, body(settings), None)).body(), &body(fitted));
    }
}

#[test]
fn opencode_go_gets_one_session_a_conversation() {
    let session = |request| fit(request).headers()["x-opencode-session"].clone();
    let conversation = Conversation::new();
    assert_eq!(
        session(post(GO, first_request(), Some(&conversation))),
        conversation.id()
    );

    let odd = Conversation::from_id("a\r\nb: c");
    assert_eq!(session(post(GO, first_request(), Some(&odd))).len(), 36);

    let mut own = post(GO, first_request(), Some(&conversation));
    own.headers_mut()
        .insert("x-opencode-session", "mine".parse().unwrap());
    assert_eq!(session(own), "mine");

    let user_agent = &fit(post(GO, "", None)).headers()["user-agent"].clone();
    assert!(user_agent.to_str().unwrap().starts_with("dsh-mimic/"));
    assert!(
        fit(post(CHAT, first_request(), Some(&conversation)))
            .headers()
            .is_empty()
    );
}

#[test]
fn a_hosts_own_session_becomes_opencode_gos() {
    for header in ["x-claude-code-session-id", "x-session-id", "session-id"] {
        let mut request = post(GO, first_request(), None);
        request.headers_mut().insert(header, "s1".parse().unwrap());
        assert_eq!(fit(request).headers()["x-opencode-session"], "s1");
    }
}

#[test]
fn with_no_handle_the_session_comes_from_the_task() {
    let layer = mimic_layer();
    let session = |mut body: serde_json::Value, task: &str| {
        body["messages"][1]["content"] =
            format!("<system-reminder>x</system-reminder>\n{task}").into();
        let sent = exchange(&layer, post(GO, body, None), ok("")).sent;
        sent.headers()["x-opencode-session"].clone()
    };
    assert_eq!(
        session(first_request(), "a"),
        session(second_request(), "a")
    );
    assert_ne!(session(first_request(), "a"), session(first_request(), "b"));
}

#[test]
fn endpoints_build_requests_and_hide_keys() {
    let endpoint = Endpoint::of(Provider::OpenCodeGo)
        .unwrap()
        .with_key(" sk-secret\r\n")
        .unwrap();
    let request = endpoint.post("/chat/completions").body(()).unwrap();
    assert_eq!(request.uri(), GO);
    assert_eq!(request.headers()["authorization"], "Bearer sk-secret");
    assert!(!format!("{endpoint:?}{request:?}").contains("sk-secret"));

    let gateway = Endpoint::at("http://gateway/v1/?token=sk-secret").unwrap();
    assert_eq!(
        gateway.post("models").uri_ref().unwrap(),
        "http://gateway/v1/models?token=sk-secret"
    );
    assert!(!format!("{gateway:?}").contains("sk-secret"));

    for error in [
        Endpoint::at("localhost:8080").unwrap_err(),
        Endpoint::at("https://me:sk-secret@gateway").unwrap_err(),
        Endpoint::at("http://:8080").unwrap_err(),
        Endpoint::of(Provider::Custom).unwrap_err(),
    ] {
        assert!(error.to_string().contains("base URL") && !error.to_string().contains("sk-secret"));
    }
    assert!(gateway.with_key("sk-a\nb").is_err());
}

#[test]
fn a_mistyped_port_is_refused() {
    for host in ["127.0.0.1", "[::1]", "gateway"] {
        let at = |port| Endpoint::at(&format!("http://{host}{port}/v1"));
        for port in ["", ":", ":65535"] {
            at(port).unwrap();
        }
        for port in [":65536", ":80a0", ":-1"] {
            assert!(at(port).unwrap_err().to_string().contains("port"));
        }
    }
}

#[test]
fn a_missing_key_names_its_variable() {
    let result = Endpoint::of(Provider::OpenRouter)
        .unwrap()
        .with_key_from_env();
    match std::env::var("OPENROUTER_API_KEY") {
        Ok(key) if !key.trim().is_empty() => assert!(result.is_ok()),
        _ => assert!(
            result
                .unwrap_err()
                .to_string()
                .contains("OPENROUTER_API_KEY")
        ),
    }
}
