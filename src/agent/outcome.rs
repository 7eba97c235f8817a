//! How a task ended.

use super::held_chat::ReturnedChat;
use crate::{
    ToolCall,
    client::{Chat, Message, Reply, Usage},
};

/// Why a task stopped. After any of them the chat can go on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum End {
    /// The model answered with no call.
    Finished,
    /// The output limit cut the last reply short.
    OutputLimit,
    /// The step limit was reached, with more to do.
    StepLimit,
    /// [`Control::cancel`](super::Control::cancel) was called.
    Cancelled,
    /// The review left a call for a person to decide. [`Outcome::waiting_call`] has it.
    Waiting,
    /// The task's budget is spent, with more to do.
    Budget,
    /// There was nothing to resume: the last message got no reply, and came back as `unsent`.
    Unanswered,
}

/// What a task came to.
#[derive(Clone, Debug)]
pub struct Outcome {
    pub(super) end: End,
    pub(super) text: String,
    pub(super) waiting_call: Option<ToolCall>,
    pub(super) progress: Progress,
}

/// What a task has done so far.
#[derive(Clone, Debug, Default)]
pub(super) struct Progress {
    pub(super) reply: Option<Reply>,
    pub(super) steps: usize,
    pub(super) billed: Usage,
    /// The input and the steering that got no reply.
    pub(super) unsent: Vec<Message>,
    pub(super) chat: Option<ReturnedChat>,
}

impl Outcome {
    /// Why it stopped.
    pub fn end(&self) -> End {
        self.end
    }

    /// The text of the last reply, or of the answer that a resumed chat already had.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The last reply, if the task got one.
    pub fn reply(&self) -> Option<&Reply> {
        self.progress.reply.as_ref()
    }

    /// How many replies it got.
    pub fn steps(&self) -> usize {
        self.progress.steps
    }

    /// The tokens that providers reported for all of its requests, failed attempts included.
    pub fn billed(&self) -> Usage {
        self.progress.billed
    }

    /// Your messages that got no reply, and so are not in the chat.
    pub fn unsent(&self) -> &[Message] {
        &self.progress.unsent
    }

    /// The call that waits for approval.
    pub fn waiting_call(&self) -> Option<&ToolCall> {
        self.waiting_call.as_ref()
    }

    /// The chat, if the task owned it.
    pub fn into_chat(self) -> Option<Chat> {
        Some(self.progress.chat?.0)
    }
}
