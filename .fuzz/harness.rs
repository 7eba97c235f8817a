//! One exchange through the layer, with no runtime.

use std::{cell::RefCell, convert::Infallible};

use bytes::Bytes;
use dsh_mimic::{Conversation, Decision, MimicLayer};
use futures_util::{FutureExt, stream};
use http_body::Frame;
use http_body_util::{BodyExt, StreamBody};
use tower::{Layer, ServiceExt, service_fn};

pub const URLS: [&str; 3] = [
    "https://opencode.ai/chat/completions",
    "https://opencode.ai/v1/messages",
    "https://opencode.ai/v1/responses",
];

pub struct Outcome {
    /// The body of each try.
    pub sent: Vec<Bytes>,
    pub decision: Decision,
    pub delivered: Bytes,
    pub conversation: Conversation,
}

/// The tries get `replies` in turn, each in frames of `frame_size`.
pub fn exchange(
    layer: &MimicLayer,
    url: &str,
    body: &[u8],
    replies: &[&[u8]],
    frame_size: usize,
) -> Outcome {
    let conversation = Conversation::from_id("c");
    let request = http::Request::post(url).extension(conversation.clone());
    let sent = RefCell::new(Vec::new());
    let provider = service_fn(|request: http::Request<Bytes>| {
        let mut sent = sent.borrow_mut();
        let frames = replies[sent.len() % replies.len()].chunks(frame_size);
        sent.push(request.into_body());
        let frames =
            frames.map(|frame| Ok::<_, Infallible>(Frame::data(Bytes::copy_from_slice(frame))));
        let response = http::Response::new(StreamBody::new(stream::iter(frames)));
        std::future::ready(Ok::<_, Infallible>(response))
    });
    let Ok(mut response) = layer
        .layer(provider)
        .oneshot(request.body(body.to_vec().into()).unwrap())
        .now_or_never()
        .unwrap();
    let decision = response.extensions_mut().remove().unwrap();
    let Ok(delivered) = response.collect().now_or_never().unwrap();
    Outcome {
        sent: sent.take(),
        decision,
        delivered: delivered.to_bytes(),
        conversation,
    }
}
