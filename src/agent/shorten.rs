//! Making a history that is too long shorter.

use std::sync::Arc;

use futures_util::future::BoxFuture;

use crate::client::{Message, history};

pub(super) type Shortener =
    Arc<dyn Fn(Vec<Message>) -> BoxFuture<'static, Option<Vec<Message>>> + Send + Sync>;

/// Drops the older half of a history, as [`Chat::trim`](crate::client::Chat::trim) does. It suits
/// [`Agent::with_shortener`](super::Agent::with_shortener).
///
/// Every cut costs a cache miss, so it makes one large cut and not many small ones.
pub async fn drop_old_turns(mut messages: Vec<Message>) -> Option<Vec<Message>> {
    let half = messages.len() / 2;
    let dropped = history::trim(&mut messages, half);
    (!dropped.is_empty()).then_some(messages)
}

/// The hook's answer, if it really is shorter. Otherwise the loop would never end.
pub(super) async fn ask(shortener: &Shortener, messages: Vec<Message>) -> Option<Vec<Message>> {
    let size = |messages: &[Message]| serde_json::to_vec(messages).map_or(0, |json| json.len());
    let before = size(&messages);
    let shorter = shortener(messages).await?;
    (size(&shorter) < before).then_some(shorter)
}
