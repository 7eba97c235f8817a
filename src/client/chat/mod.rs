//! A history and its conversation, kept in step.
//!
//! `saved_form` is the chat's JSON, and `for_task` has the methods that only the agent loop uses.

mod for_task;
mod saved_form;

use std::{borrow::Cow, sync::atomic::AtomicBool};

use futures_util::TryStreamExt;

use super::{
    Client, Delivery, Error, Event, FinishReason, Handling, Message, Options, Reply, ReplyStream,
    Role,
    ending::{Ending, Shortfall},
    history,
    open_task::OpenTask,
    revision::{self, Revision},
    store::KnownFiles,
};
use crate::{Conversation, ToolCall, conversation::shell_record::ShellRecords};

/// A conversation's messages and handle. It saves both through serde, and resumes through serde
/// or `parse`, which also takes the BOM that an editor may have added.
///
/// A turn is all or nothing: one that fails or is dropped leaves the history and the stage as they
/// were, so it can be sent again. A call that has no result by the next request is given one, which
/// says that it was interrupted and may have run.
#[derive(Debug, Default)]
pub struct Chat {
    conversation: Conversation,
    messages: Vec<Message>,
    task: OpenTask,
    pub(crate) shells: ShellRecords,
    ending: Option<Ending>,
    pub(super) revision: Revision,
    base_revision: Option<String>,
    pub(super) files: KnownFiles,
    /// Whether it was read from a save, and not made in this process.
    pub(super) is_parsed: bool,
    /// Whether another copy may hold the waiting call, and could have it approved as well.
    is_wait_shared: AtomicBool,
    /// Set while a task runs, so the next one finds it set if that task was dropped.
    has_task: bool,
}

impl Chat {
    /// An empty chat on a new conversation.
    pub fn new() -> Self {
        Self::default()
    }

    /// A chat that goes on from a handle and a history that you hold.
    pub fn from_parts(conversation: Conversation, messages: Vec<Message>) -> Self {
        let mut chat = Self {
            conversation,
            messages,
            ..Self::default()
        };
        chat.revision.advance();
        chat
    }

    /// Names the chat's present state. Every change gives a new name, which no other copy's change has.
    pub fn revision(&self) -> String {
        self.revision.name()
    }

    /// The revision that this copy was parsed at, or that a task last saved. It is `"0"` for a new chat.
    ///
    /// In a store of your own, keep [`revision`](Self::revision) beside the chat, and write only where the
    /// stored one equals this. Otherwise fail with [`StaleChat`](super::StaleChat).
    pub fn base_revision(&self) -> &str {
        self.base_revision.as_deref().unwrap_or(revision::FIRST)
    }

    /// Makes the present revision the [base](Self::base_revision), once a store of your own has it. A task
    /// does this itself after its hooks.
    pub fn mark_saved(&mut self) {
        self.base_revision = Some(self.revision());
        self.task.saved_unsent = self.task.unsent;
    }

    /// The handle.
    pub fn conversation(&self) -> &Conversation {
        &self.conversation
    }

    /// The history, as the caller wrote it and not as the layer sent it.
    pub fn messages(&self) -> &[Message] {
        &self.messages
    }

    /// The history, to add a system prompt to it or to compact it.
    pub fn messages_mut(&mut self) -> &mut Vec<Message> {
        // There is no telling which they are afterwards, so they become history.
        (self.task.unsent, self.task.saved_unsent) = (0, 0);
        self.revision.advance();
        &mut self.messages
    }

    /// The calls that have no result, as after a crash. Send their results with the next request if
    /// you know them. Each is put after its call, whatever was said in between.
    pub fn unanswered_calls(&self) -> Vec<&ToolCall> {
        let unanswered = history::Pairing::of(&self.messages).unanswered;
        unanswered.into_iter().map(|(_, call)| call).collect()
    }

