//! Each route starts one task, and answers with its events.

use std::{fmt::Display, sync::Arc};

use axum::{
    Router,
    extract::{Path, Request, State},
    http::StatusCode,
    middleware,
    response::{IntoResponse, Response, Sse, sse},
    routing::post,
};
use dsh_mimic::{
    agent::{Agent, Task},
    client::Chat,
    tools::Approval,
};
use futures_util::{StreamExt, stream};
use tokio::sync::mpsc;

use super::store::Store;

const TOKENS_FOR_A_TASK: u64 = 2_000_000;

type Answer = Result<Response, (StatusCode, String)>;

struct Bot {
    agent: Agent,
    chats: Store,
}

pub(crate) fn router(agent: Agent, chats: Store) -> Router {
    Router::new()
        .route("/chats/{name}/messages", post(say))
        .route("/chats/{name}/calls/{id}", post(decide))
        .route("/chats/{name}/resume", post(resume))
        .layer(middleware::map_request(refuse_other_sites))
        .with_state(Arc::new(Bot { agent, chats }))
}

/// Another site's page can post to loopback, but not with a header of ours.
async fn refuse_other_sites(request: Request) -> Result<Request, (StatusCode, &'static str)> {
    if !request.headers().contains_key("x-bot") {
        return Err((StatusCode::FORBIDDEN, "send the header x-bot"));
    }
    Ok(request)
}

async fn say(State(bot): State<Arc<Bot>>, Path(name): Path<String>, text: String) -> Answer {
    bot.start(&name, |chat| bot.agent.run_owned(chat, text))
        .await
}

/// The body is `allow`, or the reason to deny the call.
async fn decide(
    State(bot): State<Arc<Bot>>,
    Path((name, id)): Path<(String, String)>,
    word: String,
) -> Answer {
    let approval = if word == "allow" {
        Approval::Allow
    } else {
        Approval::Deny(word)
    };
    bot.start(&name, |chat| {
        bot.agent.resume_owned(chat).with_approval(id, approval)
    })
    .await
}

async fn resume(State(bot): State<Arc<Bot>>, Path(name): Path<String>) -> Answer {
    bot.start(&name, |chat| bot.agent.resume_owned(chat)).await
}

impl Bot {
    async fn start(&self, name: &str, task: impl FnOnce(Chat) -> Task<'static>) -> Answer {
        let (chats, name) = (self.chats.clone(), name.to_owned());
        let mut events = task(chats.load(name.clone()).await.map_err(failed)?)
            .with_save(move |chat| chats.save(&name, chat))
            .with_token_budget(TOKENS_FOR_A_TASK)
            .with_retractions()
            .events();

        // Spawned, the task goes on when the page is closed.
        let (sender, mut receiver) = mpsc::unbounded_channel();
        tokio::spawn(async move {
            while let Some(event) = events.next().await {
                let json = match event {
                    Ok(event) => serde_json::to_string(&event),
                    Err(error) => serde_json::to_string(&error),
                };
                let _page_is_closed =
                    sender.send(json.map(|json| sse::Event::default().data(json)));
            }
        });
        let stream = stream::poll_fn(move |cx| receiver.poll_recv(cx));
        Ok(Sse::new(stream).into_response())
    }
}

fn failed(error: impl Display) -> (StatusCode, String) {
    (StatusCode::INTERNAL_SERVER_ERROR, error.to_string())
}
