#[cfg(feature = "async-openai")]
mod errors;
#[cfg(feature = "async-openai")]
mod memory;
#[cfg(feature = "reqwest-middleware")]
mod middleware;
#[cfg(feature = "async-openai")]
mod openai;
#[cfg(feature = "async-openai")]
mod responses;

use dsh_mimic::{Action, Conversation, Decision, MimicLayer, Stage, adapters::Adapter};
use dsh_mimic_mock::{MockProvider, MockReply};

use crate::support::*;

#[tokio::test]
async fn reqwest_keeps_its_url_and_gets_the_decision() {
    let mock = MockProvider::start([MockReply::text("Done.")])
        .await
        .unwrap();
    let (http, conversation) = (reqwest::Client::new(), Conversation::new());
    let url = format!("{}/v1/chat/completions", mock.url());
    let request = http
        .post(&url)
        .body(first_request().to_string())
        .build()
        .unwrap();

    let response = Adapter::new(mimic_layer(), http)
        .execute(request, &conversation)
        .await
        .unwrap();
    assert_eq!(response.url().as_str(), url);
    assert_eq!(
        response.extensions().get::<Decision>().unwrap().action(),
        Action::Bootstrap
    );
    assert!(response.text().await.unwrap().contains("Done."));
    assert_eq!(conversation.stage(), Stage::Execute);
    assert_eq!(
        mock.requests()[0].tool_names(),
        ["bash", "str_replace_editor"]
    );
}

fn everyday() -> MimicLayer {
    MimicLayer::default()
}

/// Only its last reply may reach the caller.
async fn answering_at_the_third_try() -> MockProvider {
    let script = [
        MockReply::markup_in_text("unseen"),
        MockReply::tool_call("bash", r#"{"command":"rm unseen"}"#),
        MockReply::text("Done."),
    ];
    MockProvider::start(script).await.unwrap()
}

#[tokio::test]
async fn reqwest_gets_second_tries() {
    let (mock, http) = (answering_at_the_third_try().await, reqwest::Client::new());
    let request = http.post(format!("{}/chat/completions", mock.url()));
    let request = request.body(first_request().to_string()).build().unwrap();
    let adapter = Adapter::new(everyday(), http);
    let response = adapter.execute(request, &Conversation::new()).await;
    let text = response.unwrap().text().await.unwrap();
    assert!(text.contains("Done.") && !text.contains("unseen"), "{text}");
    mock.verify();
}

#[tokio::test]
async fn reqwest_keeps_the_timeout_of_a_request() {
    let stall = MockReply::text("x").with_fault(0, dsh_mimic_mock::Fault::Stall);
    let mock = MockProvider::start([stall]).await.unwrap();
    let http = reqwest::Client::new();
    let request = http.post(format!("{}/chat/completions", mock.url()));
    let request = request
        .body(first_request().to_string())
        .timeout(std::time::Duration::from_millis(50));
    let adapter = Adapter::new(mimic_layer(), http);
    let outcome = async {
        adapter
            .execute(request.build()?, &Conversation::new())
            .await?
            .text()
            .await
    };
    assert!(outcome.await.unwrap_err().is_timeout());
}

#[test]
fn a_key_in_the_clients_headers_is_not_shown() {
    let headers = [(
        http::header::AUTHORIZATION,
        "Bearer sk-secret".parse().unwrap(),
    )];
    let http = reqwest::Client::builder()
        .default_headers(headers.into_iter().collect())
        .build()
        .unwrap();
    assert!(!format!("{:?}", Adapter::new(mimic_layer(), http)).contains("sk-secret"));
}

/// The workspace can't depend on rig, so its snippet compiles as a file of another crate.
#[test]
fn the_manuals_ignored_snippets_are_files_that_compile() {
    let manual = include_str!("../../../docs/guide/3-your-rust-client.md");
    let fenced = manual.split("```rust,ignore\n").skip(1);
    let shown: Vec<_> = fenced.filter_map(|rest| rest.split("```").next()).collect();
    let compiled = [include_str!(
        "../../../integrations/rig/examples/deepseek.rs"
    )];
    assert_eq!(shown, compiled);
}

/// With narrower ranges than the adapter's, a newer compiler gets two versions of `rig-http`.
#[test]
fn the_manual_takes_the_same_versions_of_rig_as_the_adapter() {
    let manifest = include_str!("../../../integrations/rig/Cargo.toml");
    let manifest: toml::Table = manifest.parse().unwrap();
    let versions = &manifest["dependencies"]["rig-http"];
    let manual = include_str!("../../../docs/guide/3-your-rust-client.md");
    for name in ["rig-agent", "rig-core", "rig-reqwest"] {
        assert!(manual.contains(&format!("{name} = {versions}\n")), "{name}");
    }
}
