//! The Responses format: what it refuses, and how it writes a reply.

mod catalog;
mod check;
mod input;
mod output;
mod request;
mod stream;
mod turns;
mod whole;

use crate::{completion::Asked, ids::Ids, json, refusal::Refusal, rules::Rules};
use request::Request;
pub(crate) use stream::{event_count, events, failed_event};
pub(crate) use whole::{failed, to_json};

pub(crate) fn accept(body: &[u8], rules: &Rules, ids: &Ids) -> Result<Asked, Refusal> {
    let request: Request = json::parse(body)?;
    check::check(&request, rules, ids)?;
    Ok(Asked {
        stream: request.stream == Some(true),
        include_usage: true,
        thinking: request.thinks(),
        model: request.model,
        echoed: whole::echo(json::parse(body)?),
    })
}
