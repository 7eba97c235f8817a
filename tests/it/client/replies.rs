//! What is sent, and how a reply is put together.

use dsh_mimic::{
    Decision, ToolCall,
    client::{Effort, ErrorKind, Event, FinishReason},
};
use futures_util::TryStreamExt;
use serde_json::{Value, json};

use super::*;
use crate::{layer::replies::cases, support::chunk};

#[tokio::test]
async fn a_reply_is_the_same_streamed_or_not() {
    let script = MockReply::text("Two calls.")
        .with_reasoning("We need 文件.")
        .with_tool_call("bash", r#"{"command":"ls 😀"}"#)
        .with_tool_call("read", r#"{"path":"a"}"#)
        .with_usage(300, 256, 9);
    let (_mock, client) = start([script.clone().with_frame_size(3), script]).await;
    let task = [Message::user("fix it")];

    let events: Vec<_> = client
        .stream(&options(), &task, &Conversation::new())
        .try_collect()
        .await
        .unwrap();
    let shown = events.iter().map(|event| match event {
        Event::Reasoning(text) => format!("({text})"),
        Event::Text(text) => text.clone(),
        Event::ToolCall(call) => format!("[{}]", call.name()),
        _ => "!".into(),
    });
    assert_eq!(
        shown.collect::<String>(),
        "(We )(need )(文件.)Two calls.[bash][read]!"
    );

    let Some(Event::Done(streamed)) = events.last() else {
        panic!("no reply")
    };
    for reply in [
        streamed,
        &client
            .send(&options(), &task, &Conversation::new())
            .await
            .unwrap(),
    ] {
        assert_eq!(
            (reply.reasoning(), reply.text()),
            ("We need 文件.", "Two calls.")
        );
        assert_eq!(reply.tool_calls()[0].arguments(), r#"{"command":"ls 😀"}"#);
        assert_eq!(reply.finish_reason(), FinishReason::ToolCalls);
        let usage = reply.usage();
        let counts = [
            usage.prompt_tokens(),
            usage.cache_hit_tokens(),
            usage.completion_tokens(),
        ];
        assert_eq!(counts, [Some(300), Some(256), Some(9)]);
    }
}

#[tokio::test]
async fn the_client_and_the_layer_agree_on_every_case() {
    let (mock, client) = start([]).await;
    for case in cases() {
        mock.push(MockReply::raw(case.status, case.content_type, case.body));
        assert_eq!(ask(&client).await.is_ok(), case.valid, "{}", case.name);
    }
}

#[tokio::test]
async fn options_and_images_reach_the_wire() {
    let (mock, client) = start([MockReply::text("a"), MockReply::text("b")]).await;
    let options = Options::new("deepseek-flash")
        .with_effort(Effort::Max)
        .with_max_tokens(7);
    let options = options.with_field("temperature", 0.5);
    let messages = [Message::user("see").with_image("image/png", b"\0\0\0")];
    let native = Conversation::native();
    client
        .send(&options.clone().with_thinking(true), &messages, &native)
        .await
        .unwrap();
    let image = json!({"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}});
    assert_eq!(
        mock.requests()[0].json(),
        json!({
            "model": "deepseek-flash", "thinking": {"type": "enabled"}, "reasoning_effort": "max",
            "messages": [{"role": "user", "content": [{"type": "text", "text": "see"}, image]}],
            "max_tokens": 7, "temperature": 0.5,
        })
    );
    assert_eq!(
        mock.requests()[0].header("authorization"),
        Some("Bearer sk-very-secret")
    );

    client
        .send(&options.clone().with_thinking(false), &messages, &native)
        .await
        .unwrap();
    assert_eq!(mock.requests()[1].json().get("reasoning_effort"), None);
    let error = client
        .send(&options.with_field("stream", true), &messages, &native)
        .await
        .unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Setup);
}

#[tokio::test]
async fn openrouter_has_its_own_words_for_reasoning() {
    let body = chunk(json!({"reasoning": "hm", "content": "hi"}), Some("stop"))
        + "data: {\"choices\":[],\"usage\":{\"prompt_tokens_details\":{\"cached_tokens\":4}}}\n\n";
    let mock = MockProvider::start([events(body)]).await.unwrap();
    let endpoint = Endpoint::at(mock.url())
        .unwrap()
        .with_provider(Provider::OpenRouter);
    let client = builder_at(endpoint).build().unwrap();
    let stream = client.stream(
        &options().with_effort(Effort::Low),
        &[Message::user("x")],
        &Conversation::new(),
    );
    let reply = stream.reply().await.unwrap();
    assert_eq!(
        (reply.reasoning(), reply.usage().cache_hit_tokens()),
        ("hm", Some(4))
    );
    assert_eq!(
        mock.requests()[0].json()["reasoning"],
        json!({"effort": "low"})
    );
}

async fn calls_from(fragments: Value, finish: &str) -> Result<Vec<ToolCall>, Error> {
    let fragments = fragments.as_array().unwrap().iter();
    let body: String = fragments
        .map(|call| chunk(json!({"tool_calls": [call]}), None))
        .collect();
    let body = body.replace("HIGH", r"\ud83d").replace("LOW", r"\ude00");
    let (_mock, client) =
        start([events(body + &chunk(json!({"content": "x"}), Some(finish)))]).await;
    Ok(ask(&client).await?.tool_calls().to_vec())
}

#[tokio::test]
async fn fragments_are_joined() {
    let fragments = json!([
        {"index": 0, "id": "", "function": {"name": ""}},
        {"index": 0, "id": "a", "function": {"name": "read", "arguments": "HIGH"}},
        {"index": 0, "id": "other", "function": {"name": "other", "arguments": "LOW"}},
        {"id": null, "function": {"name": null, "arguments": "!"}},
    ]);
    assert_eq!(
        calls_from(fragments.clone(), "stop").await.unwrap(),
        [ToolCall::new("a", "read", "😀!")]
    );
    assert_eq!(calls_from(fragments, "length").await.unwrap(), []);

    let unnumbered = json!([
        {"id": "a", "function": {"name": "read", "arguments": "{}"}},
        {"id": "b", "function": {"name": "read"}},
        {"function": {"arguments": "2"}},
    ]);
    let expected = [
        ToolCall::new("a", "read", "{}"),
        ToolCall::new("b", "read", "2"),
    ];
    assert_eq!(
        calls_from(unnumbered, "tool_calls").await.unwrap(),
        expected
    );

    let bare = json!([{"function": {"name": "x", "arguments": "{}"}}, {"function": {"name": "y", "arguments": "{}"}}]);
    assert_eq!(calls_from(bare, "stop").await.unwrap()[1].name(), "y");

    let no_id = calls_from(json!([{"index": 0, "function": {"name": "read"}}]), "stop").await;
    assert!(no_id.unwrap()[0].id().starts_with("call_"));
}

#[tokio::test]
async fn a_fragment_that_could_belong_to_either_call_is_an_error() {
    let fragments = json!([
        {"index": 0, "id": "a", "function": {"name": "read"}},
        {"index": 1, "id": "b", "function": {"name": "read"}},
        {"function": {"arguments": "{}"}},
    ]);
    assert_eq!(
        calls_from(fragments, "tool_calls")
            .await
            .unwrap_err()
            .kind(),
        ErrorKind::InvalidReply
    );
}

#[tokio::test]
async fn leaked_markup_is_flagged_and_never_a_call() {
    let leak = MockReply::text("<｜DSML｜tool_calls> <｜DSML｜invoke name=\"bash\">");
    let (_mock, client) = start([leak, MockReply::text("Plain.")]).await;
    let reply = ask(&client).await.unwrap();
    assert!(reply.has_leaked_markup() && reply.tool_calls().is_empty());
    assert!(!ask(&client).await.unwrap().has_leaked_markup());
}

#[tokio::test]
async fn a_layer_of_the_users_sees_the_decision() {
    let mock = MockProvider::start([MockReply::text("Done.")])
        .await
        .unwrap();
    let stamp = tower::util::MapRequestLayer::new(|mut request: http::Request<bytes::Bytes>| {
        let action = request.extensions().get::<Decision>().unwrap().action();
        request
            .headers_mut()
            .insert("x-action", action.as_str().parse().unwrap());
        request
    });
    ask(&builder(&mock).with_layer(stamp).build().unwrap())
        .await
        .unwrap();
    assert_eq!(mock.requests()[0].header("x-action"), Some("bootstrap"));
}

#[cfg(feature = "reqwest")]
#[tokio::test]
async fn a_loopback_endpoint_is_never_proxied() {
    let start = || MockProvider::start([MockReply::text("Done.")]);
    let (mock, proxy) = (start().await.unwrap(), start().await.unwrap());
    let http = reqwest::Client::builder().proxy(reqwest::Proxy::all(proxy.url()).unwrap());
    ask(&builder(&mock).with_http(http).build().unwrap())
        .await
        .unwrap();
    assert_eq!((mock.requests().len(), proxy.requests().len()), (1, 0));
}
