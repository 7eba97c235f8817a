//! One exchange through both layers, with no runtime.

use std::convert::Infallible;

use bytes::Bytes;
use dsh_mimic::{Conversation, Decision, MimicLayer, provider::ProviderLayer};
use futures_util::{FutureExt, stream};
use http_body::Frame;
use http_body_util::{BodyExt, StreamBody};
use tower::{ServiceBuilder, ServiceExt};

pub const URLS: [&str; 3] = [
    "https://opencode.ai/chat/completions",
    "https://opencode.ai/v1/messages",
    "https://opencode.ai/v1/responses",
];

pub struct Outcome {
    pub sent: Bytes,
    pub decision: Decision,
    pub delivered: Bytes,
    pub conversation: Conversation,
}

pub fn exchange<'a>(
    layer: &MimicLayer,
    url: &str,
    body: &[u8],
    frames: impl Iterator<Item = &'a [u8]>,
) -> Outcome {
    let conversation = Conversation::from_id("c");
    let request = http::Request::post(url).extension(conversation.clone());
    let frames =
        frames.map(|frame| Ok::<_, Infallible>(Frame::data(Bytes::copy_from_slice(frame))));
    let (mut sent, mut reply) = (Bytes::new(), Some(StreamBody::new(stream::iter(frames))));
    let service = ServiceBuilder::new()
        .layer(layer)
        .layer(ProviderLayer::new())
        .service_fn(|request: http::Request<Bytes>| {
            sent = request.into_body();
            std::future::ready(Ok::<_, Infallible>(http::Response::new(
                reply.take().unwrap(),
            )))
        });
    let Ok(mut response) = service
        .oneshot(request.body(body.to_vec().into()).unwrap())
        .now_or_never()
        .unwrap();
    Outcome {
        sent,
        decision: response.extensions_mut().remove().unwrap(),
        delivered: response
            .collect()
            .now_or_never()
            .unwrap()
            .unwrap()
            .to_bytes(),
        conversation,
    }
}
