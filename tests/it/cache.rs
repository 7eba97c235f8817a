//! What the presets do to the provider's prefix cache, and what the client makes of a full context.

use dsh_mimic::{Conversation, MimicLayer, Policy, Preset};
use dsh_mimic_mock::{MockProvider, MockReply, RecordedRequest};
use http_body_util::{BodyExt, Full};
use hyper_util::{client::legacy::Client, rt::TokioExecutor};
use serde_json::json;
use tower::{Layer, ServiceExt};

use crate::{api::*, support::*};

/// Five requests of a tool loop, as a caching provider saw them.
async fn tool_loop(api: Api, preset: Preset) -> Vec<RecordedRequest> {
    let reply = MockReply::tool_call("bash", r#"{"command":"ls"}"#).with_reasoning("hm");
    let builder = MockProvider::builder().with_prefix_cache();
    let mock = builder.with_script([reply.times(5)]).start().await.unwrap();
    // The layer sees DeepSeek's address, and the transport sends to the mock.
    let transport = Client::builder(TokioExecutor::new()).build_http();
    let transport = transport.map_request(|mut request: http::Request<bytes::Bytes>| {
        let url = format!("{}{}", mock.url(), request.uri().path());
        *request.uri_mut() = url.parse().unwrap();
        request.map(Full::new)
    });
    let service = MimicLayer::new(Policy::new(preset)).layer(transport);

    let tools = api.tools(&[("read", "path"), ("bash", "command")]);
    let mut request = api.request("Never push.", "fix it ".repeat(500).into(), tools);
    let conversation = Conversation::new();
    for _ in 0..5 {
        let sent = post(api.url(), &request, Some(&conversation));
        let response = service.clone().oneshot(sent).await.unwrap();
        response.into_body().collect().await.unwrap();
        api.add_call(&mut request, "bash", json!({"command": "ls"}));
    }
    mock.verify();
    mock.requests()
}

#[tokio::test]
async fn the_cache_misses_once_at_request_2_or_never() {
    for (preset, changes) in [
        (Preset::Mimic, true),
        (Preset::Anchor, true),
        (Preset::AnchorRestore, true),
        (Preset::Minimal, false),
        (Preset::Native, false),
    ] {
        for api in ALL {
            let requests = tool_loop(api, preset).await;
            let broke: Vec<_> = requests.iter().map(RecordedRequest::broke_cache).collect();
            assert_eq!(
                broke,
                [false, changes, false, false, false],
                "{preset:?} in {api:?}"
            );
            assert_eq!(requests[1].cached_tokens() == 0, changes);
            for pair in requests[1..].windows(2) {
                assert!(pair[1].cached_tokens() + 128 > pair[0].prompt_tokens());
            }
        }
    }
}

#[cfg(feature = "client")]
#[tokio::test]
async fn the_client_classes_the_context_limit() {
    use dsh_mimic::client::{ErrorKind, Message};

    use crate::client::{builder, options};

    let mock = MockProvider::builder().with_context_limit(5000);
    let mock = mock
        .with_script([MockReply::text("Fits.")])
        .start()
        .await
        .unwrap();
    let client = builder(&mock).build().unwrap();
    let ask = async |text: String| {
        let history = [Message::user(text)];
        client
            .send(&options(), &history, &Conversation::new())
            .await
    };
    let error = ask("word".repeat(5000)).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::ContextTooLong);
    assert_eq!(ask("word".into()).await.unwrap().text(), "Fits.");
}
