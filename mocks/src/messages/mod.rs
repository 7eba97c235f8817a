//! The Anthropic Messages format: what it refuses, and how it writes a reply.

mod blocks;
mod check;
mod content;
mod request;
mod stream;
mod whole;

use serde_json::Map;

use crate::{completion::Asked, ids::Ids, json, refusal::Refusal, rules::Rules};
use request::Request;
pub(crate) use stream::{event_count, events};
pub(crate) use whole::{error, to_json};

pub(crate) fn accept(body: &[u8], rules: &Rules, ids: &Ids) -> Result<Asked, Refusal> {
    let request: Request = json::parse(body)?;
    check::check(&request, rules, ids)?;
    Ok(Asked {
        stream: request.stream == Some(true),
        include_usage: true,
        thinking: request.thinks(),
        model: request.model,
        echoed: Map::new(),
    })
}
