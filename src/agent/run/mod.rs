//! The agent loop. Each round asks the model (`request`), and reviews and runs its calls (`calls`).
//! `saving` stores the chat along the way.

mod calls;
mod request;
mod saving;

use std::borrow::Cow;

use tokio::sync::mpsc;
use tracing::{Instrument, Span};

use self::saving::Save;
use super::{
    Agent, Control, End, Error, Event, Outcome, context::TaskValue, decisions::Claim, error::Cause,
    event::Audience, held_chat::HeldChat, outcome::Progress, spans,
};
use crate::{
    client::{self, Chat, ErrorKind, Message, Role, Shortfall},
    layer::second_try::Budget,
    tools::Approval,
};

pub(super) struct Run<'a> {
    agent: Cow<'a, Agent>,
    chat: HeldChat<'a>,
    input: Option<Message>,
    inbox: mpsc::UnboundedReceiver<Message>,
    progress: Progress,
    /// An earlier task may have been dropped in the middle of a save.
    has_saved: bool,
    /// The right to decide the waiting call, until the decision is saved.
    claim: Option<Claim>,
    span: Span,
    pub(super) control: Control,
    pub(super) saves: Vec<Save<'a>>,
    pub(super) audience: Audience,
    pub(super) value: Option<TaskValue>,
    /// For the waiting call, with its id.
    pub(super) decision: Option<(String, Approval)>,
    pub(super) budget: Budget,
    pub(super) may_retract: bool,
}

impl<'a> Run<'a> {
    pub(super) fn new(agent: Cow<'a, Agent>, chat: HeldChat<'a>, input: Option<Message>) -> Self {
        let (control, inbox) = Control::new();
        Self {
            span: spans::task(
                agent.client.endpoint.provider(),
                &agent.options.model,
                &chat,
            ),
            agent,
            chat,
            input,
            inbox,
            progress: Progress::default(),
            has_saved: false,
            claim: None,
            control,
            saves: Vec::new(),
            audience: Audience::default(),
            value: None,
            decision: None,
            budget: Budget::default(),
            may_retract: false,
        }
    }

    pub(super) async fn finish(mut self) -> Result<Outcome, Error> {
        let span = self.span.clone();
        let if_dropped = self.control.cancellation.clone().drop_guard();
        let end = self.work().instrument(span.clone()).await;
        if_dropped.disarm();

        self.inbox.close();
        let late = std::iter::from_fn(|| self.inbox.try_recv().ok());
        self.progress
            .unsent
            .extend(self.input.into_iter().chain(late));
        self.progress.billed = self.budget.reported();
        spans::record_usage(&span, self.progress.billed);
        let text = match (&self.progress.reply, &end, self.chat.messages().last()) {
            (Some(reply), ..) => reply.text().to_owned(),
            (None, Ok(End::Finished | End::OutputLimit), Some(last))
                if last.role() == Role::Assistant =>
            {
                last.text().into()
            }
            (None, ..) => String::new(),
        };
        let waiting_call = self.chat.waiting_call().cloned();
        self.progress.chat = self.chat.give_back();
        match end {
            Ok(end) => Ok(Outcome {
                end,
                text,
                waiting_call,
                progress: self.progress,
            }),
            Err(cause) => {
                spans::record_error(&span, &cause.kind());
                Err(Error::new(cause, self.progress))
            }
        }
    }

    /// However it ends, the messages that got no reply leave the chat and its save.
    async fn work(&mut self) -> Result<End, Cause> {
        self.claim_decision()?;
        let follows_dropped_task = self.chat.begin_task();
        let mut end = match self.accept_input(follows_dropped_task).await {
            Ok(()) => self.take_steps().await,
            Err(cause) => Err(cause),
        };
        if matches!(end, Err(Cause::Save(_))) {
            self.give_back_unsaved().await;
        } else if let Err(cause) = self.give_back_unsent().await {
            end = Err(cause);
        }
        self.chat.end_task();
        end
    }

    async fn accept_input(&mut self, follows_dropped_task: bool) -> Result<(), Cause> {
        let Some(input) = &self.input else {
            return Ok(());
        };
        // A program that was killed may send the same message again.
        if self.chat.split_at_unsent().1.contains(input) {
            self.input = None;
            return Ok(());
        }
        // The caller gave that task up, so its message must not ride along with this one.
        if follows_dropped_task {
            self.give_back_unsent().await?;
        }
        if let Some(input) = self.input.take() {
            self.chat.accept(input);
        }
        Ok(())
    }

    async fn take_steps(&mut self) -> Result<End, Cause> {
        if let Some(end) = self.settle_waiting_call().await? {
            return Ok(end);
        }
        let cancellation = self.control.cancellation.clone();
        loop {
            self.take_steering();
            if let Some(end) = self.reason_to_end() {
                return Ok(end);
            }
            if !self.has_saved || self.chat.split_at_unsent().1.len() != self.chat.saved_unsent() {
                self.save().await?;
            }
            let reply = match cancellation.run_until_cancelled(self.ask()).await {
                None => return Ok(End::Cancelled),
                Some(Ok(reply)) => reply,
                Some(Err(error)) if is_worth_asking_again(&error) && !self.budget.has_room() => {
                    return Ok(End::Budget);
                }
                Some(Err(error)) => return Err(Cause::Request(error)),
            };
            let Agent { prompt, client, .. } = &*self.agent;
            prompt.warn_if_withheld(&reply, &client.policy);
            self.progress.steps += 1;
            self.progress.reply = Some(reply.clone());

            let calls = reply.tool_calls().to_vec();
            self.checkpoint(Event::Model(client::Event::Done(Box::new(reply))))
                .await?;
            if let Some(end) = self.answer_all(calls, None).await? {
                return Ok(end);
            }
        }
    }

    /// Why no further request goes out.
    fn reason_to_end(&self) -> Option<End> {
        if !awaits_model(&self.chat) {
            return Some(match self.chat.shortfall() {
                None => End::Finished,
                Some(Shortfall::OutputLimit) => End::OutputLimit,
                Some(Shortfall::Unanswered) => End::Unanswered,
            });
        }
        if self.control.cancellation.is_cancelled() {
            return Some(End::Cancelled);
        }
        if self.progress.steps >= self.agent.max_steps {
            return Some(End::StepLimit);
        }
        (!self.budget.has_room()).then_some(End::Budget)
    }

    fn take_steering(&mut self) {
        while let Ok(message) = self.inbox.try_recv() {
            self.chat.accept(message);
        }
    }

    /// Saves, and only then tells the caller, who may drop the task at any event.
    async fn checkpoint(&mut self, event: Event) -> Result<(), Cause> {
        self.take_steering();
        self.save().await?;
        self.audience.tell(event).await;
        Ok(())
    }
}

fn awaits_model(chat: &Chat) -> bool {
    let (history, unsent) = chat.split_at_unsent();
    let last = history
        .iter()
        .rfind(|message| message.role() != Role::System);
    !unsent.is_empty()
        || last.is_some_and(|last| last.role() != Role::Assistant || !last.tool_calls().is_empty())
}

/// Whether a retry or a second try would have followed it, but for the budget.
fn is_worth_asking_again(error: &client::Error) -> bool {
    error.is_transient() || error.kind() == ErrorKind::EmptyReply
}
