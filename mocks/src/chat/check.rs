//! What DeepSeek refuses in a request it could read.

use super::request::{Message, Request, Role};
use crate::{
    Dialect,
    history::{self, Wording},
    ids::Ids,
    json::WRONG_SHAPE,
    refusal::{Refusal, refuse_if},
    rules::Rules,
    settings,
};

const WORDING: Wording = Wording {
    reasoning_field: "reasoning_content",
    unanswered_call: "An assistant message with 'tool_calls' must be followed by tool messages \
        responding to each 'tool_call_id'. (insufficient tool messages following tool_calls \
        message)",
    stray_result: "Messages with role 'tool' must be a response to a preceding message with \
        'tool_calls'",
};
const EMPTY_ASSISTANT: &str = "Invalid assistant message: content or tool_calls must be set";
const STREAM_OPTIONS: &str = "stream_options should be set along with stream = true";

pub(super) fn check(request: &Request, rules: &Rules, ids: &Ids) -> Result<(), Refusal> {
    for (index, message) in request.messages.iter().enumerate() {
        if message.role == Role::Assistant {
            assistant(message, index, rules.dialect)?;
        }
    }
    request.max_tokens.map_or(Ok(()), settings::max_tokens)?;
    refuse_if(
        request.stream_options.is_some() && !request.streams(),
        STREAM_OPTIONS,
    )?;
    settings::tool_choice(request.thinks(), request.forces_a_tool())?;
    let entries: Vec<_> = request.messages.iter().map(Message::entry).collect();
    let rule = (request.thinks() && request.has_tools()).then_some(rules.reasoning);
    history::check(&entries, rule, ids, &WORDING)
}

fn assistant(message: &Message, index: usize, dialect: Dialect) -> Result<(), Refusal> {
    if message.reasoning.is_some() {
        if message.reasoning_content.is_some() {
            return Err(Refusal::upstream(format!(
                "{WRONG_SHAPE}: messages[{index}]: duplicate field `reasoning_content`"
            )));
        }
        if dialect == Dialect::OpenCodeGo {
            let message = format!("messages[{index}]: the `reasoning` field is not permitted");
            return Err(Refusal::gateway(400, message));
        }
    }
    refuse_if(
        message.content.is_none() && !message.has_calls(),
        EMPTY_ASSISTANT,
    )
}
