//! The structure of a history: its turns, and which calls have their results.

use std::{borrow::Cow, ops::Range};

use super::{Message, Role};
use crate::ToolCall;

/// The result of a call that has none. The model must not assume either outcome.
pub(crate) const INTERRUPTED: &str = "This call was interrupted before it gave a result. It may have \
                                      run, in whole or in part. Check its effects before you repeat it.";

/// Which call each result answers: the latest with its id that has none yet.
pub(super) struct Pairing<'m> {
    /// For a result, the position of the reply that asked for it. For any other message, its own.
    places: Vec<usize>,
    /// The calls that have no result, each with its reply's position.
    pub(super) unanswered: Vec<(usize, &'m ToolCall)>,
}

impl<'m> Pairing<'m> {
    pub(super) fn of(messages: impl IntoIterator<Item = &'m Message>) -> Self {
        let mut places = Vec::new();
        let mut unanswered: Vec<(usize, &ToolCall)> = Vec::new();
        for (at, message) in messages.into_iter().enumerate() {
            let id = message.tool_call_id();
            let answered =
                id.and_then(|id| unanswered.iter().rposition(|(_, call)| call.id() == id));
            places.push(answered.map_or(at, |found| unanswered.remove(found).0));
            unanswered.extend(message.tool_calls().iter().map(|call| (at, call)));
        }
        Self { places, unanswered }
    }
}

fn in_order<M>(placed: impl Iterator<Item = (usize, M)>) -> Vec<M> {
    let mut placed: Vec<_> = placed.collect();
    placed.sort_by_key(|(place, _)| *place);
    placed.into_iter().map(|(_, message)| message).collect()
}

/// The history as providers require it: right after each reply, a result for each of its calls.
pub(super) fn mended(messages: Vec<Cow<'_, Message>>) -> Vec<Cow<'_, Message>> {
    let Pairing { places, unanswered } = Pairing::of(messages.iter().map(AsRef::as_ref));
    let interrupted: Vec<_> = unanswered
        .into_iter()
        .map(|(at, call)| (at, Cow::Owned(Message::tool_result(call.id(), INTERRUPTED))))
        .collect();
    in_order(places.into_iter().zip(messages).chain(interrupted))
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
    // A result that came late must go or stay with its call.
    let places = Pairing::of(&*messages).places;
    *messages = in_order(places.into_iter().zip(messages.drain(..)));
    let turns = old_turns(messages, limit);
    let mut dropped: Vec<_> = messages.drain(turns).collect();
    let replies = old_replies(messages, limit);
    dropped.extend(messages.drain(replies));
    dropped
}

pub(crate) fn prompt_length(messages: &[Message]) -> usize {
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
