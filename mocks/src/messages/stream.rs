//! A completion as named server-sent events, joined from text for speed.

use std::iter;

use bytes::Bytes;

use super::{
    blocks::{Block, SIGNATURE, blocks},
    whole::{opening, stop_reason},
};
use crate::{completion::Completion, fragments::Fragments, json::quote, playback::Events};

pub(crate) fn events(completion: &Completion) -> Events {
    let start = event(
        "message_start",
        &format!(r#","message":{}"#, opening(completion)),
    );
    let blocks: Vec<_> = blocks(completion)
        .enumerate()
        .map(|(index, block)| block_events(index, block))
        .collect();
    let finish = format!(
        r#","delta":{{"stop_reason":{},"stop_sequence":null}},"usage":{{"output_tokens":{}}}"#,
        quote(stop_reason(completion)),
        completion.usage().completion,
    );
    let ending = [event("message_delta", &finish), event("message_stop", "")];
    Box::new(
        iter::once(start)
            .chain(blocks.into_iter().flatten())
            .chain(ending),
    )
}

/// How many events [`events`] gives, without rendering the fragments.
pub(crate) fn event_count(completion: &Completion) -> usize {
    const START_DELTA_AND_STOP: usize = 3;
    let framing = blocks(completion).map(|block| match block {
        // Start, signature and stop.
        Block::Thinking(_) => 3,
        Block::Text(_) => 2,
        // Its start is counted among the fragments.
        Block::ToolUse(..) => 1,
    });
    START_DELTA_AND_STOP + completion.fragments as usize + framing.sum::<usize>()
}

fn block_events(index: usize, block: Block) -> impl Iterator<Item = Bytes> + use<> {
    let signature = matches!(block, Block::Thinking(_))
        .then(|| delta(index, "signature_delta", "signature", SIGNATURE));
    let (empty, fragments, kind, field) = match block {
        Block::Thinking(text) => {
            let empty = r#"{"type":"thinking","thinking":"","signature":""}"#.to_owned();
            (empty, Fragments::words(text), "thinking_delta", "thinking")
        }
        Block::Text(text) => {
            let empty = r#"{"type":"text","text":""}"#.to_owned();
            (empty, Fragments::words(text), "text_delta", "text")
        }
        Block::ToolUse(id, call) => {
            let name = quote(&call.name);
            let empty = format!(r#"{{"type":"tool_use","id":"{id}","name":{name},"input":{{}}}}"#);
            let arguments = Fragments::arguments(&call.arguments);
            (empty, arguments, "input_json_delta", "partial_json")
        }
    };
    let start = format!(r#","index":{index},"content_block":{empty}"#);
    iter::once(event("content_block_start", &start))
        .chain(fragments.map(move |piece| delta(index, kind, field, piece)))
        .chain(signature)
        .chain([event("content_block_stop", &format!(r#","index":{index}"#))])
}

fn delta(index: usize, kind: &str, field: &str, piece: &str) -> Bytes {
    let piece = quote(piece);
    let fields = format!(r#","index":{index},"delta":{{"type":"{kind}","{field}":{piece}}}"#);
    event("content_block_delta", &fields)
}

/// `fields` follow the type in the event's object, each after a comma.
fn event(name: &str, fields: &str) -> Bytes {
    format!("event: {name}\ndata: {{\"type\":\"{name}\"{fields}}}\n\n").into()
}
