//! Reads a chat completion, or one chunk of it.

use serde::{Deserialize, Deserializer};

use crate::wire::{
    json::{self, Object, Raw},
    reply::{ApiError, CallFragment, Finish, Part, PassBackField, Payload, Usage},
    splice::Splice,
};

#[derive(Deserialize)]
struct Chunk<'a> {
    #[serde(borrow)]
    choices: Option<Vec<Choice<'a>>>,
    usage: Option<Raw<'a>>,
    error: Option<Raw<'a>>,
}

#[derive(Deserialize)]
struct Choice<'a> {
    index: Option<u64>,
    #[serde(borrow)]
    delta: Option<Delta<'a>>,
    message: Option<Delta<'a>>,
    finish_reason: Option<Raw<'a>>,
    /// What the host behind OpenRouter said.
    native_finish_reason: Option<Raw<'a>>,
    error: Option<Raw<'a>>,
}

#[derive(Deserialize)]
struct Delta<'a> {
    #[serde(borrow)]
    content: Option<Raw<'a>>,
    reasoning_content: Option<Raw<'a>>,
    /// OpenRouter's and vLLM's name for it.
    reasoning: Option<Raw<'a>>,
    refusal: Option<Raw<'a>>,
    tool_calls: Option<Vec<ChunkCall<'a>>>,
    reasoning_details: Option<Raw<'a>>,
    server_tool_calls: Option<Raw<'a>>,
}

#[derive(Deserialize)]
struct ChunkCall<'a> {
    index: Option<u64>,
    #[serde(borrow)]
    id: Option<Raw<'a>>,
    function: Option<ChunkFunction<'a>>,
}

#[derive(Default, Deserialize)]
struct ChunkFunction<'a> {
    #[serde(borrow)]
    name: Option<Raw<'a>>,
    #[serde(default, deserialize_with = "even_null")]
    arguments: Option<Raw<'a>>,
}

fn even_null<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Raw<'de>>, D::Error> {
    Raw::deserialize(deserializer).map(Some)
}

pub(super) fn read_parts(payload: &Payload) -> Option<Vec<Part<'_>>> {
    if payload.data.trim() == "[DONE]" {
        return Some(vec![Part::Done]);
    }
    if payload.event.as_deref() == Some("error") {
        let usage = Object::parse(&payload.data).and_then(|event| event.get("usage"));
        return Some(failure(usage, ApiError::from_body(&payload.data)));
    }
    let chunk: Chunk<'_> = serde_json::from_str(&payload.data).ok()?;
    let has_choices = chunk.choices.is_some();
    let has_other_choices = chunk.choices.as_ref().is_some_and(|all| all.len() > 1);
    let mut choices = chunk.choices.into_iter().flatten();
    let choice = choices.find(|choice| choice.index.unwrap_or(0) == 0);
    let error = chunk
        .error
        .or(choice.as_ref().and_then(|choice| choice.error));
    if let Some(error) = error.filter(|error| !matches!(error.0, "\"\"" | "false")) {
        return Some(failure(chunk.usage, ApiError::read(error)));
    }

    if payload.is_whole && !has_choices {
        return None;
    }

    let mut parts = Vec::new();
    parts.extend(chunk.usage.and_then(read_usage).map(Part::Usage));
    if let Some(choice) = choice {
        // Some servers send both, with the one that does not apply left empty.
        let delta = if payload.is_whole {
            choice.message.or(choice.delta)
        } else {
            choice.delta.or(choice.message)
        };
        if let Some(delta) = delta {
            read_delta(delta, payload.is_whole, has_other_choices, &mut parts);
        }
        let reason = choice.finish_reason.and_then(Raw::text);
        let reason = reason.filter(|reason| !reason.is_empty());
        let native = choice.native_finish_reason;
        parts.extend(reason.map(|reason| Part::Finish(read_finish(&reason, native))));
    }
    if payload.is_whole {
        parts.push(Part::Done);
    }
    Some(parts)
}

