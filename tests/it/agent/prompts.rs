//! The agent's system prompt.

use dsh_mimic::{MimicLayer, Policy, Preset};

use super::*;
use crate::support::capture_logs;

fn under(preset: Preset, mock: &MockProvider) -> Agent {
    let client = builder(mock).with_mimic(MimicLayer::new(Policy::new(preset)));
    Agent::new(client.build().unwrap(), Options::new(MODEL), toolbox().0)
}

#[tokio::test]
async fn it_reaches_an_old_chat_follows_a_change_and_outlasts_a_shortener() {
    let too_long = MockReply::error(400, "This model's maximum context length is 9 tokens.");
    let script = [
        MockReply::text("a"),
        MockReply::text("b"),
        too_long,
        MockReply::text("c"),
    ];
    let (mock, mut chat) = (MockProvider::start(script).await.unwrap(), Chat::new());
    let agent =
        under(Preset::Native, &mock).with_shortener(async |_| Some(vec!["In short.".into()]));
    agent.run(&mut chat, "One.").await.unwrap();
    for prompt in ["Be kind.", "Be brief."] {
        let agent = agent.clone().with_system_prompt(prompt);
        agent.run(&mut chat, "More.").await.unwrap();
        let sent = mock.requests().pop().unwrap().json();
        assert_eq!(
            sent["messages"][0],
            json!({"role": "system", "content": prompt})
        );
        assert_eq!(sent["messages"][1]["role"], "user");
    }
    assert!(texts(&chat, Role::System).is_empty());
}

#[tokio::test]
async fn a_prompt_that_the_model_does_not_get_is_warned_of_once() {
    let mock = MockProvider::builder().with_responder(|_| MockReply::text("Yes."));
    let mock = mock.start().await.unwrap();
    for (preset, warnings) in [
        (Preset::Mimic, 1),
        (Preset::Minimal, 1),
        (Preset::Anchor, 0),
        (Preset::Everyday, 0),
    ] {
        let (logs, _guard) = capture_logs();
        let agent = under(preset, &mock).with_system_prompt("Be kind.");
        for _ in 0..2 {
            agent.run(&mut Chat::new(), "Hi.").await.unwrap();
        }
        assert_eq!(
            logs()
                .matches("withholds the agent's system prompt")
                .count(),
            warnings,
            "{preset}"
        );
    }
}
