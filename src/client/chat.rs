//! A history and its conversation, kept in step.

use std::borrow::Cow;

use futures_util::TryStreamExt;
use serde::{Deserialize, Serialize};

use super::{Client, Delivery, Error, Event, Message, Options, Reply, ReplyStream, Role, history};
use crate::{
    Conversation, ToolCall,
    conversation::saved::{self, Schema},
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
        }
    }

    /// The handle.
    pub fn conversation(&self) -> &Conversation {
        &self.conversation
    }

    /// The history, as the caller wrote it and not as the layers sent it.
    pub fn messages(&self) -> &[Message] {
        &self.messages
    }

    /// The history, to add a system prompt to it or to compact it.
    pub fn messages_mut(&mut self) -> &mut Vec<Message> {
        &mut self.messages
    }

    /// The calls that have no result, as after a crash. Send their results with the next request if
    /// you know them. Each is put after its call, whatever was said in between.
    pub fn unanswered_calls(&self) -> Vec<&ToolCall> {
        let unanswered = history::Pairing::of(&self.messages).unanswered;
        unanswered.into_iter().map(|(_, call)| call).collect()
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
        let has_reply = self.messages.iter().any(|it| it.role() == Role::Assistant);
        if !has_reply && !self.conversation.is_exempt() {
            self.conversation.reset();
        }
        dropped
    }

    /// A copy with a conversation of its own, in the same stage. Neither affects the other.
    #[must_use]
    pub fn fork(&self) -> Self {
        Self::from_parts(self.conversation.branch(), self.messages.clone())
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
        self.turn(client, options, input.to_vec(), Delivery::Whole)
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
        self.turn(client, options, input.to_vec(), Delivery::Streamed)
    }

    pub(crate) fn turn(
        &mut self,
        client: &Client,
        options: &Options,
        input: Vec<Message>,
        delivery: Delivery,
    ) -> ReplyStream<'_> {
        // The layers move a copy of the handle, so a turn that fails has nothing to undo.
        let (fork, ticket) = self.conversation.fork();
        let messages = self.messages.iter().chain(&input).map(Cow::Borrowed);
        let messages = history::mended(messages.collect());
        let events = client.exchange(options, messages.iter().map(AsRef::as_ref), &fork, delivery);
        let mut uncommitted = Some((input, ticket));
        ReplyStream::new(events.inspect_ok(move |event| {
            if let Event::Done(reply) = event
                && let Some((input, ticket)) = uncommitted.take()
            {
                let sent = self.messages.drain(..).chain(input).map(Cow::Owned);
                let sent = history::mended(sent.collect());
                self.messages.extend(sent.into_iter().map(Cow::into_owned));
                self.messages.push(reply.to_message());
                ticket.adopt(&fork);
            }
        }))
    }
}

impl std::str::FromStr for Chat {
    type Err = serde_json::Error;

    fn from_str(saved: &str) -> Result<Self, Self::Err> {
        saved::parse(saved)
    }
}
