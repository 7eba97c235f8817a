//! Joins Messages streams: one `message_start`, and blocks whose indexes run on.

use std::borrow::Cow;

use crate::wire::{
    json::{self, Object, quote},
    reply::{Payload, ReplyFailure, StreamJoiner, named_event},
    splice::Splice,
};

#[derive(Debug, Default)]
pub(super) struct MessagesJoiner {
    has_start: bool,
    /// The usage in the `message_start` that was left out, as JSON.
    omitted_usage: Option<String>,
    /// The index that the current try's first block gets.
    first_index: u64,
    next_index: u64,
    open_blocks: Vec<u64>,
}

impl StreamJoiner for MessagesJoiner {
    fn deliver<'a>(&mut self, payload: &'a Payload) -> Option<Cow<'a, str>> {
        let event = Object::parse(&payload.data).unwrap_or_default();
        let kind = event.text("type");
        let kind = kind.as_deref().or(payload.event.as_deref());
        let mut splice = Splice::new(&payload.data);
        if kind == Some("message_start") && std::mem::replace(&mut self.has_start, true) {
            let usage = event
                .object("message")
                .and_then(|message| message.get("usage"));
            self.omitted_usage = usage.map(|usage| usage.0.into());
            return None;
        }
        if kind == Some("message_delta")
            && let Some(omitted) = self.omitted_usage.as_deref().and_then(Object::parse)
        {
            let own = event.object("usage").unwrap_or_default();
            splice.set(&event, "usage", completed_usage(&own, &omitted));
        }
        if let Some(own) = event.number("index") {
            let index = self.first_index.saturating_add(own);
            splice.set(&event, "index", index.to_string());
            self.next_index = self.next_index.max(index.saturating_add(1));
            match kind {
                Some("content_block_start") => self.open_blocks.push(index),
                Some("content_block_stop") => self.open_blocks.retain(|&open| open != index),
                _ => {}
            }
        }
        Some(splice.into_text())
    }

    fn close(&mut self) -> String {
        self.first_index = self.next_index;
        let stop = |index| named_event("content_block_stop", &format!("\"index\":{index}"));
        self.open_blocks.drain(..).map(stop).collect()
    }

    fn fail(&mut self, failure: &ReplyFailure) -> String {
        format!("event: error\ndata: {}\n\n", error_body(failure))
    }
}

/// Adds the counts from the dropped `message_start` to the final usage, so that they replace those
/// of the first try, which the caller has.
fn completed_usage(own: &Object<'_>, omitted: &Object<'_>) -> String {
    let stated = own.members.iter().filter(|member| !member.value.is_null());
    let lacking = omitted.members.iter().filter(|member| {
        let name = member.key.text().unwrap_or_default();
        own.get(&name).is_none()
    });
    json::object(
        lacking
            .chain(stated)
            .map(|member| (member.key.0, member.value.0)),
    )
}

pub(super) fn error_body(failure: &ReplyFailure) -> String {
    let kind = match failure.status.as_u16() {
        402 => "billing_error",
        404 => "not_found_error",
        408 | 504 => "timeout_error",
        413 => "request_too_large",
        503 | 529 => "overloaded_error",
        _ => failure.kind("api_error"),
    };
    let message = quote(&failure.message);
    format!(r#"{{"type":"error","error":{{"type":"{kind}","message":{message}}}}}"#)
}
