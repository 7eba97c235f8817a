//! A whole reply.

use super::{Error, ErrorKind, Message, Usage};
use crate::{
    Decision, ToolCall,
    wire::reply::{Finish, Transcript},
};

/// Why a valid reply ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FinishReason {
    /// The model had said all it meant to.
    Stop,
    /// The model waits for the results of its calls.
    ToolCalls,
    /// The output limit cut it short. None of its calls is offered.
    Length,
}

/// A valid reply: it has visible text or a call that can be run.
#[derive(Clone, Debug)]
pub struct Reply {
    reasoning: String,
    text: String,
    tool_calls: Vec<ToolCall>,
    finish_reason: FinishReason,
    usage: Usage,
    /// What the attempts before this one cost.
    wasted: Usage,
    decision: Decision,
}

impl Reply {
    pub(super) fn assemble(transcript: Transcript, decision: Decision) -> Result<Self, Error> {
        if transcript.calls.is_ambiguous() {
            let message = "a tool call fragment with no index came while several calls were open";
            return Err(Error::new(ErrorKind::InvalidReply, message));
        }
        let is_cut = transcript.finish == Some(Finish::Length);
        let calls = transcript.calls.named().filter(|_| !is_cut);
        let tool_calls: Vec<_> = calls.map(with_id).collect();
        Ok(Self {
            finish_reason: match (is_cut, tool_calls.is_empty()) {
                (true, _) => FinishReason::Length,
                (false, true) => FinishReason::Stop,
                (false, false) => FinishReason::ToolCalls,
            },
            reasoning: transcript.reasoning,
            text: transcript.text,
            tool_calls,
            usage: transcript.usage,
            wasted: Usage::default(),
            decision,
        })
    }

    pub(super) fn with_wasted(mut self, wasted: Usage) -> Self {
        self.wasted = wasted;
        self
    }

    /// The model's reasoning; empty if it had none.
    pub fn reasoning(&self) -> &str {
        &self.reasoning
    }

    /// The visible text.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The calls to run. Each needs a [`Message::tool_result`] in the next turn.
    pub fn tool_calls(&self) -> &[ToolCall] {
        &self.tool_calls
    }

    /// Why it ended.
    pub fn finish_reason(&self) -> FinishReason {
        self.finish_reason
    }

    /// The tokens of the attempt that gave this reply, and so the size of its context.
    pub fn usage(&self) -> Usage {
        self.usage
    }

    /// The tokens that the provider reported for every attempt, failed ones included.
    pub fn billed(&self) -> Usage {
        self.wasted + self.usage
    }

    /// What the bootstrap layer did with the request.
    pub fn decision(&self) -> &Decision {
        &self.decision
    }

    /// Whether the text holds DeepSeek's raw tool markup: a call that the server failed to parse.
    /// Such markup is never turned into a call.
    pub fn has_leaked_markup(&self) -> bool {
        let markers = ["｜DSML｜", "<|DSML|", "<｜tool▁call"];
        markers.iter().any(|marker| self.text.contains(marker))
    }

    /// The reply as a message for the history, reasoning included.
    pub fn to_message(&self) -> Message {
        Message::assistant(&self.text)
            .with_reasoning(&self.reasoning)
            .with_tool_calls(self.tool_calls.iter().cloned())
    }
}

/// Some servers give no id, and a result can't be paired without one.
fn with_id(call: ToolCall) -> ToolCall {
    if !call.id().is_empty() {
        return call;
    }
    let id = format!("call_{}", uuid::Uuid::new_v4().simple());
    ToolCall::new(id, call.name(), call.arguments())
}
