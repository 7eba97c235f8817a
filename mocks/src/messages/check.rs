//! What DeepSeek refuses in a Messages request it could read.

use super::request::{Block, Message, Request, Role};
use crate::{
    history::{self, Entry, Wording},
    ids::Ids,
    refusal::Refusal,
    rules::Rules,
    settings,
};

const WORDING: Wording = Wording {
    reasoning_field: "content[].thinking",
    unanswered_call: "Each `tool_use` block must have a `tool_result` block in the next message",
    stray_result: "Each `tool_result` block must have a `tool_use` block in the previous message",
};

pub(super) fn check(request: &Request, rules: &Rules, ids: &Ids) -> Result<(), Refusal> {
    settings::max_tokens(request.max_tokens)?;
    let choice = request.tool_choice.as_ref().map(|choice| &*choice.kind);
    settings::tool_choice(request.thinks(), matches!(choice, Some("any" | "tool")))?;
    let entries: Vec<_> = request.messages.iter().flat_map(entries).collect();
    let has_tools = request.tools.iter().flatten().next().is_some();
    let rule = (request.thinks() && has_tools).then_some(rules.reasoning);
    history::check(&entries, rule, ids, &WORDING)
}

/// A message's results, then the message itself, so no later message can answer the same calls.
fn entries(message: &Message) -> Vec<Entry<'_>> {
    let (mut entries, mut calls, mut reasoned) = (Vec::new(), Vec::new(), false);
    for block in &message.content {
        match block {
            Block::Thinking { .. } => reasoned = true,
            Block::ToolUse { id } => calls.push(id.as_str()),
            Block::ToolResult { tool_use_id } => {
                let id = (message.role == Role::User).then_some(tool_use_id.as_str());
                entries.push(Entry::Result(id));
            }
            Block::Other => {}
        }
    }
    let only_results = entries.len() == message.content.len();
    entries.push(match message.role {
        Role::Assistant => Entry::Assistant { reasoned, calls },
        Role::User if !only_results => Entry::User,
        Role::User | Role::System => Entry::Other,
    });
    entries
}
