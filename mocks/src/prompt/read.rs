//! Finds what the model reads in each format. The checks are elsewhere, so nothing here fails.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::Value;

use super::piece::{Kind, Piece};
use crate::{format::Format, settings::MAX_TOKENS};

/// Starts a system block that DeepSeek drops. Its text changes with each request.
const BILLING_HEADER: &str = "x-anthropic-billing-header";

pub(super) struct Settings<'a> {
    pub(super) model: &'a str,
    pub(super) user: &'a str,
    pub(super) effort: &'a str,
    pub(super) max_tokens: u64,
    pub(super) hides_tools: bool,
    pub(super) output_schema: Option<&'a Value>,
}

impl<'a> Settings<'a> {
    pub(super) fn of(format: Format, request: &'a Value) -> Self {
        let (user, effort, limit, schema) = match format {
            Format::Chat => (
                &request["user_id"],
                &request["reasoning_effort"],
                &request["max_tokens"],
                request.pointer("/response_format/json_schema/schema"),
            ),
            Format::Messages => (
                &request["metadata"]["user_id"],
                &request["output_config"]["effort"],
                &request["max_tokens"],
                None,
            ),
            Format::Responses => (
                &request["user"],
                &request["reasoning"]["effort"],
                &request["max_output_tokens"],
                request.pointer("/text/format/schema"),
            ),
        };
        let choice = &request["tool_choice"];
        Self {
            model: string(&request["model"]),
            user: string(user),
            effort: match string(effort) {
                "minimal" | "low" => "low",
                "ultra" | "max" => "max",
                _ => "high",
            },
            max_tokens: limit.as_u64().unwrap_or(0).min(MAX_TOKENS.unsigned_abs()),
            hides_tools: choice == "none" || choice["type"] == "none",
            output_schema: schema,
        }
    }
}

pub(super) fn pieces(format: Format, request: &Value) -> Vec<Piece> {
    let (system, items) = match format {
        Format::Chat => (String::new(), &request["messages"]),
        Format::Messages => (system(&request["system"]), &request["messages"]),
        Format::Responses => (text(&request["instructions"]), &request["input"]),
    };
    let mut pieces = Vec::new();
    if !system.is_empty() {
        pieces.push(Piece::new(Kind::System, system));
    }
    if let Some(task) = items.as_str() {
        pieces.push(Piece::new(Kind::User, task));
    }
    for item in list(items) {
        match format {
            Format::Chat => pieces.extend(chat_message(item)),
            Format::Messages => pieces.extend(blocks(item)),
            Format::Responses => pieces.extend(response_item(item)),
        }
    }
    pieces
}

fn chat_message(message: &Value) -> Vec<Piece> {
    if speaker(message) != Kind::Answer {
        return vec![said(message)];
    }
    let reasoning = Piece::new(Kind::Reasoning, string(&message["reasoning_content"]));
    let calls = list(&message["tool_calls"]).iter().map(|call| {
        let function = &call["function"];
        Piece::call(string(&function["name"]), string(&function["arguments"]))
    });
    [reasoning, said(message)]
        .into_iter()
        .chain(calls)
        .collect()
}

fn blocks(message: &Value) -> Vec<Piece> {
    let Some(blocks) = message["content"].as_array() else {
        return vec![said(message)];
    };
    let speaker = speaker(message);
    let mut pieces = Vec::<Piece>::new();
    for block in blocks {
        let piece = match string(&block["type"]) {
            "thinking" => Piece::new(Kind::Reasoning, string(&block["thinking"])),
            "tool_use" => Piece::call(string(&block["name"]), &block["input"].to_string()),
            "tool_result" => Piece::new(Kind::Result, text(&block["content"])),
            _ => Piece::new(speaker, part(block)),
        };
        match pieces.last_mut() {
            Some(last) if last.kind == speaker && piece.kind == speaker => {
                last.text.extend(["\n\n", &piece.text]);
            }
            _ => pieces.push(piece),
        }
    }
    pieces
}

fn response_item(item: &Value) -> Option<Piece> {
    let name = match item["namespace"].as_str() {
        Some(namespace) => format!("{namespace}::{}", string(&item["name"])),
        None => string(&item["name"]).to_owned(),
    };
    Some(match item["type"].as_str().unwrap_or("message") {
        "message" => said(item),
        "reasoning" => Piece::new(Kind::Reasoning, text(&item["content"])),
        "function_call" => Piece::call(&name, string(&item["arguments"])),
        "custom_tool_call" => Piece::call(&name, string(&item["input"])),
        "tool_search_call" => Piece::call("tool_search", &item["arguments"].to_string()),
        "function_call_output" | "custom_tool_call_output" => {
            Piece::new(Kind::Result, text(&item["output"]))
        }
        "tool_search_output" => Piece::new(Kind::Result, item["tools"].to_string()),
        _ => return None,
    })
}

fn said(message: &Value) -> Piece {
    Piece::new(speaker(message), text(&message["content"]))
}

fn speaker(message: &Value) -> Kind {
    match string(&message["role"]) {
        "system" => Kind::System,
        "assistant" => Kind::Answer,
        "tool" => Kind::Result,
        _ => Kind::User,
    }
}

fn system(content: &Value) -> String {
    if let Some(text) = content.as_str() {
        return text.to_owned();
    }
    let mut parts: Vec<_> = list(content).iter().map(part).collect();
    parts.retain(|part| !part.starts_with(BILLING_HEADER));
    parts.join("\n\n")
}

fn text(content: &Value) -> String {
    if let Some(text) = content.as_str() {
        return text.to_owned();
    }
    let parts: Vec<_> = list(content).iter().map(part).collect();
    parts.join("\n\n")
}

/// A part that isn't text stands as a digest, since an image's bytes are no measure of its tokens.
fn part(part: &Value) -> String {
    if let Some(text) = part["text"].as_str() {
        return text.to_owned();
    }
    let mut digest = DefaultHasher::new();
    for (key, value) in part.as_object().into_iter().flatten() {
        if key != "cache_control" {
            value.hash(&mut digest);
        }
    }
    format!("[{} {:016x}]", string(&part["type"]), digest.finish())
}

fn string(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
