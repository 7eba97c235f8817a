//! JSON mode.

use dsh_mimic::client::ErrorKind;
use serde_json::json;

use super::*;

#[derive(Debug, PartialEq, serde::Deserialize)]
struct Risk {
    level: u8,
}

async fn rate(client: &Client, prompt: &str) -> Result<Reply, Error> {
    let options = Options::new(MODEL).with_json_mode(true);
    client
        .send(&options, &[Message::user(prompt)], &Conversation::new())
        .await
}

#[tokio::test]
async fn json_mode_needs_the_word_and_gives_a_typed_value() {
    let (mock, client) = start([MockReply::text("\n{\"level\": 2}\n")]).await;
    let error = rate(&client, "Rate it.").await.unwrap_err();
    assert!(error.kind() == ErrorKind::Setup && error.message().contains("\"json\""));

    let reply = rate(&client, "Rate it in JSON.").await.unwrap();
    assert_eq!(reply.json::<Risk>().unwrap(), Risk { level: 2 });
    assert_eq!(
        mock.requests()[0].json()["response_format"],
        json!({"type": "json_object"})
    );
}

#[tokio::test]
async fn a_failed_parse_says_why_and_keeps_the_text() {
    let (mock, client) = start([]).await;
    for (text, finish, says) in [
        (r#"{"risk":2}"#, "stop", "missing field `level`"),
        ("Sure!", "stop", "line 1 column 1"),
        (r#"{"level":"#, "length", "raise max_tokens"),
    ] {
        mock.push(MockReply::text(text).with_finish_reason(finish));
        let reply = rate(&client, "json").await.unwrap();
        let error = reply.json::<Risk>().unwrap_err();
        assert_eq!(
            (error.kind(), error.text(), error.billed()),
            (ErrorKind::InvalidJson, text, reply.billed())
        );
        assert!(error.message().contains(says), "{error}");
    }
}

#[tokio::test]
async fn the_word_may_be_in_the_system_prompt() {
    let (mock, client) = start([MockReply::text("{}")]).await;
    let messages = [Message::system("Answer in JSON."), Message::user("Go.")];
    let (options, conversation) = (options().with_json_mode(true), Conversation::new());
    client
        .send(&options, &messages, &conversation)
        .await
        .unwrap();
    assert_eq!(mock.requests()[0].json()["messages"], json!(messages));
}

#[tokio::test]
async fn another_provider_decides_for_itself_about_the_word() {
    let mock = MockProvider::start([]).await.unwrap();
    let endpoint = Endpoint::at(mock.url())
        .unwrap()
        .with_provider(Provider::OpenRouter);
    let client = builder_at(endpoint).build().unwrap();
    let error = rate(&client, "Rate it.").await.unwrap_err();
    assert_eq!(
        (error.kind(), mock.requests().len()),
        (ErrorKind::BadRequest, 1)
    );
}
