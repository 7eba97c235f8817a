//! The reasoning that DeepSeek's Responses API insists on.

use crate::wire::{
    reply::Answer,
    request::{Item, Kind, Request, repair::Repairs},
};

/// The least that counts as reasoning. The model reads it, so it goes only where it must.
const FILLER: &str = " ";

pub(super) fn repair<'a>(request: &Request<'a>, repairs: &mut Repairs<'a>) {
    if !request.is_thinking() {
        return;
    }
    // A developer's item is a user's to V4 Pro, and a system message to Flash.
    let is_flash = request.model.to_ascii_lowercase().contains("flash");
    let is_users = |item: &Item<'_>| match item.kind {
        Kind::Instruction => !is_flash && item.fields().has_word("role", "developer"),
        kind => kind == Kind::UserText,
    };
    let mut counted = request.items.iter().rposition(is_users).unwrap_or(0);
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