    /// The call that waits for a person's approval, if an agent's task ended at one and no message
    /// has overtaken it.
    pub fn waiting_call(&self) -> Option<&ToolCall> {
        let id = self.waiting_id().filter(|_| self.task.unsent == 0)?;
        self.unanswered_calls()
            .into_iter()
            .rfind(|call| call.id() == id)
    }

    /// How many times the user has spoken. Each turn runs up to the next.
    pub fn turns(&self) -> usize {
        history::turn_starts(&self.messages).len()
    }

    /// Keeps the first `turns` turns, and gives the messages after them.
    ///
    /// With no reply left, the next request is bootstrapped again, unless the conversation was made
    /// [native](Conversation::native).
    pub fn rewind(&mut self, turns: usize) -> Vec<Message> {
        let Some(&end) = history::turn_starts(&self.messages).get(turns) else {
            return Vec::new();
        };
        let dropped = self.messages.split_off(end);
        self.task = OpenTask::default();
        self.ending = None;
        self.revision.advance();
        let has_reply = self.messages.iter().any(|it| it.role() == Role::Assistant);
        if !has_reply && !self.conversation.is_exempt() {
            self.conversation.reset();
        }
        dropped
    }

    /// A copy with a conversation of its own, in the same stage. Neither affects the other, so a
    /// [waiting call](Self::waiting_call) can't be approved in the copy.
    #[must_use]
    pub fn fork(&self) -> Self {
        let mut fork = Self {
            task: self.task.clone(),
            shells: self.shells.clone(),
            ending: self.ending,
            ..Self::from_parts(self.conversation.branch(), self.messages.clone())
        };
        fork.end_wait();
        fork
    }

    /// Drops the oldest messages until at most `limit` follow the system prompt, and gives them.
    ///
    /// Whole turns go first, and then the last turn's oldest replies, each with its results. That
    /// turn's request and its last reply stay, whatever the limit.
    pub fn trim(&mut self, limit: usize) -> Vec<Message> {
        self.revision.advance();
        history::trim(&mut self.messages, limit)
    }

    /// Takes a turn that is not streamed. `input` is a user message, or the last calls' results.
    ///
    /// # Errors
    ///
    /// Those of [`Client::send`].
    pub async fn send(
        &mut self,
        client: &Client,
        options: &Options,
        input: &[Message],
    ) -> Result<Reply, Error> {
        self.turn(client, options, input.to_vec(), Delivery::Whole.into())
            .reply()
            .await
    }

    /// Takes a streamed turn. It joins the history as [`Event::Done`] is handed on.
    pub fn stream(
        &mut self,
        client: &Client,
        options: &Options,
        input: &[Message],
    ) -> ReplyStream<'_> {
        self.turn(client, options, input.to_vec(), Delivery::Streamed.into())
    }

    pub(crate) fn turn(
        &mut self,
        client: &Client,
        options: &Options,
        input: Vec<Message>,
        handling: Handling,
    ) -> ReplyStream<'_> {
        // The layer advances a copy of the conversation, so a turn that fails has nothing to undo.
        let (fork, ticket) = self.conversation.fork();
        let messages = self.messages.iter().chain(&input).map(Cow::Borrowed);
        let messages = history::mended(messages.collect());
        let events = client.exchange(options, messages.iter().map(AsRef::as_ref), &fork, handling);
        let mut uncommitted = Some((input, ticket));
        ReplyStream::new(events.inspect_ok(move |event| {
            if let Event::Done(reply) = event
                && let Some((input, ticket)) = uncommitted.take()
            {
                let sent = self.messages.drain(..).chain(input).map(Cow::Owned);
                let sent = history::mended(sent.collect());
                self.messages.extend(sent.into_iter().map(Cow::into_owned));
                self.messages.push(reply.to_message());
                self.task = OpenTask::default();
                let is_cut = reply.finish_reason() == FinishReason::Length;
                self.ending = is_cut.then(|| Shortfall::OutputLimit.into());
                self.revision.advance();
                ticket.adopt(&fork);
            }
        }))
    }
}
