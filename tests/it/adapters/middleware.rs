//! A reqwest-middleware chain with the layer in the middle.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use dsh_mimic::{
    Action, Conversation, Decision, Provider, Reason, Stage, adapters::MimicMiddleware,
};
use dsh_mimic_mock::{Dialect, Fault, MockProvider, MockReply};
use http::Extensions;
use reqwest_middleware::{ClientBuilder, Error, Middleware, Next, RequestBuilder};

use crate::support::*;

/// Notes, for each request, whether it holds the caller's prompt, and the action decided so far.
#[derive(Clone, Default)]
struct Spy(Arc<Mutex<Vec<Seen>>>);

type Seen = (bool, Option<Action>);

#[async_trait::async_trait]
impl Middleware for Spy {
    async fn handle(
        &self,
        request: reqwest::Request,
        extensions: &mut Extensions,
        next: Next<'_>,
    ) -> Result<reqwest::Response, Error> {
        let body = request.body().and_then(reqwest::Body::as_bytes);
        let has_prompt = String::from_utf8_lossy(body.unwrap_or_default()).contains("Never push.");
        let action = extensions.get().map(Decision::action);
        self.0.lock().unwrap().push((has_prompt, action));
        next.run(request, extensions).await
    }
}

struct RetryOnce;

#[async_trait::async_trait]
impl Middleware for RetryOnce {
    async fn handle(
        &self,
        request: reqwest::Request,
        extensions: &mut Extensions,
        next: Next<'_>,
    ) -> Result<reqwest::Response, Error> {
        let copy = request.try_clone().unwrap();
        let response = next.clone().run(copy, extensions).await?;
        if response.status().is_success() {
            return Ok(response);
        }
        next.run(request, extensions).await
    }
}

fn chain() -> ClientBuilder {
    ClientBuilder::new(reqwest::Client::new())
}

fn mimic() -> MimicMiddleware {
    MimicMiddleware::new(mimic_layer())
}

fn first_post(chain: ClientBuilder, mock: &MockProvider) -> RequestBuilder {
    let url = format!("{}/chat/completions", mock.url());
    chain.build().post(url).body(first_request().to_string())
}

async fn answering() -> MockProvider {
    let mock = MockProvider::builder().with_responder(|_| MockReply::text("Done."));
    mock.start().await.unwrap()
}

#[tokio::test]
async fn middleware_after_it_runs_and_sees_what_the_provider_gets() {
    let (mock, conversation) = (answering().await, Conversation::new());
    let (before, after) = (Spy::default(), Spy::default());
    let chain = chain().with(before.clone()).with(mimic());
    let request = first_post(chain.with(after.clone()), &mock).with_extension(conversation.clone());

    let response = request.send().await.unwrap();
    assert_eq!(response.url().path(), "/chat/completions");
    let action = response.extensions().get().map(Decision::action);
    assert_eq!(action, Some(Action::Bootstrap));
    assert!(response.text().await.unwrap().contains("Done."));
    assert_eq!(conversation.stage(), Stage::Execute);
    assert_eq!(*before.0.lock().unwrap(), [(true, None)]);
    assert_eq!(*after.0.lock().unwrap(), [(false, action)]);
    let sent = mock.requests()[0].tool_names();
    assert_eq!(sent, ["bash", "str_replace_editor"]);
}

#[tokio::test]
async fn a_retry_on_either_side_sends_request_1_again() {
    let outside = chain().with(RetryOnce).with(mimic());
    let inside = chain().with(mimic()).with(RetryOnce);
    for chain in [outside, inside] {
        let script = [MockReply::error(503, "busy"), MockReply::text("Done.")];
        let mock = MockProvider::start(script).await.unwrap();
        let conversation = Conversation::new();
        let request = first_post(chain, &mock).with_extension(conversation.clone());
        request.send().await.unwrap().text().await.unwrap();
        assert_eq!(mock.requests()[0].body(), mock.requests()[1].body());
        assert_eq!(conversation.stage(), Stage::Execute);
    }
}

