//! Second tries and the preset `everyday`, in every format and with no runtime.

mod caller;
mod dead;
mod effort;
mod everyday;
mod failures;
mod first_change;
mod markup;
mod replies;

use std::{
    collections::VecDeque,
    io,
    sync::{Arc, Mutex},
};

use bytes::Bytes;
use caller::Received;
use dsh_mimic::{Conversation, Decision, MimicLayer, Policy, Preset};
use futures_util::{FutureExt, stream};
use http_body_util::{BodyExt, BodyStream, StreamBody, combinators::UnsyncBoxBody};
use replies::Said;
use serde_json::{Value, json};
use tower::{Layer, ServiceExt, service_fn};

use crate::{api::*, support::*};

const RULES: &str = "Never push.";

/// Answers each request with the next of its responses.
#[derive(Clone)]
struct Upstream {
    responses: Arc<Mutex<VecDeque<io::Result<http::Response<TestBody>>>>>,
    requests: Arc<Mutex<Vec<http::Request<Bytes>>>>,
}

impl Upstream {
    fn new(responses: impl IntoIterator<Item = io::Result<http::Response<TestBody>>>) -> Self {
        Self {
            responses: Arc::new(Mutex::new(responses.into_iter().collect())),
            requests: Arc::default(),
        }
    }

    fn streaming(api: Api, replies: &[Said]) -> Self {
        let streams = (0..).zip(replies).map(|(id, said)| said.stream(api, id));
        Self::new(streams.map(|events| Ok(ok(events.concat()))))
    }

    fn whole(api: Api, replies: &[Said]) -> Self {
        let bodies = (0..).zip(replies).map(|(id, said)| said.whole(api, id));
        Self::new(bodies.map(|body| Ok(ok(body.to_string()))))
    }

    /// The response, with its body still unread.
    fn open(
        &self,
        layer: &MimicLayer,
        request: http::Request<Bytes>,
    ) -> http::Response<UnsyncBoxBody<Bytes, io::Error>> {
        let upstream = self.clone();
        let transport = service_fn(move |request| {
            upstream.requests.lock().unwrap().push(request);
            let response = upstream.responses.lock().unwrap().pop_front();
            std::future::ready(response.expect("a request too many"))
        });
        let response = layer.layer(transport).oneshot(request);
        let response = response.now_or_never().unwrap().unwrap();
        response.map(BodyExt::boxed_unsync)
    }

    fn ask(
        &self,
        api: Api,
        layer: &MimicLayer,
        request: &Value,
        conversation: Option<&Conversation>,
    ) -> Received {
        let (head, body) = self
            .open(layer, post(api.url(), request, conversation))
            .into_parts();
        let body = body.collect().now_or_never().unwrap().unwrap().to_bytes();
        Received::new(api, head.status, str::from_utf8(&body).unwrap())
    }

    fn bodies(&self) -> Vec<Value> {
        let requests = self.requests.lock().unwrap();
        let bodies = requests.iter().map(|it| serde_json::from_slice(it.body()));
        bodies.map(Result::unwrap).collect()
    }

    fn decisions(&self) -> Vec<Decision> {
        let requests = self.requests.lock().unwrap();
        let decisions = requests.iter().map(|it| it.extensions().get().cloned());
        decisions.map(Option::unwrap).collect()
    }

    /// Why each request after the first was sent.
    fn causes(&self) -> Vec<&'static str> {
        let decisions = self.decisions();
        assert_eq!(decisions[0].second_try(), None);
        let causes = decisions[1..].iter().map(Decision::second_try);
        causes.map(|cause| cause.unwrap().as_str()).collect()
    }
}

/// A response whose body never goes on after `start`.
fn stalling(start: String) -> http::Response<TestBody> {
    let start = BodyStream::new(framed(start, usize::MAX, false));
    let body = StreamBody::new(stream::select(start, stream::pending()));
    http::Response::new(BodyExt::boxed(body))
}

fn everyday() -> MimicLayer {
    MimicLayer::default()
}

fn first(api: Api) -> Value {
    let tools = api.tools(&[("bash", "command"), ("read", "path")]);
    api.request(RULES, "fix it".into(), tools)
}

fn later(api: Api) -> Value {
    let mut request = first(api);
    api.add_call(&mut request, "bash", json!({}));
    request
}