/// An attempt that failed may still be billed.
fn failure(usage: Option<Raw<'_>>, error: ApiError) -> Vec<Part<'static>> {
    let usage = usage.and_then(read_usage).map(Part::Usage);
    usage.into_iter().chain([Part::Error(error)]).collect()
}

fn read_delta<'a>(
    delta: Delta<'a>,
    is_whole: bool,
    has_other_choices: bool,
    parts: &mut Vec<Part<'a>>,
) {
    let reasoning = delta.reasoning_content.and_then(Part::reasoning);
    parts.extend(reasoning.or_else(|| delta.reasoning.and_then(Part::reasoning)));
    parts.extend(delta.content.and_then(Part::text));
    parts.extend(delta.refusal.and_then(Part::refusal));
    for (field, list) in [
        (PassBackField::ReasoningDetails, delta.reasoning_details),
        (PassBackField::ServerToolCalls, delta.server_tool_calls),
    ] {
        if let Some(list) = list.filter(|list| list.has_items()) {
            parts.push(Part::PassBack {
                field,
                list,
                is_whole,
            });
        }
    }
    for (position, call) in (0..).zip(delta.tool_calls.into_iter().flatten()) {
        let function = call.function.unwrap_or_default();
        parts.push(Part::Call(CallFragment {
            index: if is_whole { Some(position) } else { call.index },
            id: call.id,
            name: function.name,
            arguments: function.arguments,
            has_other_choices,
            ..CallFragment::default()
        }));
    }
}

fn read_finish(reason: &str, native: Option<Raw<'_>>) -> Finish {
    // OpenRouter ends any reply that has a call as `tool_calls`, even where the limit cut it.
    let native = native.and_then(Raw::text).unwrap_or_default();
    let hit_limit = ["length", "max_tokens", "max_output_tokens"]
        .iter()
        .any(|word| native.eq_ignore_ascii_case(word));
    match reason {
        "stop" | "tool_calls" if hit_limit => Finish::Length,
        "stop" => Finish::Stop,
        "tool_calls" => Finish::ToolCalls,
        "length" => Finish::Length,
        other => Finish::Other(other.to_owned()),
    }
}

fn read_usage(raw: Raw<'_>) -> Option<Usage> {
    let usage = raw.object()?;
    let detail = |group: &str, name: &str| usage.object(group)?.number(name);
    Some(Usage {
        prompt: usage.number("prompt_tokens"),
        cache_hit: usage
            .number("prompt_cache_hit_tokens")
            .or_else(|| detail("prompt_tokens_details", "cached_tokens")),
        completion: usage.number("completion_tokens"),
        reasoning: detail("completion_tokens_details", "reasoning_tokens"),
    })
}

/// Splits a chunk that has both prose and calls into one chunk for each.
pub(super) fn separate_prose(data: &str) -> Option<[String; 2]> {
    let mut choices = Object::parse(data)?
        .items("choices")
        .into_iter()
        .filter_map(Raw::object);
    let choice = choices.find(|choice| choice.number("index").unwrap_or(0) == 0)?;
    let delta = choice.object("delta")?;
    let (mut prose, mut calls) = (Splice::new(data), Splice::new(data));
    prose.remove(&delta, &["tool_calls"]);
    for text in [
        "content",
        "reasoning_content",
        "reasoning",
        "refusal",
        "reasoning_details",
        "server_tool_calls",
    ]
    .into_iter()
    .filter_map(|key| delta.get(key))
    {
        calls.replace(text.0, "null");
    }
    Some([prose.finish()?, calls.finish()?])
}

/// A chunk with an empty delta. Typed callers require the stream's id, time and model in it.
pub(super) fn keep_alive(latest: &str) -> Option<String> {
    const CHOICES: &str = r#"[{"index":0,"delta":{},"finish_reason":null}]"#;
    let latest = Object::parse(latest)?;
    let head = ["id", "object", "created", "model"]
        .into_iter()
        .filter_map(|key| latest.member(key))
        .map(|member| (member.key.0, member.value.0));
    let mut chunk = json::object(head.chain([("\"choices\"", CHOICES)]));
    json::compact(&mut chunk);
    Some(format!("data: {chunk}\n\n"))
}