#[tokio::test]
async fn a_request_without_a_conversation_is_followed_by_its_history() {
    let mock = answering().await;
    let response = first_post(chain().with(mimic()), &mock).send().await;
    let reason = response.unwrap().extensions().get().map(Decision::reason);
    assert_eq!(reason, Some(Reason::FirstRequest));
    assert_eq!(
        mock.requests()[0].tool_names(),
        ["bash", "str_replace_editor"]
    );
}

#[tokio::test]
async fn a_streamed_body_goes_around_the_layers_but_not_the_chain() {
    let (mock, after) = (answering().await, Spy::default());
    let request = first_post(chain().with(mimic()).with(after.clone()), &mock)
        .with_extension(Conversation::new())
        .body(reqwest::Body::wrap(first_request().to_string()));
    request.send().await.unwrap();
    assert_eq!(mock.requests()[0].json(), first_request());
    assert_eq!(*after.0.lock().unwrap(), [(false, None)]);
}

#[tokio::test]
async fn a_requests_own_provider_comes_first() {
    let mock = MockProvider::builder()
        .with_dialect(Dialect::OpenCodeGo)
        .with_script([MockReply::text("Done.")]);
    let mock = mock.start().await.unwrap();
    let request = first_post(
        chain().with(mimic().with_provider(Provider::DeepSeek)),
        &mock,
    )
    .with_extension(Conversation::from_id("c1"))
    .with_extension(Provider::OpenCodeGo);
    request.send().await.unwrap().error_for_status().unwrap();
    assert_eq!(mock.requests()[0].header("x-opencode-session"), Some("c1"));
}

#[tokio::test]
async fn each_second_try_goes_through_the_rest_of_the_chain() {
    for is_streamed in [true, false] {
        let (mock, after) = (super::answering_at_the_third_try().await, Spy::default());
        let chain = chain().with(MimicMiddleware::new(super::everyday()));
        let mut body = first_request();
        body["stream"] = is_streamed.into();
        let request = first_post(chain.with(after.clone()), &mock).body(body.to_string());
        let response = request.with_extension(Conversation::new()).send().await;
        let text = response.unwrap().text().await.unwrap();
        assert!(text.contains("Done.") && !text.contains("unseen"), "{text}");
        let has_prompt = Vec::from_iter(after.0.lock().unwrap().iter().map(|seen| seen.0));
        assert_eq!(has_prompt, [false, false, true]);
    }
}

fn streamed_post(mock: &MockProvider, mut body: serde_json::Value) -> RequestBuilder {
    body["stream"] = true.into();
    let chain = chain().with(MimicMiddleware::new(super::everyday()));
    first_post(chain, mock).body(body.to_string())
}

#[tokio::test]
async fn a_later_reply_and_a_redone_one_stream() {
    let never_ending = || MockReply::text("One two three").with_fault(2, Fault::Stall);
    for (request, script) in [
        (second_request(), vec![never_ending()]),
        (
            first_request(),
            vec![MockReply::text("unseen"), never_ending()],
        ),
    ] {
        let mock = MockProvider::start(script).await.unwrap();
        let first_word = async {
            let mut response = streamed_post(&mock, request).send().await.unwrap();
            let mut text = String::new();
            while !text.contains("One") {
                text += str::from_utf8(&response.chunk().await.unwrap().unwrap()).unwrap();
            }
            text
        };
        let text = tokio::time::timeout(Duration::from_secs(30), first_word).await;
        assert!(!text.unwrap().contains("unseen"));
    }
}

#[tokio::test]
async fn a_later_dead_stream_ends_in_the_formats_error() {
    let script = [MockReply::reasoning_only("We look.")];
    let mock = MockProvider::start(script).await.unwrap();
    let response = streamed_post(&mock, second_request()).send().await.unwrap();
    let text = response.text().await.unwrap();
    let last = text.trim_end().rsplit("data: ").next().unwrap();
    let error: serde_json::Value = serde_json::from_str(last).unwrap();
    assert_eq!(error["error"]["code"], "dead_reply");
    assert_eq!(mock.requests().len(), 1);
}
