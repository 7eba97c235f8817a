//! Where DeepSeek's Responses API differs from OpenAI's.

use crate::wire::{
    reply::Answer,
    request::{Item, Kind, Request, repair::Repairs},
    splice::Splice,
};

/// The least that counts as reasoning. The model reads it, so it goes only where it must.
const FILLER: &str = " ";

/// Codex sends one agent's words to another as an `agent_message`, which DeepSeek drops. They stand
/// in the clear in an `encrypted_content` part, which it refuses in a message.
pub(super) fn as_readable_message(item: &Item<'_>) -> Option<String> {
    const HIDDEN: &str = "encrypted_content";
    let is_agents = item.kind == Kind::Other && item.fields().has_type("agent_message");
    if !is_agents && !matches!(item.kind, Kind::UserText | Kind::Instruction) {
        return None;
    }
    let whole = if is_agents {
        item.content?.0
    } else {
        item.source
    };
    let mut splice = Splice::new(whole);
    for part in item.parts.iter().filter(|it| it.fields.has_type(HIDDEN)) {
        let text = part.fields.get(HIDDEN).map_or("\"\"", |text| text.0);
        splice.replace(
            part.source,
            format!(r#"{{"type":"input_text","text":{text}}}"#),
        );
    }
    if !is_agents {
        return splice.finish();
    }
    let content = splice.into_text();
    Some(format!(
        r#"{{"type":"message","role":"user","content":{content}}}"#
    ))
}

/// Adds the reasoning that DeepSeek insists on.
pub(super) fn repair<'a>(request: &Request<'a>, repairs: &mut Repairs<'a>) {
    if !request.is_thinking() {
        return;
    }
    // To V4 Pro, a developer's item is a user's, and so is a later system message once it is mended.
    let leading = request.items.len() - request.after_prompt().len();
    let is_users = |at: usize| match &request.items[at] {
        item if item.kind != Kind::Instruction => item.kind == Kind::UserText,
        item => {
            !request.is_for_flash()
                && (at >= leading || item.fields().has_word("role", "developer"))
        }
    };
    let mut counted = (0..request.items.len())
        .rfind(|&at| is_users(at))
        .unwrap_or(0);
    let (first_checked, has_tools) = (counted, request.has_tools());
    let mut unanswered = 0_usize;
    for turn in request.turns().filter(|turn| turn.at >= first_checked) {
        for item in &request.items[counted..turn.at] {
            unanswered += usize::from(item.kind == Kind::Call);
            unanswered = unanswered.saturating_sub(usize::from(item.kind == Kind::Result));
        }
        counted = turn.at;
        let needs_reasoning = || match turn.answer() {
            Some(Answer::ToolCall) => !turn.call_ids().any(|id| marks_no_reasoning(&id)),
            Some(Answer::Message) => has_tools,
            None => false,
        };
        // A call among the results of others is of their reply, and nothing may come between.
        if unanswered == 0 && !turn.has_reasoning() && needs_reasoning() {
            turn.add_reasoning(repairs.make("reasoning"), FILLER);
        }
    }
}

/// DeepSeek issues ids such as `call_00_ET_…` for a reply that had no reasoning.
fn marks_no_reasoning(id: &str) -> bool {
    id.get(8..11) == Some("ET_")
}
