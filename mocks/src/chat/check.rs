//! What DeepSeek refuses in a request it could read.

use super::{
    message::Message,
    request::{OutputFormat, Request, Tool},
};
use crate::{
    history::{self, Entry, PassBack, Wording},
    ids::Ids,
    json::TextOr,
    model,
    refusal::{Refusal, refuse_if},
    rules::Rules,
    schema, settings, tools,
};

const WORDING: Wording = Wording {
    repeated_call: "Duplicate value for 'tool_call_id'",
    unanswered_call: "An assistant message with 'tool_calls' must be followed by tool messages \
        responding to each 'tool_call_id'. (insufficient tool messages following tool_calls \
        message)",
    stray_result: "Messages with role 'tool' must be a response to a preceding message with \
        'tool_calls'",
};
const STREAM_OPTIONS: &str = "stream_options should be set along with stream = true";
const NO_JSON_WORD: &str = "Prompt must contain the word 'json' in some form to use \
    'response_format' of type 'json_object'.";

pub(super) fn check(
    request: &Request,
    beta: bool,
    rules: &Rules,
    ids: &Ids,
) -> Result<(), Refusal> {
    refuse_if(request.messages.is_empty(), "Empty input messages")?;
    let flash = model::is_flash(&request.model);
    for (index, message) in request.messages.iter().enumerate() {
        message.check(index, rules.dialect, flash)?;
    }
    numbers(request)?;
    refuse_if(
        request.stream_options.is_some() && !request.streams(),
        STREAM_OPTIONS,
    )?;
    catalog(request, beta)?;
    output(request)?;

    let entries: Vec<_> = request.messages.iter().map(Message::entry).collect();
    history::pairing(&entries, &WORDING)?;
    if request.thinks() {
        PassBack::new(
            "reasoning_content",
            request.has_tools(),
            rules.reasoning,
            ids,
        )
        .check(&entries)?;
    }
    prefix(request, &entries)
}

fn numbers(request: &Request) -> Result<(), Refusal> {
    request.max_tokens.map_or(Ok(()), settings::max_tokens)?;
    settings::sampling(request.temperature, request.top_p)?;
    for (name, penalty) in [
        ("presence_penalty", request.presence_penalty),
        ("frequency_penalty", request.frequency_penalty),
    ] {
        if penalty.is_some_and(|penalty| penalty.abs() > 2.0) {
            return Err(Refusal::upstream(format!(
                "Invalid {name} value, the valid range of {name} is [-2, 2]"
            )));
        }
    }
    refuse_if(
        request.n.is_some_and(|n| n != 1),
        "Invalid n value (currently only n = 1 is supported)",
    )?;
    refuse_if(
        request
            .seed
            .is_some_and(|seed| i64::try_from(seed).is_err()),
        "Invalid seed value, the valid range of seed is [0, 2^63)",
    )?;
    refuse_if(
        request.top_logprobs.is_some() && request.logprobs != Some(true),
        "Invalid top_logprobs and logprobs value, logprobs must be set to true if top_logprobs is used.",
    )?;
    settings::top_logprobs(request.top_logprobs)
}

fn catalog(request: &Request, beta: bool) -> Result<(), Refusal> {
    let mut offered = Vec::new();
    for (index, tool) in request.tools.iter().flatten().enumerate() {
        if let Tool::Function { function } = tool {
            let mut tool = function.offered(&format!("tools[{index}].function"))?;
            // Chat enforces `strict` only under `/beta`.
            tool.strict &= beta;
            offered.push(tool);
        }
    }
    tools::check(
        &offered,
        request.choice()?,
        request.thinks(),
        request.response_format.is_some(),
    )
}

fn output(request: &Request) -> Result<(), Refusal> {
    match &request.stop {
        Some(TextOr::Text(stop)) => refuse_if(stop.is_empty(), settings::EMPTY_STOP)?,
        Some(TextOr::List(stops)) => settings::stops(stops)?,
        None => {}
    }
    match &request.response_format {
        Some(OutputFormat::JsonObject) => {
            let mut texts = request.messages.iter().flat_map(Message::texts);
            refuse_if(!texts.any(settings::mentions_json), NO_JSON_WORD)
        }
        Some(OutputFormat::JsonSchema { json_schema }) => {
            schema::check_output(&json_schema.schema, json_schema.strict)
        }
        Some(OutputFormat::Text | OutputFormat::Regex { .. }) | None => Ok(()),
    }
}

fn prefix(request: &Request, entries: &[Entry]) -> Result<(), Refusal> {
    let Some(index) = request.messages.iter().position(Message::is_prefix) else {
        return Ok(());
    };
    refuse_if(
        index + 1 < request.messages.len(),
        "Invalid completion message: prefix set true with message which is not final message",
    )?;
    refuse_if(
        matches!(request.response_format, Some(OutputFormat::JsonObject)),
        "response_format json_object should not be used with prefix",
    )?;
    let has_results = entries
        .iter()
        .any(|entry| matches!(entry, Entry::Result(_)));
    refuse_if(
        request.has_tools() || has_results,
        "Function call should not be used with prefix",
    )
}
