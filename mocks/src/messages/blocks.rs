//! A completion's content blocks, which are the same streamed or not.

use std::sync::Arc;

use crate::{completion::Completion, turn::Call};

pub(super) const SIGNATURE: &str = "mock-signature";

pub(super) enum Block<'a> {
    Thinking(&'a Arc<str>),
    Text(&'a Arc<str>),
    ToolUse(&'a str, &'a Call),
}

pub(super) fn blocks(completion: &Completion) -> impl Iterator<Item = Block<'_>> {
    let turn = &completion.turn;
    // Even with no reasoning, or the mock would refuse its own reply when it is passed back.
    // A reply that says nothing has no blocks, which is how clients know an empty response.
    let thinks = completion.asked.thinking && completion.fragments > 0;
    let thinking = thinks.then_some(Block::Thinking(&turn.reasoning));
    let text = (!turn.text.is_empty()).then_some(Block::Text(&turn.text));
    let calls = completion
        .calls()
        .map(|(id, call)| Block::ToolUse(id, call));
    thinking.into_iter().chain(text).chain(calls)
}
