//! A shell for each chat.

use std::sync::Arc;

use dsh_mimic::{
    agent::Agent,
    client::{Chat, Options, Role},
    tools::{Approval, Toolbox},
};
use dsh_mimic_mock::{MockProvider, MockReply};

use super::*;
use crate::{client::builder, support::MODEL};

/// A bot whose model gives these replies of calls, and then ends its turn. A command waits for approval
/// if it ends in `#wait`, and is declined if in `#deny`.
pub(super) async fn bot(shell: &Arc<Shell>, replies: &[&[&str]]) -> (Agent, MockProvider) {
    let calling = |commands: &&[&str]| {
        let start = MockReply::empty().with_reasoning("We need to.");
        commands.iter().fold(start, |reply, command| {
            reply.with_tool_call("bash", arguments(command))
        })
    };
    let script = replies.iter().map(calling);
    let mock = MockProvider::start(script.chain([MockReply::text("Done.")]));
    let mock = mock.await.unwrap();
    let toolbox = Toolbox::new().with_tool(shell.clone()).unwrap();
    let toolbox = toolbox.with_review(async |call: dsh_mimic::ToolCall| {
        if call.arguments().contains("#wait") {
            return Approval::Wait;
        }
        Approval::from(!call.arguments().contains("#deny"))
    });
    let client = builder(&mock).build().unwrap();
    (Agent::new(client, Options::new(MODEL), toolbox), mock)
}

/// A `sleep 99` times out at once.
pub(super) fn arguments(command: &str) -> String {
    let timeout = if command.contains("sleep 99") {
        0.3
    } else {
        60.0
    };
    json!({"command": command, "timeout": timeout}).to_string()
}

pub(super) fn new_chat() -> Chat {
    Chat::from_parts(dsh_mimic::Conversation::native(), Vec::new())
}

/// Takes a turn, and gives the chat's last result.
pub(super) async fn turn(shell: &Arc<Shell>, chat: &mut Chat, replies: &[&[&str]]) -> String {
    let (agent, _mock) = bot(shell, replies).await;
    agent.run(chat, "Go.").await.unwrap();
    last_result(chat)
}

pub(super) fn last_result(chat: &Chat) -> String {
    let result = chat.messages().iter().rfind(|it| it.role() == Role::Tool);
    result.map(|it| it.text().into()).unwrap_or_default()
}

#[tokio::test]
async fn a_chat_neither_sees_nor_waits_for_another_chats_shell() {
    let (_outer, root, workspace) = scratch();
    let shell = Arc::new(Shell::new(workspace));
    let (mut ann, mut bob) = (new_chat(), new_chat());
    turn(&shell, &mut ann, &[&["export PIN=1234"]]).await;
    let held = "touch held; until [ -e free ]; do sleep 0.01; done; echo $PIN";
    let (anns, bobs) = tokio::join!(async { turn(&shell, &mut ann, &[&[held]]).await }, async {
        until(|| root.join("held").exists()).await;
        turn(&shell, &mut bob, &[&["touch free; echo ${PIN-unset}"]]).await
    });
    assert_eq!((&*anns, &*bobs), ("1234", "unset"));
}

#[tokio::test]
async fn the_shell_that_was_idle_longest_makes_room() {
    let (_outer, _, workspace) = scratch();
    let shell = Arc::new(Shell::new(workspace).with_max_shells(2));
    let mut chats = [new_chat(), new_chat(), new_chat()];
    for chat in &mut chats {
        turn(&shell, chat, &[&["kept=yes"]]).await;
    }
    assert_eq!(turn(&shell, &mut chats[1], &[&["echo $kept"]]).await, "yes");
    let evicted = turn(&shell, &mut chats[0], &[&["echo $kept"]]).await;
    assert!(evicted.starts_with("This call did not run."), "{evicted}");
}

#[tokio::test]
async fn a_chat_that_is_rebuilt_from_its_parts_keeps_its_shell() {
    let (_outer, _, workspace) = scratch();
    let (shell, mut chat) = (Arc::new(Shell::new(workspace)), new_chat());
    turn(&shell, &mut chat, &[&["kept=yes"]]).await;
    let mut rebuilt = Chat::from_parts(chat.conversation().clone(), chat.messages().to_vec());
    assert_eq!(turn(&shell, &mut rebuilt, &[&["echo $kept"]]).await, "yes");
    let mut emptied = Chat::from_parts(chat.conversation().clone(), Vec::new());
    assert_eq!(turn(&shell, &mut emptied, &[&["echo $kept."]]).await, ".");
}
