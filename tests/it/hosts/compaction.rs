//! What agents send once a summary has taken the history's place.

use dsh_mimic::{Action, Stage};

use super::*;

const REMINDER: &str = "<system-reminder>\nNever push.\n</system-reminder>";

/// Messages, each a role and a text.
type Talk = &'static [(&'static str, &'static str)];

const GO_ON: (&str, &str) = ("user", "Go on.");
const DONE: (&str, &str) = ("assistant", "Done.");

#[rustfmt::skip]
const COMPACTED: &[Talk] = &[
    // Claude Code
    &[("user", "This session is being continued from a previous conversation that ran long.\n\nHalf done."), DONE, GO_ON],
    &[("user", "<system-reminder>A.</system-reminder>\nThis session is being continued from a previous conversation.")],
    // Codex
    &[("user", "Fix it."), ("user", "Another language model started to solve this problem and left this: half done.")],
    // opencode and Kilo
    &[("user", "What did we do so far?"), ("assistant", "Half done."), GO_ON],
    // Pi
    &[("user", "The conversation history before this point was compacted into the following summary:\n\nHalf done."), DONE, GO_ON],
    &[("user", "Hi."), DONE, ("user", "The following is a summary of a branch that was left:\n\nHalf done."), GO_ON],
    // Qwen Code
    &[("user", "Half done.\n\nResume the prior task."), ("assistant", "Got it. Thanks for the additional context!"), GO_ON],
    // Copilot, Crush, Hermes and oh-my-pi
    &[("user", "Some of the conversation history has been summarized to make room.\nHalf done."), GO_ON],
    &[("user", "Half done."), ("user", "The previous session was interrupted because it got too long. Fix it.")],
    &[("user", "Hi."), ("assistant", "[CONTEXT COMPACTION — REFERENCE ONLY] Half done."), GO_ON],
    &[("user", "Build on this.\n\n<summary>\nHalf done.\n</summary>\n"), GO_ON],
    // Agents that have no profile
    &[("user", "Here is a summary of the conversation to date:\n\nHalf done."), GO_ON],
    &[("system", "Summary of our chat so far: half done."), GO_ON],
    &[("user", "Fix it."), ("assistant", "## Conversation summary\nHalf done."), GO_ON],
    &[("user", "<conversation_summary>Half done.</conversation_summary>"), GO_ON],
    &[("user", "<system-reminder>\n[Earlier messages were compacted]\nHalf done.\n</system-reminder>\nGo on.")],
];

fn request_with(api: Api, talk: &[(&str, &str)]) -> Value {
    let mut request = api.request("Rules.", REMINDER.into(), api.tools(&[("bash", "command")]));
    let messages = talk
        .iter()
        .map(|(role, text)| json!({"role": role, "content": text}));
    api.items(&mut request).extend(messages);
    request
}

#[test]
fn a_compacted_conversation_is_never_bootstrapped_again() {
    let presets = [
        Preset::Everyday,
        Preset::Anchor,
        Preset::AnchorRestore,
        Preset::Mimic,
    ];
    for preset in presets {
        let layer = MimicLayer::new(Policy::new(preset).with_retry_dead(false));
        for (api, talk) in ALL
            .map(|api| COMPACTED.iter().map(move |talk| (api, talk)))
            .into_iter()
            .flatten()
        {
            let sent = api.send(&layer, &request_with(api, talk), None, "");
            let case = format!("{preset} {api:?} {talk:?}");
            assert_eq!(sent.decision().reason(), Reason::Promoted, "{case}");
            assert!(sent.text().contains("Never push."), "{case}");
            assert!(
                preset == Preset::Mimic || sent.text().contains("Rules."),
                "{case}"
            );
        }
    }
}

#[test]
fn a_compaction_ends_the_bootstrap_of_a_conversation_in_any_stage() {
    let api = Api::Chat;
    let layer = MimicLayer::new(Policy::new(Preset::Everyday).with_retry_dead(false));
    for talk in COMPACTED {
        let (fresh, waiting) = (Conversation::new(), Conversation::new());
        api.send(&layer, &request_with(api, &[GO_ON]), Some(&waiting), "");
        assert_eq!(waiting.stage(), Stage::Bootstrap);
        for (conversation, stage) in [(fresh, Stage::Native), (waiting, Stage::Execute)] {
            let sent = api.send(&layer, &request_with(api, talk), Some(&conversation), "");
            assert_eq!(conversation.stage(), stage, "{talk:?}");
            assert!(sent.text().contains("Rules.") && sent.text().contains("Never push."));
        }
    }
}

#[test]
fn under_minimal_a_compaction_hides_no_context() {
    let (api, layer) = (Api::Chat, MimicLayer::new(Policy::new(Preset::Minimal)));
    for talk in COMPACTED {
        let sent = api.send(&layer, &request_with(api, talk), None, "");
        assert_eq!(sent.decision().reason(), Reason::NotPromoted);
        assert!(sent.text().contains("Never push."), "{talk:?}");
    }
}

#[test]
fn a_task_that_speaks_of_summaries_is_bootstrapped() {
    for task in [
        "Write a summary of the conversation in chat.log:\nkeep it short.",
        "Summary: the login page crashes.",
        "## Summary\nThe session ends too soon.",
        "Fix the conversation summary: it is empty.",
        "Conversation summary",
        "Fix this.\n<details>\n<summary>\nLog\n</summary>\nError\n</details>",
        "Why does it print \"What did we do so far?\"",
        "<system-reminder>\nNotes.\nWhat did we do so far?\n</system-reminder>\nFix it.",
    ] {
        let request = request_with(Api::Chat, &[("user", task)]);
        let sent = Api::Chat.send(&mimic_layer(), &request, None, "");
        assert_eq!(sent.decision().action(), Action::Bootstrap, "{task}");
    }
}
