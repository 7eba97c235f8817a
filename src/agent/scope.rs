//! What a chat's history tells a shell about one call.

use std::sync::Mutex;

use crate::{
    ToolCall,
    client::{Chat, Message},
    tools::scope::{CallScope, EarlierCall, SavedShells},
};

/// The scope of `call`, which is the last reply's first call that has no result.
pub(super) fn of_call(chat: &Chat, call: &ToolCall) -> CallScope {
    let messages = chat.messages();
    let last_reply = messages
        .iter()
        .rposition(|message| !message.tool_calls().is_empty());
    let mut earlier = Vec::new();
    for (at, message) in messages.iter().enumerate() {
        let is_in_this_reply = Some(at) == last_reply;
        for other in message.tool_calls() {
            let result = result_of(other, &messages[at + 1..]);
            if other.name() == call.name() && (result.is_some() || !is_in_this_reply) {
                earlier.push(EarlierCall {
                    call: other.clone(),
                    is_in_this_reply,
                    may_have_run: !result.is_some_and(says_not_run),
                });
            }
        }
    }
    CallScope {
        chat: Some(chat.conversation().id().into()),
        call: call.clone(),
        earlier,
        has_history: true,
        saved: Mutex::new(SavedShells {
            records: chat.shells.clone(),
            is_updated: false,
        }),
    }
}

fn result_of<'m>(call: &ToolCall, later: &'m [Message]) -> Option<&'m Message> {
    let before_next_calls = later
        .iter()
        .take_while(|message| message.tool_calls().is_empty());
    let mut results = before_next_calls.filter(|message| message.tool_call_id() == Some(call.id()));
    results.next()
}

/// The result of a call that was declined, overtaken or never started opens with such a sentence.
fn says_not_run(result: &Message) -> bool {
    let result = result.text();
    let first_sentence = result.split(['.', '\n']).next().unwrap_or_default();
    first_sentence.ends_with(", so it did not run")
}
