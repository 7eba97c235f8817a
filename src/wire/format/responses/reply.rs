//! Reads a response, or one event of it.

use crate::wire::{
    json::{Object, Raw},
    reply::{ApiError, CallFragment, Extent, Finish, Part, Payload, Usage},
};

pub(super) fn read_parts(payload: &Payload) -> Option<Vec<Part<'_>>> {
    // Some gateways send `[DONE]`. It is read only if no real final event came first.
    if payload.data.trim() == "[DONE]" {
        return Some(vec![Part::Finish(Finish::unstated()), Part::Done]);
    }
    let event = Object::parse(&payload.data)?;
    if payload.is_whole {
        let is_response = ["output", "error"]
            .iter()
            .any(|key| event.get(key).is_some());
        return is_response.then(|| read_response(&event, "completed", Extent::Piece));
    }
    let kind = event.text("type");
    let kind = kind.as_deref().or(payload.event.as_deref());
    if matches!(kind, Some("error" | "response.error")) || event.get("error").is_some() {
        let error = event.get("error").unwrap_or(Raw(&payload.data));
        let error = Part::Error(ApiError::read(error));
        return Some(read_usage(&event).into_iter().chain([error]).collect());
    }

    let index = event.number("output_index");
    let delta = event.get("delta");
    let mut parts = Vec::new();
    match kind.and_then(|kind| kind.strip_prefix("response.")) {
        Some("output_text.delta") => parts.extend(delta.and_then(Part::text)),
        Some("refusal.delta") => parts.extend(delta.and_then(Part::refusal)),
        Some("reasoning_text.delta" | "reasoning_summary_text.delta") => {
            parts.extend(delta.and_then(Part::reasoning));
        }
        Some("output_item.added") => {
            let item = event.object("item")?;
            parts.extend(read_opening(&item, index).map(Part::Call));
            parts.extend(unread_call(&item));
        }
        Some("function_call_arguments.delta") => parts.push(Part::Call(CallFragment {
            index,
            arguments: delta,
            ..CallFragment::default()
        })),
        Some("function_call_arguments.done") => parts.push(Part::Call(CallFragment {
            index,
            name: event.get("name"),
            arguments: event.nullable("arguments"),
            extent: Extent::Restated,
            ..CallFragment::default()
        })),
        Some("output_item.done") => {
            let item = event.object("item")?;
            parts.extend(read_call(&item, index, Extent::Restated).map(Part::Call));
            // A cut call gets this event too.
            if !item.has_word("status", "incomplete") {
                parts.extend(index.map(Part::BlockEnd));
            }
        }
        Some(ending @ ("completed" | "incomplete" | "failed")) => {
            parts = read_response(&event.object("response")?, ending, Extent::Restated);
        }
        _ => {}
    }
    Some(parts)
}

/// The call that an item is, if it is one.
pub(super) fn read_call<'a>(
    item: &Object<'a>,
    index: Option<u64>,
    extent: Extent,
) -> Option<CallFragment<'a>> {
    let is_custom = item.has_type("custom_tool_call");
    (is_custom || item.has_type("function_call")).then(|| CallFragment {
        index,
        id: item.get("call_id"),
        name: item.get("name"),
        arguments: item.nullable(if is_custom { "input" } else { "arguments" }),
        extent,
        is_special: is_custom || item.text("namespace").is_some_and(|name| !name.is_empty()),
        has_other_choices: false,
    })
}

/// Treats any unknown item as a call. A web search is not one, since the server runs it.
fn unread_call<'a>(item: &Object<'a>) -> Option<Part<'a>> {
    let known = [
        "message",
        "reasoning",
        "function_call",
        "custom_tool_call",
        "web_search_call",
    ];
    let kind = item.text("type")?;
    (!known.contains(&kind.as_ref())).then_some(Part::UnreadCall)
}

fn read_opening<'a>(item: &Object<'a>, index: Option<u64>) -> Option<CallFragment<'a>> {
    // A few servers put all of the arguments here already.
    let has_arguments = item.text("arguments").is_some_and(|text| !text.is_empty());
    let extent = if has_arguments {
        Extent::Restated
    } else {
        Extent::Opening
    };
    read_call(item, index, extent)
}

/// A whole response, whose status is `ending` unless it gives one.
fn read_response<'a>(response: &Object<'a>, ending: &str, extent: Extent) -> Vec<Part<'a>> {
    let items = response.items("output").into_iter().filter_map(Raw::object);
    let items: Vec<_> = items.collect();
    let prose = |list: &str, kind: &str| -> String {
        let parts = items.iter().flat_map(|item| item.items(list));
        let parts = parts
            .filter_map(Raw::object)
            .filter(|part| part.has_type(kind));
        parts.filter_map(|part| part.text("text")).collect()
    };
    let mut parts = vec![Part::Recap {
        reasoning: prose("content", "reasoning_text") + &prose("summary", "summary_text"),
        text: prose("content", "output_text"),
    }];
    let calls = (0..).zip(&items);
    let calls = calls.filter_map(|(index, item)| read_call(item, Some(index), extent));
    parts.extend(calls.map(Part::Call));
    let has_calls = parts.len() > 1;
    parts.extend(items.iter().filter_map(unread_call));
    let contents = items.iter().flat_map(|item| item.items("content"));
    parts.extend(contents.filter_map(|part| Part::refusal(part.object()?.get("refusal")?)));
    parts.extend(read_usage(response));

    let status = response.text("status");
    parts.push(
        match (response.get("error"), status.as_deref().unwrap_or(ending)) {
            (Some(error), _) => Part::Error(ApiError::read(error)),
            (None, "completed") if has_calls => Part::Finish(Finish::ToolCalls),
            (None, "completed") => Part::Finish(Finish::Stop),
            (None, "incomplete") => Part::Finish(read_incomplete(response)),
            (None, "failed") => Part::Error(ApiError::from_body("the response failed")),
            (None, other) => Part::Finish(Finish::Other(other.to_owned())),
        },
    );
    parts.push(Part::Done);
    parts
}

fn read_incomplete(response: &Object<'_>) -> Finish {
    let details = response.object("incomplete_details").unwrap_or_default();
    match details.text("reason").as_deref() {
        Some("max_output_tokens") => Finish::Length,
        other => Finish::Other(other.unwrap_or("incomplete").to_owned()),
    }
}

fn read_usage(holder: &Object<'_>) -> Option<Part<'static>> {
    let usage = holder.object("usage")?;
    let detail = |group: &str, name: &str| usage.object(group)?.number(name);
    Some(Part::Usage(Usage {
        prompt: usage.number("input_tokens"),
        cache_hit: detail("input_tokens_details", "cached_tokens"),
        completion: usage.number("output_tokens"),
        reasoning: detail("output_tokens_details", "reasoning_tokens"),
    }))
}

/// OpenAI's own keep-alive event, which its clients skip. Repeating `response.in_progress` would
/// make some clients drop their output so far. The sequence number is repeated, since the next
/// belongs to a held event.
pub(super) fn keep_alive(latest: &str) -> Option<String> {
    let number = Object::parse(latest)?
        .number("sequence_number")
        .unwrap_or(0);
    let data = format!(r#"{{"type":"keepalive","sequence_number":{number}}}"#);
    Some(format!("event: keepalive\ndata: {data}\n\n"))
}
