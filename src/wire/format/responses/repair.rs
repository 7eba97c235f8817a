//! Where DeepSeek's Responses API differs from OpenAI's.

use crate::wire::{
    reply::Answer,
    request::{Item, ItemKind, Request, repair::Repairs},
    splice::Splice,
};

/// The shortest text that DeepSeek accepts as reasoning. The model sees it, so it is added only
/// where required.
const FILLER: &str = " ";

/// Codex sends messages between agents as `agent_message` items, which DeepSeek drops. Their text
/// is unencrypted but in an `encrypted_content` part, which DeepSeek refuses in a message.
pub(super) fn as_readable_message(item: &Item<'_>) -> Option<String> {
    const HIDDEN: &str = "encrypted_content";
    let is_agents = item.kind == ItemKind::Other && item.fields().has_type("agent_message");
    if !is_agents && !matches!(item.kind, ItemKind::UserText | ItemKind::Instruction) {
        return None;
    }
    let whole = if is_agents {
        item.content?.0
    } else {
        item.source
    };
    let mut splice = Splice::new(whole);
    for part in item
        .parts
        .iter()
        .filter(|part| part.fields.has_type(HIDDEN))
    {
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
    // V4 Pro treats a developer message as a user's. A later system message becomes one in
    // `mend_roles`.
    let leading = request.items.len() - request.after_prompt().len();
    let is_users = |at: usize| match &request.items[at] {
        item if item.kind != ItemKind::Instruction => item.kind == ItemKind::UserText,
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
            unanswered += usize::from(item.kind == ItemKind::Call);
            unanswered = unanswered.saturating_sub(usize::from(item.kind == ItemKind::Result));
        }
        counted = turn.at;
        let needs_reasoning = || match turn.answer() {
            Some(Answer::ToolCall) => !turn.call_ids().any(|id| marks_no_reasoning(&id)),
            Some(Answer::Message) => has_tools,
            None => false,
        };
        // While calls are unanswered, a further call belongs to the same reply, and no item may be
        // inserted.
        if unanswered == 0 && !turn.has_reasoning() && needs_reasoning() {
            turn.add_reasoning(repairs.make("reasoning"), FILLER);
        }
    }
}

/// DeepSeek issues ids such as `call_00_ET_…` for a reply that had no reasoning.
fn marks_no_reasoning(id: &str) -> bool {
    id.get(8..11) == Some("ET_")
}
