//! The structure of a history: its turns, and which calls have their results.

use std::ops::Range;

use super::{Message, Role};
use crate::ToolCall;

/// The result of a call that has none. The model must not assume either outcome.
pub(crate) const INTERRUPTED: &str = "This call was interrupted before it gave a result. It may have \
                                      run, in whole or in part. Check its effects before you repeat it.";

/// Each call that has no result, with the position where that result belongs.
pub(super) fn unanswered<'m>(messages: &[&'m Message]) -> Vec<(usize, &'m ToolCall)> {
    let mut found = Vec::new();
    for (at, message) in messages.iter().enumerate() {
        if message.tool_calls().is_empty() {
            continue;
        }
        let after = messages[at + 1..].iter();
        let results: Vec<_> = after.map_while(|next| next.tool_call_id()).collect();
        let calls = message.tool_calls().iter();
        let open = calls.filter(|call| !results.contains(&call.id()));
        found.extend(open.map(|call| (at + 1 + results.len(), call)));
    }
    found
}

/// Where each turn starts: at a user message that follows no other.
pub(super) fn turn_starts(messages: &[Message]) -> Vec<usize> {
    let is_user = |at: usize| messages[at].role() == Role::User;
    let starts = (0..messages.len()).filter(|&at| is_user(at) && (at == 0 || !is_user(at - 1)));
    starts.collect()
}

/// Takes out the oldest messages but the system prompt, so that at most `limit` others are left.
///
/// Whole turns go first, and then the oldest replies of the last turn, each with its results. That
/// turn's request and its last reply stay, whatever the limit.
pub(crate) fn trim(messages: &mut Vec<Message>, limit: usize) -> Vec<Message> {
    let turns = old_turns(messages, limit);
    let mut dropped: Vec<_> = messages.drain(turns).collect();
    let replies = old_replies(messages, limit);
    dropped.extend(messages.drain(replies));
    dropped
}

fn prompt_length(messages: &[Message]) -> usize {
    let is_prompt = |message: &&Message| message.role() == Role::System;
    messages.iter().take_while(is_prompt).count()
}

fn old_turns(messages: &[Message], limit: usize) -> Range<usize> {
    let first = prompt_length(messages);
    if messages.len() - first <= limit {
        return first..first;
    }
    let starts = turn_starts(messages);
    let fitting = starts.iter().find(|&&at| messages.len() - at <= limit);
    first..fitting.or(starts.last()).copied().unwrap_or(first)
}

fn old_replies(messages: &[Message], limit: usize) -> Range<usize> {
    let excess = (messages.len() - prompt_length(messages)).saturating_sub(limit);
    let replies = (0..messages.len()).filter(|&at| messages[at].role() == Role::Assistant);
    let replies: Vec<_> = replies.collect();
    let (Some(&first), Some(&last)) = (replies.first(), replies.last()) else {
        return 0..0;
    };
    let kept = replies.into_iter().find(|at| at - first >= excess);
    first..kept.unwrap_or(last)
}
