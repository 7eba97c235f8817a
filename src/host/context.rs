//! Finds the context blocks, such as reminders, that hosts inject around the user's task.

use std::collections::HashMap;

use super::{known::KNOWN, marker::Marker};
use crate::wire::request::{Item, ItemKind, Shortened};

/// Agents wrap the user's own words, skills and files in these, so they are part of the task.
const TASK_TAGS: [&str; 12] = [
    "attached-files",
    "command-args",
    "command-message",
    "command-name",
    "file",
    "skill",
    "task",
    "user-input",
    "user-message",
    "user-prompt",
    "user-query",
    "user-request",
];

/// More than this are not worth naming to a user.
const MAX_UNKNOWN_TAGS: usize = 8;

/// The default of the setting `context_markers`: agents' tags for dates, environments and reminders.
/// A plain word such as `environment` is not among them, since a user may paste XML that has it.
const DEFAULT_TAGS: [&str; 14] = [
    "system-reminder",
    "session_context",
    "current_date",
    "current_date_time",
    "current_datetime",
    "current_time",
    "environment_context",
    "environment_details",
    "environment_info",
    "info_msg",
    "runtime_context",
    "system_context",
    "system_notification",
    "turn_context",
];

/// The opening and closing texts by which injected blocks are recognized.
#[derive(Clone, Debug)]
pub(crate) struct ContextMarkers {
    pub(crate) markers: Vec<(String, String)>,
    /// Names of further elements to withhold, from the setting `context_tags`.
    pub(crate) tags: Vec<String>,
}

impl Default for ContextMarkers {
    fn default() -> Self {
        Self {
            markers: DEFAULT_TAGS
                .map(|tag| (format!("<{tag}>"), format!("</{tag}>")))
                .into(),
            tags: Vec::new(),
        }
    }
}

/// The blocks that a bootstrap request withholds.
#[derive(Debug, Default)]
pub(crate) struct InjectedContext {
    pub(crate) blocks: Vec<String>,
    /// What remains of each user message that had blocks removed, by its position.
    pub(crate) shortened: HashMap<usize, Shortened>,
    /// The tags of blocks that stay beside the task, though they may be the host's too.
    pub(crate) unknown_tags: Vec<String>,
}

impl ContextMarkers {
    /// Finds the injected blocks in `items`, which must start at the request's first item. Each of
    /// the user's turns is handled separately.
    pub(crate) fn find(&self, items: &[Item<'_>]) -> InjectedContext {
        let mut context = InjectedContext::default();
        let mut start = 0;
        for turn in items.split(|item| item.kind.is_models()) {
            let found = self.find_in_turn(turn, start);
            context.blocks.extend(found.blocks);
            context.shortened.extend(found.shortened);
            context.unknown_tags.extend(found.unknown_tags);
            start += turn.len() + 1;
        }
        context.unknown_tags.sort();
        context.unknown_tags.dedup();
        context.unknown_tags.truncate(MAX_UNKNOWN_TAGS);
        context
    }

    fn find_in_turn(&self, turn: &[Item<'_>], start: usize) -> InjectedContext {
        let mut context = InjectedContext::default();
        let (mut has_task, mut has_untagged_task) = (false, false);
        for (at, item) in (start..).zip(turn) {
            if item.kind != ItemKind::UserText {
                continue;
            }
            let known = context.blocks.len();
            let mut has_words = item.has_attachment();
            let mut changed = Vec::new();
            for text in item.texts() {
                let mut blocks = Vec::new();
                let words = self.strip(&text, &mut blocks);
                has_untagged_task |= !without_any_tags(words, &mut context.unknown_tags).is_empty();
                let left = self.with_attachments(&text, words, &mut blocks);
                has_words |= !left.trim().is_empty();
                changed.push((left != text).then_some(left));
                context.blocks.extend(blocks.into_iter().map(String::from));
            }
            has_task |= has_words;
            if context.blocks.len() > known {
                let left = if has_words {
                    Shortened::To(changed)
                } else {
                    Shortened::ToNothing
                };
                context.shortened.insert(at, left);
            }
        }
        // Where nothing else is left, the blocks are the task.
        if !has_untagged_task {
            context.unknown_tags.clear();
        }
        if has_task {
            context
        } else {
            InjectedContext::default()
        }
    }

    /// Joins `words` with the blocks that the user attached, and removes those from `blocks`.
    fn with_attachments<'t>(
        &self,
        text: &'t str,
        words: &'t str,
        blocks: &mut Vec<&'t str>,
    ) -> String {
        let mut kept: Vec<_> = blocks
            .extract_if(.., |block| self.is_attachment(block))
            .collect();
        if blocks.is_empty() {
            return text.to_owned();
        }
        kept.extend((!words.is_empty()).then_some(words));
        // All are slices of one text, so this is their order in it.
        kept.sort_by_key(|piece| piece.as_ptr());
        kept.join("\n")
    }

    pub(super) fn is_attachment(&self, block: &str) -> bool {
        let mut openings = KNOWN.iter().flat_map(|known| known.attachments);
        openings.any(|opening| self.inside(block).starts_with(opening))
    }

    /// A block without its opening marker.
    pub(super) fn inside<'t>(&self, block: &'t str) -> &'t str {
        let inside = self
            .markers()
            .find_map(|marker| marker.after_opening(block));
        inside.unwrap_or(block).trim_start()
    }

    /// The text without the blocks that stand before and after it.
    ///
    /// A block inside a line or in the middle of a text is the task quoting one, and stays.
    pub(super) fn strip<'t>(&self, mut text: &'t str, blocks: &mut Vec<&'t str>) -> &'t str {
        let whole = text.trim();
        let mut parts = KNOWN.iter().flat_map(|known| known.context_parts);
        if parts.any(|(open, close)| whole.starts_with(open) && whole.ends_with(close)) {
            blocks.push(whole);
            return "";
        }
        while let Some((block, rest)) = self.leading_block(text) {
            blocks.push(block);
            text = rest;
        }
        let first_trailing = blocks.len();
        while let Some((block, rest)) = self
            .markers()
            .find_map(|marker| marker.trailing_block(text))
        {
            blocks.push(block);
            text = rest;
        }
        blocks[first_trailing..].reverse();
        text
    }

    fn leading_block<'t>(&self, text: &'t str) -> Option<(&'t str, &'t str)> {
        let known = KNOWN.iter().flat_map(|known| known.leading_markers);
        let known = known.filter_map(|(open, close)| Marker::new(open, close));
        self.markers()
            .chain(known)
            .find_map(|marker| marker.leading_block(text))
    }

    fn markers(&self) -> impl Iterator<Item = Marker<'_>> {
        let pairs = self
            .markers
            .iter()
            .filter_map(|(open, close)| Marker::new(open, close));
        pairs.chain(self.tags.iter().map(|tag| Marker::Tag(tag)))
    }
}

/// Strips any elements before and after the text, and adds their names to `tags`.
fn without_any_tags<'t>(mut text: &'t str, tags: &mut Vec<String>) -> &'t str {
    for _ in 0..MAX_UNKNOWN_TAGS {
        let found = Marker::at_edges(text).find_map(|marker| {
            let (_, rest) = marker.leading_block(text).or(marker.trailing_block(text))?;
            let is_task = matches!(marker, Marker::Tag(name) if TASK_TAGS.contains(&&*name.replace('_', "-")));
            (!is_task).then_some((marker, rest))
        });
        let Some((Marker::Tag(name), rest)) = found else {
            break;
        };
        tags.push(name.into());
        text = rest;
    }
    text.trim()
}
