//! Making a history that is too long shorter.

use std::sync::Arc;

use futures_util::future::BoxFuture;

use crate::client::{Message, Role, history};

pub(super) type Shortener =
    Arc<dyn Fn(Vec<Message>) -> BoxFuture<'static, Option<Vec<Message>>> + Send + Sync>;

/// Drops the older half of a history, as [`Chat::trim`](crate::client::Chat::trim) does. It suits
/// [`Agent::with_shortener`](super::Agent::with_shortener).
///
/// What the user said since the model last finished stays, so a steered task keeps its request.
/// Every cut costs a cache miss, so it makes one large cut and not many small ones.
pub async fn drop_old_turns(mut messages: Vec<Message>) -> Option<Vec<Message>> {
    let half = messages.len() / 2;
    let dropped = history::trim(&mut messages, half);
    if dropped.is_empty() {
        return None;
    }
    if !messages.iter().any(is_answer) {
        let task = dropped.rsplit(is_answer).next().unwrap_or_default();
        let requests = task.iter().filter(|it| it.role() == Role::User);
        let start = history::prompt_length(&messages);
        messages.splice(start..start, requests.cloned());
    }
    Some(messages)
}

fn is_answer(message: &Message) -> bool {
    message.role() == Role::Assistant && message.tool_calls().is_empty()
}

/// The hook's answer, if it really is shorter. Otherwise the loop would never end.
pub(super) async fn ask(shortener: &Shortener, messages: Vec<Message>) -> Option<Vec<Message>> {
    let size = |messages: &[Message]| serde_json::to_vec(messages).map_or(0, |json| json.len());
    let before = size(&messages);
    let shorter = shortener(messages).await?;
    (size(&shorter) < before).then_some(shorter)
}
