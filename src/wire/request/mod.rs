//! A request body, parsed in one pass as a list of items that borrow from it.
//!
//! `read` builds a [`Request`] with the JSON scanner in `scan`. `item`, `turn` and `results` are
//! views of its history. `first` and `later` apply the policy's two kinds of [`Rewrite`], and
//! `repair` fixes what DeepSeek would refuse.

mod first;
mod item;
mod later;
mod read;
pub(crate) mod repair;
mod results;
mod scan;
mod turn;

use std::borrow::Cow;

pub(crate) use first::{DROPPED_KEYS, FirstRewrite, Shortened, Tools};
pub(crate) use item::{BETWEEN_TEXTS, Item, ItemKind};
pub(crate) use later::LaterRewrite;
pub(crate) use read::Unreadable;
pub(crate) use turn::Turn;

pub(crate) use super::tool::CatalogEntry;
use super::{
    Effort, EffortField, Format,
    json::{Object, Raw, quote},
    splice::Splice,
};

#[derive(Debug)]
pub(crate) struct Request<'a> {
    pub(crate) format: Format,
    pub(crate) source: &'a str,
    pub(crate) root: Object<'a>,
    pub(crate) model: Cow<'a, str>,
    pub(crate) items: Vec<Item<'a>>,
    /// The tools on offer.
    pub(crate) catalog: Vec<CatalogEntry<'a>>,
    /// The system prompt, in a format where it is no item.
    prompt_field: Option<Item<'a>>,
    opening_length: usize,
    has_lone_surrogate: bool,
}

impl<'a> Request<'a> {
    pub(crate) fn has_tools(&self) -> bool {
        self.root.get("tools").is_some_and(Raw::has_items)
    }

