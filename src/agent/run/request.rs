//! Asking the model.

use futures_util::StreamExt;
use tracing::Instrument;

use super::{Run, calls::results_after_crash};
use crate::{
    agent::{Agent, Event, event::Audience, shorten, spans},
    client::{self, Chat, Delivery, ErrorKind, Handling, Message, Reply},
};

impl Run<'_> {
    /// Gets the next reply into the chat, with a shorter history if it must.
    pub(super) async fn ask(&mut self) -> Result<Reply, client::Error> {
        let (handling, agent) = (self.handling(), &*self.agent);
        let mut results = results_after_crash(&self.chat);
        let mut shortened: Option<Chat> = None;
        loop {
            let chat = shortened.as_mut().unwrap_or(&mut self.chat);
            let span = spans::request(agent.client.endpoint.provider(), &agent.options.model, chat);
            let reply = request(
                agent,
                chat,
                results.clone(),
                handling.clone(),
                &self.audience,
            );
            let reply = reply.instrument(span.clone()).await;
            spans::record_reply(&span, &reply);
            let error = match reply {
                Ok(reply) => {
                    if let Some(shortened) = shortened {
                        self.chat.adopt_history(shortened);
                    }
                    return Ok(reply);
                }
                Err(error) => error,
            };
            let (ErrorKind::ContextTooLong, Some(shortener)) = (error.kind(), &agent.shortener)
            else {
                return Err(error);
            };
            let (history, unsent) = chat.split_at_unsent();
            let refused = [history, &std::mem::take(&mut results), unsent].concat();
            let shorter = shorten::ask(shortener, refused).await.ok_or(error)?;
            shortened = Some(Chat::from_parts(self.chat.conversation().clone(), shorter));
            self.audience.tell(Event::Shortened).await;
        }
    }

    fn handling(&self) -> Handling {
        Handling {
            delivery: match (&self.audience.0, self.may_retract) {
                (None, _) => Delivery::Gathered,
                (Some(_), true) => Delivery::Retractable,
                (Some(_), false) => Delivery::Streamed,
            },
            prompt: self.agent.prompt.message.clone(),
            budget: self.budget.clone(),
            refuses_markup: true,
        }
    }
}

async fn request(
    agent: &Agent,
    chat: &mut Chat,
    results: Vec<Message>,
    handling: Handling,
    audience: &Audience,
) -> Result<Reply, client::Error> {
    let mut turn = chat.turn(&agent.client, &agent.options, results, handling);
    let mut has_shown_prose = false;
    while let Some(event) = turn.next().await {
        let event = event?;
        match event {
            client::Event::Done(reply) => return Ok(*reply),
            client::Event::Reasoning(_) | client::Event::Text(_) => has_shown_prose = true,
            client::Event::Retry { .. } if has_shown_prose => {
                has_shown_prose = false;
                audience.tell(Event::Retracted).await;
            }
            _ => {}
        }
        audience.tell(Event::Model(event)).await;
    }
    turn.reply().await
}
