//! What hosts put beside the task.

use std::collections::HashMap;

use super::{known::KNOWN, plan};
use crate::wire::request::{Kind, Request, Shortened};

#[derive(Clone, Debug)]
pub(crate) struct Injected {
    pub(crate) markers: Vec<(String, String)>,
    /// Each as [`plan::as_phrase`] gives it.
    pub(crate) plan_phrases: Vec<String>,
}

impl Default for Injected {
    fn default() -> Self {
        let tags = ["system-reminder", "system_reminder", "session_context"];
        Self {
            markers: tags
                .map(|tag| (format!("<{tag}>"), format!("</{tag}>")))
                .into(),
            plan_phrases: plan::PHRASES.map(String::from).into(),
        }
    }
}

/// The blocks that request 1 withholds.
#[derive(Debug, Default)]
pub(crate) struct Context {
    pub(crate) blocks: Vec<String>,
    /// By a user text's position, what is left of it.
    pub(crate) shortened: HashMap<usize, Shortened>,
}

impl Injected {
    pub(crate) fn find(&self, request: &Request<'_>) -> Context {
        let mut context = Context::default();
        let mut has_task = false;
        for (at, item) in request.opening().iter().enumerate() {
            if item.kind != Kind::UserText {
                continue;
            }
            let known = context.blocks.len();
            let mut has_words = item.has_attachment();
            let mut changed = Vec::new();
            for text in item.texts() {
                let mut blocks = Vec::new();
                let words = self.strip(&text, &mut blocks);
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
        if has_task {
            context
        } else {
            Context::default()
        }
    }

    /// `words` with the blocks around them that the user attached, which leave `blocks`.
    fn with_attachments<'t>(
        &self,
        text: &'t str,
        words: &'t str,
        blocks: &mut Vec<&'t str>,
    ) -> String {
        let is_attached = |block: &mut &str| {
            let inside = self
                .markers()
                .find_map(|(open, _)| block.strip_prefix(open));
            let mut openings = KNOWN.iter().flat_map(|known| known.attachments);
            inside.is_some_and(|inside| openings.any(|it| inside.trim_start().starts_with(it)))
        };
        let mut kept: Vec<_> = blocks.extract_if(.., is_attached).collect();
        if blocks.is_empty() {
            return text.to_owned();
        }
        kept.extend((!words.is_empty()).then_some(words));
        // All are slices of one text, so this is their order in it.
        kept.sort_by_key(|piece| piece.as_ptr());
        kept.join("\n")
    }

    /// The text without the blocks that stand before and after it.
    ///
    /// A block inside a line or in the middle of a text is the task quoting one, and stays.
    pub(super) fn strip<'t>(&self, mut text: &'t str, blocks: &mut Vec<&'t str>) -> &'t str {
        let whole = text.trim();
        let is_context =
            |(open, close): &(&str, &str)| whole.starts_with(open) && whole.ends_with(close);
        if KNOWN
            .iter()
            .flat_map(|known| known.context_parts)
            .any(is_context)
        {
            blocks.push(whole);
            return "";
        }
        while let Some((block, rest)) = self.leading_block(text) {
            blocks.push(block);
            text = rest;
        }
        let first_trailing = blocks.len();
        while let Some((rest, block)) = self.trailing_block(text) {
            blocks.push(block);
            text = rest;
        }
        blocks[first_trailing..].reverse();
        text
    }

    fn markers(&self) -> impl Iterator<Item = &(String, String)> {
        self.markers
            .iter()
            .filter(|(open, close)| !open.is_empty() && !close.is_empty())
    }

    fn leading_block<'t>(&self, text: &'t str) -> Option<(&'t str, &'t str)> {
        let text = text.trim_start();
        self.markers().find_map(|(open, close)| {
            let (inside, _) = text.strip_prefix(open)?.split_once(close)?;
            let end = open.len() + inside.len() + close.len();
            let (block, after) = text.split_at(end);
            let after = after.trim_start_matches([' ', '\t']);
            let rest = after.trim_start_matches(['\r', '\n']);
            let stands_alone =
                rest.len() < after.len() || rest.is_empty() || rest.starts_with(open);
            // With a second opening inside, the first was the task speaking of the marker.
            (stands_alone && !inside.contains(open)).then_some((
                block,
                if rest.trim_start().is_empty() {
                    ""
                } else {
                    rest
                },
            ))
        })
    }

    fn trailing_block<'t>(&self, text: &'t str) -> Option<(&'t str, &'t str)> {
        let text = text.trim_end();
        self.markers().find_map(|(open, close)| {
            let inside = text.strip_suffix(close)?;
            let (before, block) = text.split_at(inside.rfind(open)?);
            let rest = before.trim_end_matches(['\r', '\n']);
            let is_whole = !inside[before.len() + open.len()..].contains(close);
            (is_whole && rest.len() < before.len()).then_some((rest, block))
        })
    }
}
