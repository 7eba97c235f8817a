//! Reads a Messages reply, or one event of it.

use crate::wire::{
    json::{Object, Raw},
    reply::{ApiError, CallFragment, Finish, Part, Payload, Usage},
};

pub(super) fn read_parts(payload: &Payload) -> Option<Vec<Part<'_>>> {
    let event = Object::parse(&payload.data)?;
    if event.get("error").is_some()
        || event.has_type("error")
        || payload.event.as_deref() == Some("error")
    {
        let error = Part::Error(ApiError::from_body(&payload.data));
        return Some(read_usage(&event).into_iter().chain([error]).collect());
    }

    let mut parts = Vec::new();
    if payload.is_whole {
        let blocks = event.items("content").into_iter().filter_map(Raw::object);
        parts.extend(
            (0..)
                .zip(blocks)
                .filter_map(|(index, block)| read_block(&block, Some(index))),
        );
        parts.extend(read_usage(&event));
        parts.push(read_stop(&event).unwrap_or_else(no_stop_reason));
        return Some(parts);
    }
    let index = event.number("index");
    let kind = event.text("type");
    match kind
        .as_deref()
        .or(payload.event.as_deref())
        .unwrap_or_default()
    {
        "message_start" => parts.extend(event.object("message").as_ref().and_then(read_usage)),
        "content_block_start" => parts.extend(read_block(&event.object("content_block")?, index)),
        "content_block_delta" => parts.extend(read_block(&event.object("delta")?, index)),
        "content_block_stop" => parts.extend(index.map(Part::BlockEnd)),
        "message_delta" => {
            parts.extend(read_usage(&event));
            parts.extend(event.object("delta").as_ref().and_then(read_stop));
        }
        // The made-up finish counts only if no real stop reason came before it.
        "message_stop" => parts.extend([no_stop_reason(), Part::Done]),
        _ => {}
    }
    Some(parts)
}

/// A block, or a delta of one.
fn read_block<'a>(block: &Object<'a>, index: Option<u64>) -> Option<Part<'a>> {
    match block.text("type")?.as_ref() {
        "thinking" | "thinking_delta" => Part::reasoning(block.get("thinking")?),
        "text" | "text_delta" => Part::text(block.get("text")?),
        "tool_use" | "input_json_delta" => Some(Part::Call(read_call(block, index))),
        _ => None,
    }
}

pub(super) fn read_call<'a>(block: &Object<'a>, index: Option<u64>) -> CallFragment<'a> {
    CallFragment {
        index,
        id: block.get("id"),
        name: block.get("name"),
        arguments: block
            .get("partial_json")
            .or_else(|| block.nullable("input")),
        ..CallFragment::default()
    }
}

fn read_stop(holder: &Object<'_>) -> Option<Part<'static>> {
    Some(Part::Finish(match holder.text("stop_reason")?.as_ref() {
        "end_turn" => Finish::Stop,
        "stop_sequence" => Finish::StopSequence,
        "tool_use" => Finish::ToolCalls,
        "max_tokens" => Finish::Length,
        other => Finish::Other(other.to_owned()),
    }))
}

fn no_stop_reason() -> Part<'static> {
    Part::Finish(Finish::unstated())
}

fn read_usage(holder: &Object<'_>) -> Option<Part<'static>> {
    let usage = holder.object("usage")?;
    let cache_hit = usage.number("cache_read_input_tokens");
    let cached = cache_hit
        .into_iter()
        .chain(usage.number("cache_creation_input_tokens"));
    Some(Part::Usage(Usage {
        // Unlike chat's count, `input_tokens` leaves the cached ones out.
        prompt: usage
            .number("input_tokens")
            .map(|fresh| cached.fold(fresh, u64::saturating_add)),
        cache_hit,
        completion: usage.number("output_tokens"),
        reasoning: None,
    }))
}
