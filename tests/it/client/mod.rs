mod chat;
mod cost;
mod failures;
mod history;
mod json;
mod pieces;
mod providers;
mod replies;
mod second_tries;

use std::time::Duration;

use dsh_mimic::{
    Conversation, Provider, ToolDefinition,
    client::{Client, ClientBuilder, Error, Message, Options, Reply, Retry},
    provider::Endpoint,
};
use dsh_mimic_mock::{MockProvider, MockReply};

use crate::support::{MODEL, schema};

const KEY: &str = "sk-very-secret";

pub(crate) fn options() -> Options {
    let tools = [("read", "path"), ("bash", "command")];
    Options::new(MODEL)
        .with_tools(tools.map(|(name, key)| ToolDefinition::new(name, "", schema(&[key], &[]))))
}

pub(crate) fn builder(mock: &MockProvider) -> ClientBuilder {
    let endpoint = Endpoint::at(mock.url())
        .unwrap()
        .with_provider(Provider::DeepSeek);
    builder_at(endpoint.with_key(KEY).unwrap()).with_retry(Retry::default().with_max_retries(0))
}

pub(crate) fn builder_at(endpoint: Endpoint) -> ClientBuilder {
    let builder = Client::builder(endpoint).with_mimic(crate::support::mimic_layer());
    // Loading the system's certificates would be most of each test's time.
    #[cfg(feature = "reqwest")]
    let builder = builder.with_http(reqwest::Client::builder().tls_certs_only([]));
    builder
}

fn quick_retry() -> Retry {
    Retry::default().with_first_delay(Duration::from_millis(1))
}

async fn start(script: impl IntoIterator<Item = MockReply>) -> (MockProvider, Client) {
    let mock = MockProvider::start(script).await.unwrap();
    let client = builder(&mock).build().unwrap();
    (mock, client)
}

async fn ask(client: &Client) -> Result<Reply, Error> {
    client
        .stream(&options(), &[Message::user("fix it")], &Conversation::new())
        .reply()
        .await
}

fn events(body: String) -> MockReply {
    MockReply::raw(200, "text/event-stream", body)
}
