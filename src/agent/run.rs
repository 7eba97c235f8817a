//! The loop itself.

use futures_util::{StreamExt, future::BoxFuture};
use tokio::sync::mpsc;
use tower::BoxError;

use super::{Agent, Control, End, Error, Event, Outcome, error::Cause, outcome::Progress, shorten};
use crate::{
    ToolCall,
    client::{
        self, Chat, Delivery, ErrorKind, FinishReason, Message, Reply, Role, Usage,
        history::INTERRUPTED,
    },
    tools::Output,
};

const NOT_STARTED: &str = "The task was stopped before this call, so it did not run.";

type Save<'a> = Box<dyn FnMut(&Chat) -> BoxFuture<'a, Result<(), BoxError>> + Send + 'a>;
type Sender = mpsc::Sender<Result<Event, Error>>;

pub(super) struct Run<'a> {
    agent: &'a Agent,
    chat: &'a mut Chat,
    inbox: mpsc::UnboundedReceiver<Message>,
    progress: Progress,
    pub(super) control: Control,
    pub(super) save: Option<Save<'a>>,
    pub(super) events: Option<Sender>,
}

impl<'a> Run<'a> {
    pub(super) fn new(agent: &'a Agent, chat: &'a mut Chat, input: Vec<Message>) -> Self {
        let (control, inbox) = Control::new();
        Self {
            agent,
            chat,
            inbox,
            progress: Progress {
                unsent: input,
                ..Progress::default()
            },
            control,
            save: None,
            events: None,
        }
    }

    pub(super) async fn finish(mut self) -> Result<Outcome, Error> {
        if self.chat.messages().is_empty() {
            let prompt = self.agent.instructions.as_ref().map(Message::system);
            self.chat.messages_mut().extend(prompt);
        }
        let end = self.take_steps().await;
        self.inbox.close();
        self.take_steering();
        let text = match (&self.progress.reply, &end, self.chat.messages().last()) {
            (Some(reply), ..) => reply.text().to_owned(),
            (None, Ok(End::Finished), Some(last)) if last.role() == Role::Assistant => {
                last.text().into()
            }
            (None, ..) => String::new(),
        };
        let progress = self.progress;
        match end {
            Ok(end) => Ok(Outcome {
                end,
                text,
                progress,
            }),
            Err(cause) => Err(Error::new(cause, progress)),
        }
    }

    async fn take_steps(&mut self) -> Result<End, Cause> {
        let cancellation = self.control.cancellation.clone();
        loop {
            self.take_steering();
            if self.progress.unsent.is_empty() && !awaits_model(self.chat) {
                let finish = self.progress.reply.as_ref().map(Reply::finish_reason);
                let is_cut = finish == Some(FinishReason::Length);
                return Ok(if is_cut {
                    End::OutputLimit
                } else {
                    End::Finished
                });
            }
            if self.progress.steps >= self.agent.max_steps && !cancellation.is_cancelled() {
                return Ok(End::StepLimit);
            }
            let Some(reply) = cancellation.run_until_cancelled(self.ask()).await else {
                return Ok(End::Cancelled);
            };
            let reply = reply.map_err(Cause::Request)?;
            self.progress.unsent.clear();
            self.progress.steps += 1;
            self.progress.reply = Some(reply.clone());

            let calls = reply.tool_calls().to_vec();
            self.checkpoint(Event::Model(client::Event::Done(Box::new(reply))))
                .await?;
            for call in calls {
                let output = answer(self.agent, &self.control, self.events.as_ref(), &call).await;
                self.chat
                    .messages_mut()
                    .push(Message::tool_result(call.id(), output.text()));
                self.checkpoint(Event::CallFinished(call, output)).await?;
            }
        }
    }

    fn take_steering(&mut self) {
        while let Ok(message) = self.inbox.try_recv() {
            self.progress.unsent.push(message);
        }
    }

    /// Saves, and only then tells the caller, who may drop the task at any event.
    async fn checkpoint(&mut self, event: Event) -> Result<(), Cause> {
        if let Some(save) = &mut self.save {
            save(self.chat).await.map_err(Cause::Save)?;
        }
        tell(self.events.as_ref(), event).await;
        Ok(())
    }

    /// Gets the next reply into the chat, with a shorter history if it must.
    async fn ask(&mut self) -> Result<Reply, client::Error> {
        let (agent, events) = (self.agent, self.events.as_ref());
        let input = &self.progress.unsent;
        let mut shortened: Option<Chat> = None;
        loop {
            let (chat, input) = match &mut shortened {
                Some(chat) => (chat, &[][..]),
                None => (&mut *self.chat, &input[..]),
            };
            let error = match request(agent, chat, input, events, &mut self.progress.billed).await {
                Ok(reply) => {
                    if let Some(shortened) = shortened {
                        *self.chat = shortened;
                    }
                    return Ok(reply);
                }
                Err(error) => error,
            };
            let (ErrorKind::ContextTooLong, Some(shortener)) = (error.kind(), &agent.shortener)
            else {
                return Err(error);
            };
            let refused = [chat.messages(), input].concat();
            let shorter = shorten::ask(shortener, refused).await.ok_or(error)?;
            shortened = Some(Chat::from_parts(self.chat.conversation().clone(), shorter));
            tell(events, Event::Shortened).await;
        }
    }
}

fn awaits_model(chat: &Chat) -> bool {
    let last = chat
        .messages()
        .iter()
        .rfind(|message| message.role() != Role::System);
    last.is_some_and(|last| last.role() != Role::Assistant || !last.tool_calls().is_empty())
}

/// Adds to `billed` as it goes, since a cancel may drop it between attempts.
async fn request(
    agent: &Agent,
    chat: &mut Chat,
    input: &[Message],
    events: Option<&Sender>,
    billed: &mut Usage,
) -> Result<Reply, client::Error> {
    // With nobody to show the pieces to, a reply that is cut midway can still be retried.
    let delivery = events.map_or(Delivery::Gathered, |_| Delivery::Streamed);
    let mut turn = chat.turn(&agent.client, &agent.options, input.to_vec(), delivery);
    let before = *billed;
    while let Some(event) = turn.next().await {
        match &event {
            Ok(client::Event::Done(reply)) => *billed = before + reply.billed(),
            Ok(client::Event::Retry { error, .. }) => *billed = before + error.billed(),
            Err(error) => *billed = before + error.billed(),
            Ok(_) => {}
        }
        match event? {
            client::Event::Done(reply) => return Ok(*reply),
            event => tell(events, Event::Model(event)).await,
        }
    }
    turn.reply().await
}

/// A call's result, which after a cancel says whether it may have run.
async fn answer(
    agent: &Agent,
    control: &Control,
    events: Option<&Sender>,
    call: &ToolCall,
) -> Output {
    let cancellation = &control.cancellation;
    let approved = match cancellation
        .run_until_cancelled(agent.toolbox.approve(call))
        .await
    {
        Some(Ok(approved)) => approved,
        Some(Err(refusal)) => return refusal,
        None => return Output::error(NOT_STARTED),
    };
    tell(events, Event::CallStarted(approved.call().clone())).await;
    if cancellation.is_cancelled() {
        return Output::error(NOT_STARTED);
    }
    let output = cancellation.run_until_cancelled(approved.run()).await;
    output.unwrap_or_else(|| Output::error(INTERRUPTED))
}

/// Waits until the caller has taken the event, so that the task never runs ahead of it.
async fn tell(events: Option<&Sender>, event: Event) {
    if let Some(events) = events
        && events.send(Ok(event)).await.is_ok()
    {
        drop(events.reserve().await);
    }
}
