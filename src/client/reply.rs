//! A whole reply.

use std::{collections::HashSet, mem};

use serde::{Deserialize, de::IgnoredAny};

use super::{Error, ErrorKind, Message, Usage, draft::Draft, pass_back::PassBack};
use crate::{
    Decision, ToolCall,
    wire::reply::{Finish, ReplyIdentity},
};

/// Why a valid reply ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FinishReason {
    /// The model had said all it meant to.
    Stop,
    /// The model waits for the results of its calls.
    ToolCalls,
    /// The output limit cut it short, or a call's arguments stop short. None of its calls is offered.
    Length,
}

/// A valid reply: it has visible text or a call that can be run.
#[derive(Clone, Debug)]
pub struct Reply {
    identity: ReplyIdentity,
    pass_back: PassBack,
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
    /// Empties the draft, unless it fails.
    pub(super) fn assemble(
        draft: &mut Draft,
        identity: ReplyIdentity,
        decision: Decision,
    ) -> Result<Self, Error> {
        let transcript = &mut draft.transcript;
        if transcript.calls.is_ambiguous() {
            let message = "a tool call fragment with no index came while several calls were open";
            return Err(Error::new(ErrorKind::InvalidReply, message));
        }
        let mut ids = HashSet::new();
        let calls = transcript.calls.named();
        let mut tool_calls: Vec<_> = calls.map(|call| with_own_id(call, &mut ids)).collect();
        let is_cut =
            transcript.finish == Some(Finish::Length) || tool_calls.iter().any(stops_short);
        if is_cut {
            tool_calls.clear();
        }
        if is_cut && transcript.text.trim().is_empty() {
            let message = "the reply has no text, and a tool call's arguments stop short";
            return Err(Error::new(ErrorKind::EmptyReply, message));
        }
        Ok(Self {
            identity,
            pass_back: mem::take(&mut draft.pass_back),
            finish_reason: match (is_cut, tool_calls.is_empty()) {
                (true, _) => FinishReason::Length,
                (false, true) => FinishReason::Stop,
                (false, false) => FinishReason::ToolCalls,
            },
            reasoning: mem::take(&mut transcript.reasoning),
            text: mem::take(&mut transcript.text),
            tool_calls,
            usage: transcript.usage,
            wasted: Usage::default(),
            decision,
        })
    }

    /// `decision` is that of the last second try, if there was one.
    pub(super) fn after_tries(mut self, wasted: Usage, decision: Option<Decision>) -> Self {
        self.wasted = wasted;
        self.decision = decision.unwrap_or(self.decision);
        self
    }

    /// The provider's id for it; empty if it gave none.
    pub fn id(&self) -> &str {
        &self.identity.id
    }

    /// The model that answered, which a gateway or an alias may have chosen; empty if not given.
    pub fn model(&self) -> &str {
        &self.identity.model
    }

    /// The model's reasoning; empty if it had none.
    pub fn reasoning(&self) -> &str {
        &self.reasoning
    }

    /// The visible text.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The text, parsed. See [`Options::with_json_mode`](super::Options::with_json_mode).
    ///
    /// # Errors
    ///
    /// [`ErrorKind::InvalidJson`], which says where the text went wrong and keeps all of it.
    pub fn json<'a, T: Deserialize<'a>>(&'a self) -> Result<T, Error> {
        serde_json::from_str(&self.text).map_err(|cause| {
            let message = match self.finish_reason {
                FinishReason::Length => {
                    format!("the reply was cut short; raise max_tokens ({cause})")
                }
                FinishReason::ToolCalls => {
                    format!("the reply calls tools, and is no answer yet ({cause})")
                }
                FinishReason::Stop => cause.to_string(),
            };
            Error::new(ErrorKind::InvalidJson, message)
                .with_text(self.text.clone())
                .with_billed(self.billed())
        })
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

    /// The tokens that the provider reported for every attempt, failed and discarded ones included.
    pub fn billed(&self) -> Usage {
        self.wasted + self.usage
    }

    /// What the layer did with the request.
    pub fn decision(&self) -> &Decision {
        &self.decision
    }

    /// Whether the text ends in DeepSeek's raw tool markup: a call that the server failed to parse.
    /// Such markup is never turned into a call.
    pub fn has_leaked_markup(&self) -> bool {
        crate::wire::reply::ends_in_call(&self.text, &[])
    }

    /// The reply as a message for the history, with its reasoning and the fields that the provider
    /// wants back.
    pub fn to_message(&self) -> Message {
        Message::assistant(&self.text)
            .with_reasoning(&self.reasoning)
            .with_tool_calls(self.tool_calls.iter().cloned())
            .with_other(self.pass_back.to_fields())
    }
}

/// Whether the arguments open an object and end inside it. A gateway may hide that they were cut.
fn stops_short(call: &ToolCall) -> bool {
    let arguments = call.arguments().trim_start();
    arguments.starts_with('{')
        && serde_json::from_str::<IgnoredAny>(arguments).is_err_and(|error| error.is_eof())
}

/// Some servers give no id, or one id to several calls. No later request could hold such a reply.
fn with_own_id(call: ToolCall, taken: &mut HashSet<String>) -> ToolCall {
    if !call.id().is_empty() && taken.insert(call.id().to_owned()) {
        return call;
    }
    ToolCall::new(new_call_id(), call.name(), call.arguments())
}

pub(super) fn new_call_id() -> String {
    format!("call_{}", uuid::Uuid::new_v4().simple())
}
