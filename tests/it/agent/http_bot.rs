//! Two processes that serve the HTTP example's routes from one database.

#[path = "../../../examples/http_bot/routes.rs"]
mod routes;
#[path = "../../../examples/http_bot/store.rs"]
mod store;

use std::{env, fs, io::Write, path::Path, process::Stdio};

use dsh_mimic::{provider::Endpoint, tools::Approval};
use dsh_mimic_mock::RecordedRequest;
use serde_json::Value;
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, BufReader},
    net::TcpListener,
    process::{Child, Command},
};

use super::*;
use crate::client::builder_at;

/// The test starts itself again with these, to be one copy of the bot.
const MODEL_URL: &str = "HTTP_BOT_MODEL_URL";
const FOLDER: &str = "HTTP_BOT_FOLDER";
const TEST: &str = "agent::http_bot::two_copies_get_the_same_approval_and_run_the_call_once";

async fn serve(model_url: &str, folder: &Path) {
    let runs = folder.join("runs");
    let bash = tools::from_fn("bash", "", move |Bash { command }| {
        let runs = fs::File::options().create(true).append(true).open(&runs);
        runs.unwrap().write_all(command.as_bytes()).unwrap();
        async { "ran" }
    });
    let toolbox = Toolbox::new().with_tool(bash).unwrap();
    let toolbox = toolbox.with_review(async |_| Approval::Wait);
    let client = builder_at(Endpoint::at(model_url).unwrap())
        .build()
        .unwrap();
    let agent = Agent::new(client, Options::new(MODEL), toolbox);
    let chats = store::Store::open(&folder.join("chats.db")).unwrap();
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    eprintln!("http://{}", listener.local_addr().unwrap());
    let mut parent = tokio::io::stdin();
    tokio::select! {
        served = axum::serve(listener, routes::router(agent, chats)) => served.unwrap(),
        _ = parent.read_u8() => {}
    }
}

async fn start_copy(mock: &MockProvider, folder: &Path) -> (Child, String) {
    let mut copy = Command::new(env::current_exe().unwrap())
        .args(["--exact", TEST, "--nocapture"])
        .env(MODEL_URL, mock.url())
        .env(FOLDER, folder)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .kill_on_drop(true)
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(copy.stderr.as_mut().unwrap()).lines();
    let url = lines.next_line().await.unwrap().unwrap();
    (copy, url)
}

/// Gives the last event.
async fn post(http: &reqwest::Client, url: String, body: &'static str) -> Value {
    let response = http.post(url).header("x-bot", "1").body(body).send();
    let events = response.await.unwrap().text().await.unwrap();
    events.rsplit_once("data: ").unwrap().1.parse().unwrap()
}

#[tokio::test]
async fn two_copies_get_the_same_approval_and_run_the_call_once() {
    if let (Ok(model_url), Some(folder)) = (env::var(MODEL_URL), env::var_os(FOLDER)) {
        return serve(&model_url, folder.as_ref()).await;
    }
    let model = |request: &RecordedRequest| {
        let body = request.json();
        if body["messages"].as_array().unwrap().last().unwrap()["role"] == "tool" {
            MockReply::text("Paid.")
        } else {
            calling(&["pay;"])
        }
    };
    let mock = MockProvider::builder().with_responder(model);
    let (mock, folder) = (mock.start().await.unwrap(), tempfile::tempdir().unwrap());
    let (_first, first) = start_copy(&mock, folder.path()).await;
    let (_second, second) = start_copy(&mock, folder.path()).await;
    let http = reqwest::Client::builder().no_proxy().build().unwrap();

    for round in 1..=10 {
        let end = post(&http, format!("{first}/chats/ann/messages"), "Pay.").await;
        let id = end["waiting_call"]["id"].as_str().unwrap();
        let allow = |url| post(&http, format!("{url}/chats/ann/calls/{id}"), "allow");
        let ends: [_; 2] = tokio::join!(allow(&first), allow(&second)).into();
        let count = |field, value| ends.iter().filter(|end| end[field] == value).count();
        assert_eq!(
            (count("text", "Paid."), count("type", "error")),
            (1, 1),
            "{ends:?}"
        );
        let runs = fs::read_to_string(folder.path().join("runs")).unwrap();
        assert_eq!(runs, "pay;".repeat(round));
    }
}

#[tokio::test]
async fn its_store_refuses_a_stale_copy_of_a_new_chat_and_of_an_old_one() {
    let mock = always(MockReply::text("Done.")).await;
    let (agent, folder) = (agent(&mock, toolbox().0), tempfile::tempdir().unwrap());
    let chats = store::Store::open(&folder.path().join("chats.db")).unwrap();
    let load = async || chats.load("ann".into()).await.unwrap();
    let say = |chat, text| {
        agent.run_owned(chat, text).with_save({
            let chats = chats.clone();
            move |chat| chats.save("ann", chat)
        })
    };
    for text in ["One.", "Two."] {
        let stale = load().await;
        say(load().await, text).await.unwrap();
        assert!(say(stale, "Stale.").await.unwrap_err().is_stale());
    }
    assert_eq!(texts(&load().await, Role::User), ["One.", "Two."]);
}
