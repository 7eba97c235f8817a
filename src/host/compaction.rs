//! Whether a host has put a summary in place of what the model did.
//!
//! Such a history may have no call left, and would pass for a first request or for small talk.

use super::{
    context::ContextMarkers,
    known::KNOWN,
    words::{self, all_among, any_among},
};
use crate::wire::request::{Item, ItemKind, Request};

/// A longer line is a sentence of the user's, and no label.
const MAX_LABEL: usize = 120;

/// Whether the history holds a summary. Only items before the first call are read, since a call
/// shows that work has begun anyway.
pub(crate) fn is_compacted(request: &Request<'_>, context_markers: &ContextMarkers) -> bool {
    let is_talk = |item: &&Item<'_>| !matches!(item.kind, ItemKind::Call | ItemKind::Result);
    let talk = request.items.iter().take_while(is_talk);
    talk.flat_map(Item::texts).any(|text| {
        let mut blocks = Vec::new();
        let words = context_markers.strip(&text, &mut blocks);
        is_summary(words)
            || blocks
                .iter()
                .any(|block| is_summary(context_markers.inside(block)))
    })
}

fn is_summary(text: &str) -> bool {
    let text = text.trim();
    let mut openings = KNOWN.iter().flat_map(|known| known.compaction_openings);
    openings.any(|opening| text.starts_with(opening))
        || text.ends_with("\n</summary>")
        || has_summary_label(text)
}

/// Whether a text opens with a label such as `Summary of the conversation so far:`. Any other word
/// in it makes it a task about summaries.
fn has_summary_label(text: &str) -> bool {
    const SUMMARY: &str = "summary summarized summarised compacted compaction compressed condensed";
    const CONVERSATION: &str = "conversation chat session history context messages turns";
    const OTHERS: &str = "a an the this our here s following below is are was were has have been \
                          of from in into to so far date previous prior earlier older";
    let Some((label, _)) = text.split_once([':', '\n', '>', ']']) else {
        return false;
    };
    if label.len() > MAX_LABEL {
        return false;
    }
    let words = words::of_text(label);
    any_among(&words, SUMMARY)
        && any_among(&words, CONVERSATION)
        && all_among(&words, &[SUMMARY, CONVERSATION, OTHERS].join(" "))
}
