//! The chat completions format: what it refuses, and how it writes a reply.

mod check;
mod completion;
mod request;
mod stream;

use crate::{
    Dialect,
    ids::Ids,
    playback::{EVENT_STREAM, Payload},
    refusal::Refusal,
    reply::Turn,
    rules::Rules,
};
use completion::Completion;
use request::Request;

pub(crate) const PATH: &str = "/chat/completions";

/// What an accepted request asks of its reply.
pub(crate) struct Asked {
    model: String,
    stream: bool,
    include_usage: bool,
    thinking: bool,
    body_len: usize,
}

pub(crate) fn accept(body: &[u8], rules: &Rules, ids: &Ids) -> Result<Asked, Refusal> {
    let request = Request::parse(body)?;
    check::check(&request, rules, ids)?;
    Ok(Asked {
        stream: request.streams(),
        include_usage: request.includes_usage(),
        thinking: request.thinks(),
        model: request.model,
        body_len: body.len(),
    })
}

pub(crate) fn render(turn: Turn, asked: Asked, dialect: Dialect, ids: &Ids) -> Payload {
    let completion = Completion::new(turn, asked, ids);
    if completion.asked.stream {
        Payload::new(200, EVENT_STREAM, stream::events(&completion, dialect))
    } else {
        let parts = stream::event_count(&completion, dialect);
        Payload::divided(completion.to_json().to_string().into(), parts)
    }
}
