//! What tools know, what they are called, and what they give.

use std::sync::atomic::{AtomicUsize, Ordering};

use dsh_mimic::{
    ToolCall,
    agent::{CallContext, per_chat},
    client::Client,
    provider::Endpoint,
};
use dsh_mimic_mock::RecordedRequest;

use super::*;

/// It calls its one tool once for each message.
async fn one_call_a_turn() -> MockProvider {
    let reply = |request: &RecordedRequest| {
        let messages = request.json()["messages"].as_array().unwrap().clone();
        if messages.last().unwrap()["role"] == "tool" {
            return MockReply::text("Done.");
        }
        MockReply::tool_call(&request.tool_names()[0], "{}")
    };
    MockProvider::builder()
        .with_responder(reply)
        .start()
        .await
        .unwrap()
}

fn user() -> &'static str {
    CallContext::current().unwrap().value::<&str>().unwrap()
}

#[tokio::test]
async fn tools_and_the_review_read_their_own_tasks_value_and_call_id() {
    let whoami = tools::from_fn("whoami", "", async |(): ()| {
        tokio::task::yield_now().await;
        format!("{} {}", user(), CallContext::current().unwrap().call_id())
    });
    let toolbox = Toolbox::new().with_approval(async |_| user() != "eve");
    let mock = one_call_a_turn().await;
    let agent = agent(&mock, toolbox.with_tool(whoami).unwrap());
    let ask = async |user: &'static str| {
        let task = agent.run_owned(Chat::new(), "Who?").with_value(user);
        let chat = task.await.unwrap().into_chat().unwrap();
        let id = chat.messages()[1].tool_calls()[0].id();
        texts(&chat, Role::Tool) == [format!("{user} {id}")]
    };
    assert_eq!(
        tokio::join!(ask("ann"), ask("bob"), ask("eve")),
        (true, true, false)
    );
}

#[tokio::test]
async fn spawned_work_hears_of_a_cancel_and_of_a_drop() {
    for is_dropped in [false, true] {
        let (sender, mut contexts) = tokio::sync::mpsc::unbounded_channel();
        let hang = tools::from_fn("hang", "", move |(): ()| {
            sender.send(CallContext::current().unwrap()).unwrap();
            std::future::pending::<String>()
        });
        let mock = one_call_a_turn().await;
        let task =
            agent(&mock, Toolbox::new().with_tool(hang).unwrap()).run_owned(Chat::new(), "Go.");
        let (control, running) = (task.control(), tokio::spawn(task.into_future()));
        let context = contexts.recv().await.unwrap();
        assert!(futures_util::FutureExt::now_or_never(context.cancelled()).is_none());
        if is_dropped {
            running.abort()
        } else {
            control.cancel()
        }
        context.cancelled().await;
    }
}

#[tokio::test]
async fn each_chat_has_its_own_tool_until_too_many_others_have_come() {
    let counter = || {
        let count = AtomicUsize::new(0);
        tools::from_fn("count", "", move |(): ()| {
            std::future::ready(count.fetch_add(1, Ordering::Relaxed).to_string())
        })
    };
    let mock = one_call_a_turn().await;
    let agent = agent(
        &mock,
        Toolbox::new().with_tool(per_chat(2, counter)).unwrap(),
    );
    let mut saved = [(); 3].map(|()| json!(Chat::new()).to_string());
    let mut counts = String::new();
    for who in [0, 1, 0, 2, 0, 1] {
        let mut chat = saved[who].parse().unwrap();
        agent.run(&mut chat, "Count.").await.unwrap();
        counts += &texts(&chat, Role::Tool).pop().unwrap();
        saved[who] = json!(chat).to_string();
    }
    assert_eq!(counts, "001020");
}

#[tokio::test]
async fn a_name_with_a_dot_works_at_any_provider() {
    let mock = one_call_a_turn().await;
    let read = tools::from_fn("fs.read", "", async |(): ()| "text");
    let client = Client::builder(Endpoint::at(mock.url()).unwrap())
        .build()
        .unwrap();
    let agent = Agent::new(
        client,
        Options::new(MODEL),
        Toolbox::new().with_tool(read).unwrap(),
    );
    let mut chat = Chat::new();
    agent.run(&mut chat, "Read.").await.unwrap();
    assert_eq!(chat.messages()[1].tool_calls()[0].name(), "fs.read");
    assert_eq!(texts(&chat, Role::Tool), ["text"]);
}

#[tokio::test]
async fn a_long_output_keeps_its_start_and_end_and_says_what_is_left_out() {
    let output = async |toolbox: Toolbox, text: String| {
        let tool = tools::from_fn("t", "", move |(): ()| std::future::ready(text.clone()));
        let outputs = toolbox
            .with_tool(tool)
            .unwrap()
            .run(&[ToolCall::new("1", "t", "")])
            .await;
        outputs[0].text().to_owned()
    };
    let limited = || Toolbox::new().with_max_output(5);
    assert_eq!(output(limited(), "一二三四五".into()).await, "一二三四五");
    let cut = output(limited(), "一二三四五六七".into()).await;
    assert!(
        cut.starts_with("一二\n[2 of this output's 7 ") && cut.ends_with("]\n五六七"),
        "{cut}"
    );
    assert!(output(Toolbox::new(), "a".repeat(1 << 20)).await.len() < 100_200);
}
