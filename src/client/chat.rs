//! A history and its conversation, kept in step.

use std::{
    borrow::Cow,
    sync::atomic::{AtomicBool, Ordering},
};

use futures_util::TryStreamExt;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{
    Client, Delivery, Error, Event, FinishReason, Handling, Message, Options, Reply, ReplyStream,
    Role,
    ending::{Ending, Shortfall},
    history,
    open_task::OpenTask,
    reply,
    revision::{self, Revision},
    store::KnownFiles,
};
use crate::{
    Conversation, ToolCall,
    conversation::{
        saved::{self, Schema},
        shell_record::ShellRecords,
    },
};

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

#[derive(Serialize, Deserialize)]
#[serde(expecting = "a saved chat")]
struct SavedChat<'a> {
    schema: Schema,
    conversation: Conversation,
    messages: Cow<'a, [Message]>,
    #[serde(default, skip_serializing_if = "OpenTask::is_empty")]
    task: OpenTask,
    #[serde(default, skip_serializing_if = "ShellRecords::is_empty")]
    shells: ShellRecords,
    #[serde(skip_serializing_if = "Option::is_none")]
    ending: Option<Ending>,
    #[serde(default, skip_serializing_if = "Revision::is_first")]
    revision: Revision,
}

impl Serialize for Chat {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.is_wait_shared.store(true, Ordering::Relaxed);
        let saved = SavedChat {
            schema: Schema,
            conversation: self.conversation.clone(),
            messages: Cow::Borrowed(&self.messages),
            task: self.task.clone(),
            shells: self.shells.clone(),
            ending: self.ending,
            revision: self.revision.clone(),
        };
        saved.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Chat {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let saved = SavedChat::deserialize(deserializer)?;
        Ok(Self {
            conversation: saved.conversation,
            messages: saved.messages.into_owned(),
            task: OpenTask {
                saved_unsent: saved.task.unsent,
                ..saved.task
            },
            shells: saved.shells,
            ending: saved.ending,
            base_revision: Some(saved.revision.name()),
            revision: saved.revision,
            files: KnownFiles::default(),
            is_parsed: true,
            is_wait_shared: true.into(),
            has_task: false,
        })
    }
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
        // The layers move a copy of the handle, so a turn that fails has nothing to undo.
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

/// For an agent's task.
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

impl std::str::FromStr for Chat {
    type Err = serde_json::Error;

    fn from_str(saved: &str) -> Result<Self, Self::Err> {
        saved::parse(saved)
    }
}
