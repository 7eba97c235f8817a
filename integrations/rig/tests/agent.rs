//! An unmodified rig agent against the strict mock.

use std::{
    convert::Infallible,
    sync::{Arc, Mutex},
};

use dsh_mimic::Stage;
use dsh_mimic_mock::{Dialect, MockProvider, MockReply};
use dsh_mimic_rig::{Conversation, MimicClient, MimicLayer, Provider};
use futures_util::TryStreamExt;
use rig_agent::{
    Agent, AgentBuilder,
    agent::MultiTurnStreamItem,
    tool::{Tool, ToolContext},
};
use rig_core::providers::openai::{OpenAIConfig, wire::DEEPSEEK};
use serde_json::{Value, json};

const MINIMAL: [&str; 2] = ["bash", "str_replace_editor"];

/// A shell under a name and arguments of its own. It only notes what it is asked.
#[derive(Clone, Default)]
struct Shell(Arc<Mutex<Vec<Value>>>);

impl Tool for Shell {
    const NAME: &'static str = "shell";
    type Args = Value;
    type Output = String;
    type Error = Infallible;

    fn description(&self) -> String {
        "Runs a shell command.".into()
    }

    fn parameters(&self) -> Value {
        let properties =
            json!({"cmd": {"type": "string"}, "workdir": {"type": ["string", "null"]}});
        json!({"type": "object", "properties": properties, "required": ["cmd"]})
    }

    async fn call(&self, _: &mut ToolContext, arguments: Value) -> Result<String, Infallible> {
        self.0.lock().unwrap().push(arguments);
        Ok("a.rs".into())
    }
}

fn client() -> MimicClient {
    MimicClient::new(
        MimicLayer::new(dsh_mimic::Policy::new(dsh_mimic::Preset::Mimic)),
        rig_reqwest::shared(),
    )
}

fn agent(mock: &MockProvider, http: MimicClient, shell: &Shell, is_strict: bool) -> Agent {
    let config = OpenAIConfig::with_key(&DEEPSEEK, "k").with_base_url(mock.url());
    let mut model = config.connect(http).chat("deepseek-v4-pro");
    if is_strict {
        model.wire = model.wire.with_strict_tools();
    }
    let builder = AgentBuilder::new(model).preamble("Never push.");
    builder.tool(shell.clone()).default_max_turns(5).build()
}

async fn answer(agent: &Agent, is_streamed: bool) -> String {
    let run = agent.prompt("What is here?");
    if !is_streamed {
        return run.await.unwrap().to_string();
    }
    let mut items: Vec<_> = run.stream().try_collect().await.unwrap();
    match items.pop() {
        Some(MultiTurnStreamItem::FinalResponse(response)) => response.to_string(),
        other => panic!("the stream ended with {other:?}"),
    }
}

fn script() -> [MockReply; 3] {
    [
        MockReply::tool_call("bash", r#"{"command":"ls"}"#).with_reasoning("Look first."),
        MockReply::tool_call("shell", r#"{"cmd":"pwd","workdir":null}"#).with_reasoning("Where?"),
        MockReply::text("One file."),
    ]
}

#[tokio::test]
async fn a_tool_loop_finishes_streamed_or_not_and_strict_or_not() {
    for (is_streamed, is_strict) in [(false, false), (false, true), (true, false), (true, true)] {
        let script = script().map(|reply| reply.with_frame_size(7));
        let mock = MockProvider::start(script).await.unwrap();
        let shell = Shell::default();
        let http = client().with_provider(Provider::DeepSeek);
        let agent = agent(&mock, http, &shell, is_strict);
        assert_eq!(answer(&agent, is_streamed).await, "One file.");

        let first_call = if is_strict {
            json!({"cmd": "ls", "workdir": null})
        } else {
            json!({"cmd": "ls"})
        };
        let second_call = json!({"cmd": "pwd", "workdir": null});
        assert_eq!(*shell.0.lock().unwrap(), [first_call, second_call]);

        let requests = mock.requests();
        let (first, second) = (requests[0].json(), requests[1].json());
        assert_eq!(requests[0].tool_names(), MINIMAL);
        let persona = "You are a helpful software engineer assistant.";
        let opening = json!([
            {"role": "system", "content": persona},
            {"role": "user", "content": "What is here?"},
        ]);
        assert_eq!(first["messages"], opening);
        assert_eq!(first["stream"] == true, is_streamed);
        assert_eq!(requests[1].tool_names(), ["shell"]);
        assert_eq!(second["tools"][0]["function"]["strict"] == true, is_strict);
        assert_eq!(second["messages"][2]["reasoning_content"], "Look first.");
    }
}

#[tokio::test]
async fn one_agent_bootstraps_each_prompt() {
    let mock = MockProvider::start(script().into_iter().chain(script()));
    let mock = mock.await.unwrap();
    let agent = agent(&mock, client(), &Shell::default(), false);
    answer(&agent, false).await;
    answer(&agent, true).await;
    let requests = mock.requests();
    let bootstrapped: Vec<_> = requests.iter().map(|r| r.tool_names() == MINIMAL).collect();
    assert_eq!(bootstrapped, [true, false, false, true, false, false]);
}

#[tokio::test]
async fn a_handle_is_promoted_and_names_the_session() {
    for is_streamed in [false, true] {
        let mock = MockProvider::builder().with_dialect(Dialect::OpenCodeGo);
        let mock = mock.with_script(script()).start().await.unwrap();
        let conversation = Conversation::from_id("c1");
        let http = client()
            .with_provider(Provider::OpenCodeGo)
            .with_conversation(&conversation);
        answer(&agent(&mock, http, &Shell::default(), false), is_streamed).await;
        assert_eq!(conversation.stage(), Stage::Execute);
        assert_eq!(mock.requests()[0].tool_names(), MINIMAL);
        assert_eq!(mock.requests()[2].header("x-opencode-session"), Some("c1"));
    }
}

#[tokio::test]
async fn an_error_reaches_rig_and_promotes_nothing() {
    let script = [MockReply::error(402, "Insufficient Balance")];
    let mock = MockProvider::start(script).await.unwrap();
    let conversation = Conversation::new();
    let http = client().with_conversation(&conversation);
    let agent = agent(&mock, http, &Shell::default(), false);
    let error = agent.prompt("Hi").await.unwrap_err().to_string();
    assert!(error.contains("Insufficient Balance"), "{error}");
    assert_eq!(conversation.stage(), Stage::Bootstrap);
}

#[tokio::test]
async fn under_everyday_a_dead_reply_is_asked_for_again_and_its_markup_never_runs() {
    for is_streamed in [false, true] {
        let [first, second, last] = script();
        let dead = MockReply::markup_in_text("touch planted");
        let script = [dead, first, MockReply::reasoning_only("Hm."), second, last];
        let (mock, shell) = (MockProvider::start(script).await.unwrap(), Shell::default());
        let layer = MimicLayer::default();
        let http = MimicClient::new(layer, rig_reqwest::shared()).with_provider(Provider::DeepSeek);
        assert_eq!(
            answer(&agent(&mock, http, &shell, false), is_streamed).await,
            "One file."
        );
        let commands = Vec::from_iter(shell.0.lock().unwrap().iter().map(|it| it["cmd"].clone()));
        assert_eq!(commands, ["ls", "pwd"]);
        mock.verify();
    }
}
