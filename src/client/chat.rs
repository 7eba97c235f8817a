//! A history and its conversation, kept in step.

use futures_util::TryStreamExt;
use serde::{Deserialize, Serialize};

use super::{Client, Delivery, Error, Event, Message, Options, Reply, ReplyStream};
use crate::{
    Conversation,
    conversation::saved::{self, Schema},
};

/// A conversation's messages and handle. It saves both through serde, and resumes through serde
/// or `parse`, which also takes the BOM that an editor may have added.
///
/// A turn is all or nothing: one that fails or is dropped leaves the history and the stage as they
/// were, so it can be sent again.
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
        let events = client.exchange(options, self.messages.iter().chain(&input), &fork, delivery);
        let mut uncommitted = Some((input, ticket));
        ReplyStream::new(events.inspect_ok(move |event| {
            if let Event::Done(reply) = event
                && let Some((input, ticket)) = uncommitted.take()
            {
                self.messages.extend(input);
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
