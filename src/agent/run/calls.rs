//! Reviewing and running a reply's calls, one after another.

use tracing::Instrument;

use super::Run;
use crate::{
    ToolCall,
    agent::{CallContext, End, Event, error::Cause, scope, spans},
    client::{Chat, Message, history::INTERRUPTED},
    tools::{Approval, Output, Reviewed},
};

const NOT_STARTED: &str = "The task was stopped before this call, so it did not run.";
const OVERTAKEN: &str =
    "The user wrote again while this call waited for approval, so it did not run.";

impl Run<'_> {
    /// Refuses a decision that could let its call run twice.
    pub(super) fn claim_decision(&mut self) -> Result<(), Cause> {
        let Some((id, _)) = &self.decision else {
            return Ok(());
        };
        if self.chat.waiting_call().map(ToolCall::id) != Some(id) {
            return Err(Cause::NotWaiting(id.clone()));
        }
        if self.saves.is_empty() && self.chat.is_wait_shared() {
            return Err(Cause::DecisionNotSaved(id.clone()));
        }
        let claim = self.agent.decisions.claim(&self.chat, id);
        self.claim = Some(claim.ok_or_else(|| Cause::AlreadyDecided(id.clone()))?);
        Ok(())
    }

    /// Goes on from a call that waits. A new message with no decision overtakes it.
    pub(super) async fn settle_waiting_call(&mut self) -> Result<Option<End>, Cause> {
        let Some((id, approval)) = self.decision.take() else {
            return Ok(self.chat.waiting_call().map(|_| End::Waiting));
        };
        let calls = self.chat.unanswered_calls().into_iter();
        let calls = calls.skip_while(|call| call.id() != id).cloned().collect();
        self.answer_all(calls, Some(approval)).await
    }

    /// Gives an end if a call waits. `decision` is for the first call.
    pub(super) async fn answer_all(
        &mut self,
        calls: Vec<ToolCall>,
        mut decision: Option<Approval>,
    ) -> Result<Option<End>, Cause> {
        for call in calls {
            let span = spans::call(&call);
            let answer = self.answer(&call, decision.take()).instrument(span.clone());
            let Some(output) = answer.await? else {
                self.chat.begin_wait(&call);
                self.save().await?;
                return Ok(Some(End::Waiting));
            };
            if output.is_error() {
                spans::record_error(&span, "ToolError");
            }
            drop(span);
            self.chat.end_wait();
            self.chat
                .add_result(Message::tool_result(call.id(), output.text()));
            self.checkpoint(Event::CallFinished(call, output)).await?;
        }
        Ok(None)
    }

    /// A call's result, which after a cancel says whether it may have run. `None` if it waits.
    async fn answer(
        &mut self,
        call: &ToolCall,
        decision: Option<Approval>,
    ) -> Result<Option<Output>, Cause> {
        let context = CallContext {
            value: self.value.clone(),
            call_id: call.id().into(),
            conversation_id: self.chat.conversation().id().into(),
            cancellation: self.control.cancellation.clone(),
        };
        let approved = match context
            .enter(self.agent.toolbox.review(call, decision))
            .await
        {
            Some(Reviewed::Approved(approved)) => approved,
            Some(Reviewed::Refused(refusal)) => return Ok(Some(refusal)),
            Some(Reviewed::Waiting) => return Ok(None),
            None => return Ok(Some(Output::error(NOT_STARTED))),
        };
        self.end_wait().await?;
        self.audience
            .tell(Event::CallStarted(approved.call().clone()))
            .await;
        if context.cancellation.is_cancelled() {
            return Ok(Some(Output::error(NOT_STARTED)));
        }
        let scope = scope::of_call(&self.chat, call);
        let (output, shells) = scope.enter(context.enter(approved.run())).await;
        self.chat.shells = shells;
        Ok(Some(output.unwrap_or_else(|| Output::error(INTERRUPTED))))
    }

    /// Saves that an approved call waits no longer, so that no crash lets it be approved again.
    async fn end_wait(&mut self) -> Result<(), Cause> {
        let Some(id) = self.chat.end_wait() else {
            return Ok(());
        };
        let saved = self.save().await;
        if saved.is_err() {
            self.chat.restore_wait(id);
        }
        saved
    }
}

/// Results for the calls of the last reply that have none. Each call starts only when the one before it
/// has its result saved, so only the first can have run.
pub(super) fn results_after_crash(chat: &Chat) -> Vec<Message> {
    let unanswered = chat.unanswered_calls();
    let mut calls = chat.messages().iter().rev().map(Message::tool_calls);
    let calls = calls.find(|calls| !calls.is_empty()).unwrap_or_default();
    let (mut results, history) = (Vec::new(), chat.split_at_unsent().0);
    // A result that the caller is sending now shows no more than that the crash was at that call.
    let is_in_history = |call: &&ToolCall| {
        let latest = history
            .iter()
            .rev()
            .take_while(|it| it.tool_calls().is_empty());
        latest
            .filter_map(Message::tool_call_id)
            .any(|id| id == call.id())
    };
    for (place, call) in calls.iter().skip_while(is_in_history).enumerate() {
        let text = match place {
            0 if chat.waiting_id() == Some(call.id()) => OVERTAKEN,
            0 => INTERRUPTED,
            _ => NOT_STARTED,
        };
        if unanswered.contains(&call) {
            results.push(Message::tool_result(call.id(), text));
        }
    }
    results
}
