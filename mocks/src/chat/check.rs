//! What DeepSeek refuses in a request it could read.

use std::collections::HashSet;

use super::request::{Message, Request, Role, WRONG_SHAPE};
use crate::{Dialect, ReasoningRule, ids::Ids, refusal::Refusal, rules::Rules};

const MAX_TOKENS: i64 = 393_216;

const MISSING_REASONING: &str =
    "The `reasoning_content` in the thinking mode must be passed back to the API.";
const FORCED_TOOL: &str = "Thinking mode does not support this tool_choice";
const EMPTY_ASSISTANT: &str = "Invalid assistant message: content or tool_calls must be set";
const UNANSWERED_CALL: &str = "An assistant message with 'tool_calls' must be followed by tool \
    messages responding to each 'tool_call_id'. (insufficient tool messages following tool_calls \
    message)";
const STRAY_RESULT: &str =
    "Messages with role 'tool' must be a response to a preceding message with 'tool_calls'";
const STREAM_OPTIONS: &str = "stream_options should be set along with stream = true";

pub(super) fn check(request: &Request, rules: &Rules, ids: &Ids) -> Result<(), Refusal> {
    for (index, message) in request.messages.iter().enumerate() {
        if message.role == Role::Assistant {
            assistant(message, index, rules.dialect)?;
        }
    }
    settings(request)?;
    pairing(&request.messages)?;
    if request.thinks() && request.has_tools() {
        reasoning(&request.messages, rules.reasoning, ids)?;
    }
    Ok(())
}

fn refuse_if(broken: bool, message: &str) -> Result<(), Refusal> {
    if broken {
        Err(Refusal::upstream(message))
    } else {
        Ok(())
    }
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

fn settings(request: &Request) -> Result<(), Refusal> {
    if request
        .max_tokens
        .is_some_and(|max| !(1..=MAX_TOKENS).contains(&max))
    {
        return Err(Refusal::upstream(format!(
            "Invalid max_tokens value, the valid range of max_tokens is [1, {MAX_TOKENS}]"
        )));
    }
    refuse_if(
        request.stream_options.is_some() && !request.streams(),
        STREAM_OPTIONS,
    )?;
    refuse_if(request.thinks() && request.forces_a_tool(), FORCED_TOOL)
}

/// Each call needs one result, in any order, before a message of any other role.
fn pairing(messages: &[Message]) -> Result<(), Refusal> {
    let mut waiting = HashSet::new();
    for message in messages {
        if message.role == Role::Tool {
            let id = message.tool_call_id.as_deref();
            refuse_if(!id.is_some_and(|id| waiting.remove(id)), STRAY_RESULT)?;
            continue;
        }
        refuse_if(!waiting.is_empty(), UNANSWERED_CALL)?;
        if message.role == Role::Assistant {
            waiting.extend(message.call_ids());
        }
    }
    refuse_if(!waiting.is_empty(), UNANSWERED_CALL)
}

fn reasoning(messages: &[Message], rule: ReasoningRule, ids: &Ids) -> Result<(), Refusal> {
    let lacks = |message: &Message| {
        message.role == Role::Assistant && !matches!(message.reasoning_content, Some(Some(_)))
    };
    let remembered =
        |message: &Message| message.has_calls() && message.call_ids().all(|id| ids.issued(id));
    let missing = match rule {
        ReasoningRule::Stated => messages.iter().any(lacks),
        ReasoningRule::Measured => messages
            .iter()
            .rev()
            .take_while(|message| message.role != Role::User)
            .any(|message| lacks(message) && !remembered(message)),
    };
    refuse_if(missing, MISSING_REASONING)
}
