//! What an agent's task reads and changes in its chat.

use std::sync::atomic::Ordering;

use super::Chat;
use crate::{
    ToolCall,
    client::{
        Message,
        ending::{Ending, Shortfall},
        reply,
    },
};

#[cfg_attr(not(feature = "agent"), allow(dead_code))]
impl Chat {
    /// Another copy of the same chat, as if it had been saved and opened.
    pub(crate) fn duplicate(&self) -> Self {
        self.is_wait_shared.store(true, Ordering::Relaxed);
        Self {
            conversation: self.conversation.clone(),
            messages: self.messages.clone(),
            task: self.task.clone(),
            shells: self.shells.clone(),
            ending: self.ending,
            revision: self.revision.for_copy(),
            base_revision: self.base_revision.clone(),
            files: self.files.clone(),
            is_parsed: true,
            is_wait_shared: true.into(),
            has_task: false,
        }
    }

    /// Takes the history of a shortened chat that the model has answered.
    pub(crate) fn adopt_history(&mut self, shortened: Self) {
        self.messages = shortened.messages;
        self.task = shortened.task;
        self.ending = shortened.ending;
        self.revision.advance();
    }

    /// Says whether the task before this one was dropped.
    pub(crate) fn begin_task(&mut self) -> bool {
        std::mem::replace(&mut self.has_task, true)
    }

    pub(crate) fn end_task(&mut self) {
        self.has_task = false;
    }

    pub(crate) fn shortfall(&self) -> Option<Shortfall> {
        self.ending.map(|ending| ending.reason)
    }

    pub(crate) fn set_shortfall(&mut self, shortfall: Option<Shortfall>) {
        self.ending = shortfall.map(Ending::from);
        self.revision.advance();
    }

    pub(crate) fn is_wait_shared(&self) -> bool {
        self.is_wait_shared.load(Ordering::Relaxed)
    }

    /// The history, and then the messages that were accepted and have had no reply.
    pub(crate) fn split_at_unsent(&self) -> (&[Message], &[Message]) {
        self.messages.split_at(self.first_unsent())
    }

    /// How many of the messages with no reply are known to be in the last save.
    pub(crate) fn saved_unsent(&self) -> usize {
        self.task.saved_unsent
    }

    fn first_unsent(&self) -> usize {
        self.messages.len().saturating_sub(self.task.unsent)
    }

    pub(crate) fn accept(&mut self, message: Message) {
        self.task.unsent = self.split_at_unsent().1.len() + 1;
        self.messages.push(message);
        self.revision.advance();
    }

    /// Takes out the messages that have had no reply, but for the first `kept`.
    pub(crate) fn take_unsent(&mut self, kept: usize) -> Vec<Message> {
        let first = self.first_unsent();
        let kept = kept.min(self.messages.len() - first);
        let unsent = self.messages.split_off(first + kept);
        self.task.unsent = kept;
        if !unsent.is_empty() {
            self.set_shortfall(Some(Shortfall::Unanswered));
        }
        unsent
    }

    pub(crate) fn add_result(&mut self, result: Message) {
        self.messages.insert(self.first_unsent(), result);
        self.revision.advance();
    }

    pub(crate) fn waiting_id(&self) -> Option<&str> {
        self.task.waiting.as_deref()
    }

    /// Has a call of the last reply wait. Some servers give ids again, and an approval of the earlier
    /// call must not count for this one, so it then gets a new id.
    pub(crate) fn begin_wait(&mut self, call: &ToolCall) {
        let calls = self.messages.iter().flat_map(Message::tool_calls);
        let mut id = call.id().to_owned();
        if calls.filter(|other| other.id() == id).count() > 1 {
            id = reply::new_call_id();
            if let Some(reply) = self
                .messages
                .iter_mut()
                .rfind(|it| it.tool_calls().contains(call))
            {
                reply.replace_call(call, ToolCall::new(&id, call.name(), call.arguments()));
            }
        }
        if self.waiting_id() != Some(call.id()) {
            *self.is_wait_shared.get_mut() = false;
        }
        self.restore_wait(id);
    }

    pub(crate) fn restore_wait(&mut self, id: String) {
        self.task.waiting = Some(id);
        self.revision.advance();
    }

    /// Gives the id of the call that waited until now.
    pub(crate) fn end_wait(&mut self) -> Option<String> {
        let id = self.task.waiting.take()?;
        self.revision.advance();
        Some(id)
    }
}