    /// Whether it offers tools of the caller's. False if all are the provider's built-in web tools,
    /// as in an agent's web search.
    pub(crate) fn has_callers_tools(&self) -> bool {
        let is_providers = |entry: &CatalogEntry<'_>| {
            let name = entry.name.trim_start_matches("deepseek_");
            entry.schema.is_none() && (name.starts_with("web_") || name == "read_url")
        };
        self.has_tools() && (self.catalog.is_empty() || !self.catalog.iter().all(is_providers))
    }

    /// Whether an item after the model's last reply has an image. Every image is that new in one
    /// request, so the rest of the history needn't be searched.
    pub(crate) fn brings_image(&self) -> bool {
        // A text can't hold these, since its quotes are escaped.
        const SIGNS: [&str; 4] = [
            r#""image_url":"#,
            r#""input_image""#,
            r#""type":"image""#,
            r#""type": "image""#,
        ];
        let mut latest = self
            .items
            .iter()
            .rev()
            .take_while(|item| !item.kind.is_models());
        latest.any(|item| SIGNS.iter().any(|sign| item.source.contains(sign)))
    }

    /// The tools that each item declares, as the result of a search for tools does.
    pub(in crate::wire) fn found_tools(&self) -> Vec<Vec<CatalogEntry<'a>>> {
        let others = self
            .items
            .iter()
            .filter(|item| item.kind == ItemKind::Other);
        let lists =
            others.map(|item| CatalogEntry::read_all(self.format, item.fields().items("tools")));
        lists.collect()
    }

    /// Whether the caller forces or forbids a tool, or asks for structured output.
    pub(crate) fn constrains_reply(&self) -> bool {
        self.format.api().constrains_reply(&self.root)
    }

    /// Flash, unlike V4 Pro, reads a system message where it stands.
    pub(in crate::wire) fn is_for_flash(&self) -> bool {
        self.model.to_ascii_lowercase().contains("flash")
    }

    pub(crate) fn is_thinking(&self) -> bool {
        self.format.api().is_thinking(&self.root)
    }

    pub(crate) fn asks_for_several_replies(&self) -> bool {
        self.root.number("n").is_some_and(|count| count > 1)
    }

    /// Whether the caller's own stop sequence may end the reply, with no sign of that.
    pub(crate) fn may_stop_silently(&self) -> bool {
        let stops = self.format.keys().silent_stops;
        let stops = stops.and_then(|key| self.root.get(key));
        stops.is_some_and(|stops| {
            stops.has_items() || stops.text().is_some_and(|stop| !stop.is_empty())
        })
    }

    /// The effort that it names, or `none` if it turns thinking off.
    pub(crate) fn effort(&self, field: EffortField) -> Option<Cow<'a, str>> {
        if !self.is_thinking() {
            return Some("none".into());
        }
        self.format.api().effort(&self.root, field)
    }

    /// The body at this effort, or `None` if it already is.
    ///
    /// The caller chose its output limit for less reasoning. So where the effort rises, the limit
    /// does too, as far as it surely fits in the model's `window`.
    pub(crate) fn at_effort(
        &self,
        effort: Effort,
        field: EffortField,
        window: Option<u32>,
    ) -> Option<String> {
        /// A lower bound: even digits and hashes average at least this.
        const BYTES_PER_TOKEN: u64 = 2;

        let mut splice = Splice::new(self.source);
        self.format
            .api()
            .set_effort(&mut splice, &self.root, effort, field);
        let own = Effort::meant_by(self.effort(field).as_deref());
        let is_raised = matches!(
            (own, effort),
            (Effort::Low, Effort::High) | (Effort::Low | Effort::High, Effort::Max)
        );
        if let (true, Some(window)) = (is_raised, window) {
            let room = u64::from(window).saturating_sub(self.source.len() as u64 / BYTES_PER_TOKEN);
            let limit = effort.output_limit().min(room);
            for key in self.format.keys().limits {
                if self.root.number(key).is_some_and(|own| own < limit) {
                    splice.set(&self.root, key, limit.to_string());
                }
            }
        }
        splice.finish()
    }

    /// The key with which the request refers to a history stored at the provider, if it does.
    pub(crate) fn stored_history(&self) -> Option<&'static str> {
        let mut keys = self.format.keys().stored_history.iter().copied();
        keys.find(|key| self.root.get(key).is_some_and(|id| id.0 != "\"\""))
    }

    /// The first thing that the user said.
    pub(crate) fn task(&self) -> Cow<'a, str> {
        let mut texts = self
            .items
            .iter()
            .filter(|item| item.kind == ItemKind::UserText);
        texts.next().map(Item::text).unwrap_or_default()
    }

    /// The items before the model first spoke.
    pub(crate) fn opening(&self) -> &[Item<'a>] {
        &self.items[..self.opening_length]
    }

    /// The items from the model's first on.
    pub(crate) fn history(&self) -> &[Item<'a>] {
        &self.items[self.opening_length..]
    }

    /// The instructions that come before any other item.
    fn leading_instructions(&self) -> &[Item<'a>] {
        let is_instruction = |item: &&Item<'_>| item.kind == ItemKind::Instruction;
        &self.items[..self.items.iter().take_while(is_instruction).count()]
    }

    /// The caller's system prompt: the top-level field, if the format has one, and the leading
    /// instructions.
    pub(crate) fn prompt(&self) -> Vec<Cow<'a, str>> {
        self.instruction_texts(self.leading_instructions())
    }

    /// The items that are no part of the prompt.
    pub(crate) fn after_prompt(&self) -> &[Item<'a>] {
        &self.items[self.leading_instructions().len()..]
    }

    /// The prompt, and every other instruction before the model first spoke.
    pub(crate) fn opening_instructions(&self) -> Vec<Cow<'a, str>> {
        self.instruction_texts(self.opening())
    }

    /// Like `opening_instructions`, but including Claude Code's billing line.
    pub(crate) fn written_instructions(&self) -> Vec<Cow<'a, str>> {
        self.instructions(self.opening()).map(Item::text).collect()
    }

    /// The arguments of each call in the history, as JSON text.
    pub(crate) fn past_arguments(&self) -> impl Iterator<Item = Cow<'a, str>> {
        let calls = self
            .history()
            .iter()
            .flat_map(|item| self.format.api().calls(item));
        let arguments = calls.filter_map(|call| call.arguments);
        arguments.map(|raw| raw.text().unwrap_or(raw.0.into()))
    }

    fn instructions<'r>(&'r self, items: &'r [Item<'a>]) -> impl Iterator<Item = &'r Item<'a>> {
        let instructions = items
            .iter()
            .filter(|item| item.kind == ItemKind::Instruction);
        self.prompt_field.iter().chain(instructions)
    }

    fn instruction_texts(&self, items: &[Item<'a>]) -> Vec<Cow<'a, str>> {
        let texts = self.instructions(items).map(Item::text);
        texts.filter_map(without_billing_header).collect()
    }
}

/// An instruction without Claude Code's billing line, or `None` if it is only that.
///
/// DeepSeek drops the line from a system prompt, but not from a replay. It may differ in each
/// request, and the cache would then miss every time.
fn without_billing_header(text: Cow<'_, str>) -> Option<Cow<'_, str>> {
    if !text.starts_with("x-anthropic-billing-header") {
        return Some(text);
    }
    // Gateways join it to the prompt with a line break, or with nothing.
    let ends = ["\n", "You are"].map(|next| text.find(next));
    let rest = text[ends.into_iter().flatten().min()?..].trim_start();
    (!rest.is_empty()).then(|| rest.to_owned().into())
}

/// The policy's change to a request, independent of its API format.
#[derive(Debug)]
pub(crate) enum Rewrite<'a> {
    First(FirstRewrite<'a>),
    Later(LaterRewrite),
}

/// Every format takes a message of this form.
fn text_message(role: &str, text: &str) -> String {
    format!(r#"{{"role":"{role}","content":{}}}"#, quote(text))
}
