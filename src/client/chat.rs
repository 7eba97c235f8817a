//! A history and its conversation, kept in step.

use std::borrow::Cow;

use futures_util::TryStreamExt;
use serde::{Deserialize, Serialize};

use super::{
    Client, Delivery, Error, Event, Handling, Message, Options, Reply, ReplyStream, Role, history,
    open_task::OpenTask, reply,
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
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(expecting = "a saved chat")]
pub struct Chat {
    schema: Schema,
    conversation: Conversation,
    messages: Vec<Message>,
    #[serde(default, skip_serializing_if = "OpenTask::is_empty")]
    task: OpenTask,
    #[serde(default, skip_serializing_if = "ShellRecords::is_empty")]
    pub(crate) shells: ShellRecords,
    /// Set for the one save that ends a call's wait, to that call's id.
    #[serde(skip)]
    pub(crate) decided_call: Option<String>,
}

impl Chat {
    /// An empty chat on a new conversation.
    pub fn new() -> Self {
        Self::default()
    }

    /// A chat that goes on from a handle and a history that you hold.
    pub fn from_parts(conversation: Conversation, messages: Vec<Message>) -> Self {
        Self {
            schema: Schema,
            conversation,
            messages,
            task: OpenTask::default(),
            shells: ShellRecords::new(),
            decided_call: None,
        }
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
        self.task.unsent = 0;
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
        let mut fork = self.copy_on(self.conversation.branch());
        fork.end_wait();
        fork
    }

    pub(crate) fn copy_on(&self, conversation: Conversation) -> Self {
        Self {
            task: self.task.clone(),
            shells: self.shells.clone(),
            ..Self::from_parts(conversation, self.messages.clone())
        }
    }

    /// Drops the oldest messages until at most `limit` follow the system prompt, and gives them.
    ///
    /// Whole turns go first, and then the last turn's oldest replies, each with its results. That
    /// turn's request and its last reply stay, whatever the limit.
    pub fn trim(&mut self, limit: usize) -> Vec<Message> {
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
                ticket.adopt(&fork);
            }
        }))
    }
}

/// For an agent's task.
impl Chat {
    /// The history, and then the messages that were accepted and have had no reply.
    #[cfg_attr(not(feature = "agent"), allow(dead_code))]
    pub(crate) fn split_at_unsent(&self) -> (&[Message], &[Message]) {
        self.messages.split_at(self.first_unsent())
    }

    fn first_unsent(&self) -> usize {
        self.messages.len().saturating_sub(self.task.unsent)
    }

    #[cfg_attr(not(feature = "agent"), allow(dead_code))]
    pub(crate) fn accept(&mut self, message: Message) {
        self.task.unsent = self.split_at_unsent().1.len() + 1;
        self.messages.push(message);
    }

    #[cfg_attr(not(feature = "agent"), allow(dead_code))]
    pub(crate) fn take_unsent(&mut self) -> Vec<Message> {
        let unsent = self.messages.split_off(self.first_unsent());
        self.task.unsent = 0;
        unsent
    }

    #[cfg_attr(not(feature = "agent"), allow(dead_code))]
    pub(crate) fn add_result(&mut self, result: Message) {
        self.messages.insert(self.first_unsent(), result);
    }

    pub(crate) fn waiting_id(&self) -> Option<&str> {
        self.task.waiting.as_deref()
    }

    /// Has a call of the last reply wait. Some servers give ids again, and an approval of the earlier
    /// call must not count for this one, so it then gets a new id.
    #[cfg_attr(not(feature = "agent"), allow(dead_code))]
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
        self.task.waiting = Some(id);
    }

    /// Gives the id of the call that waited until now.
    pub(crate) fn end_wait(&mut self) -> Option<String> {
        self.task.waiting.take()
    }
}

impl std::str::FromStr for Chat {
    type Err = serde_json::Error;

    fn from_str(saved: &str) -> Result<Self, Self::Err> {
        saved::parse(saved)
    }
}
