//! The chat completions format: what it refuses, and how it writes a reply.

mod check;
mod message;
mod request;
mod stream;
mod whole;

use serde_json::Map;

use crate::{completion::Asked, ids::Ids, json, refusal::Refusal, rules::Rules};
use request::Request;
pub(crate) use stream::{event_count, events};
pub(crate) use whole::to_json;

pub(crate) fn accept(body: &[u8], beta: bool, rules: &Rules, ids: &Ids) -> Result<Asked, Refusal> {
    let request: Request = json::parse(body)?;
    check::check(&request, beta, rules, ids)?;
    Ok(Asked {
        stream: request.streams(),
        include_usage: request.includes_usage(),
        thinking: request.thinks(),
        model: request.model,
        echoed: Map::new(),
    })
}
