//! Rewrites a request as a bootstrap request.

use std::{borrow::Cow, collections::HashMap};

use super::{Item, ItemKind, Request, item::join_strings, text_message};
use crate::wire::{
    ToolDefinition,
    json::{self, Raw, quote},
    reply::CallFragment,
    splice::Splice,
    tool::CallMap,
};

/// Keys that the Minimal preset never sends and that no caller depends on.
pub(crate) const DROPPED_KEYS: [&str; 3] =
    ["prompt_cache_key", "prompt_cache_retention", "tool_choice"];

#[derive(Debug)]
pub(crate) struct FirstRewrite<'a> {
    pub(crate) prompt: Cow<'a, str>,
    pub(crate) tools: Tools<'a>,
    /// The positions, in order, of the only instructions that stay.
    pub(crate) kept_instructions: Vec<usize>,
    /// What remains of each user message that had context removed, by its position.
    pub(crate) shortened: HashMap<usize, Shortened>,
    pub(crate) output_cap: Option<u32>,
    pub(crate) past_calls: Option<Box<dyn CallMap>>,
}

#[derive(Debug)]
pub(crate) enum Shortened {
    ToNothing,
    /// What is left of each of its texts; `None` is all of it.
    To(Vec<Option<String>>),
}

#[derive(Debug)]
pub(crate) enum Tools<'a> {
    Defined(&'a [ToolDefinition]),
    /// Entries of the caller's own catalog.
    Own(Vec<Raw<'a>>),
}

impl FirstRewrite<'_> {
    pub(crate) fn apply(&self, request: &Request<'_>) -> String {
        let (format, keys) = (request.format, request.format.keys());
        let tools = match &self.tools {
            Tools::Defined(tools) => json::list(tools.iter().map(|tool| format.write_tool(tool))),
            Tools::Own(tools) => json::list(tools.iter().map(|tool| tool.0)),
        };
        let mut ours = vec![(keys.items, self.items(request)), ("tools", tools)];
        ours.extend(keys.prompt.map(|key| (key, quote(&self.prompt))));
        if let Some(cap) = self.output_cap {
            let limits = request.limits_above(cap).into_iter();
            ours.extend(limits.map(|key| (key, cap.to_string())));
        }
        let value_of = |name: &str| {
            let replaced = ours.iter().find(|(key, _)| *key == name);
            replaced.map(|(_, value)| value.as_str())
        };

        let ordered = keys.key_order.iter().filter_map(|&name| {
            let value = value_of(name).or_else(|| Some(request.root.nullable(name)?.0))?;
            Some((Cow::Owned(quote(name)), value))
        });
        let others = request.root.members.iter().filter_map(|member| {
            let name = member.key.text()?;
            let mut placed = keys.key_order.iter().chain(&DROPPED_KEYS);
            let value = value_of(&name).unwrap_or(member.value.0);
            (!placed.any(|known| *known == name)).then(|| (member.key.0.into(), value))
        });
        let mut body = json::object(ordered.chain(others));
        json::compact(&mut body);
        body
    }

    fn items(&self, request: &Request<'_>) -> String {
        let items = request.items.iter().enumerate();
        let items = items.filter_map(|(at, item)| self.item(request, at, item));
        if request.has_bare_task() {
            return items.collect();
        }
        let is_prompt_an_item = request.format.keys().prompt.is_none();
        let prompt = is_prompt_an_item.then(|| text_message("system", &self.prompt).into());
        json::list(prompt.into_iter().chain(items))
    }

    /// An item as it is sent, unless it is withheld.
    fn item<'a>(&self, request: &Request<'a>, at: usize, item: &Item<'a>) -> Option<Cow<'a, str>> {
        let mut splice = Splice::new(item.source);
        match item.kind {
            ItemKind::Instruction => {
                self.kept_instructions.binary_search(&at).ok()?;
            }
            ItemKind::UserText => {
                let joins = request.format.keys().joins_task;
                let content = match self.shortened.get(&at) {
                    Some(Shortened::ToNothing) => return None,
                    Some(Shortened::To(texts)) => shortened_content(item, texts, joins),
                    None if joins => item.joined_text(),
                    None => None,
                };
                if let Some((old, new)) = item.content.zip(content) {
                    splice.replace(old.0, new);
                }
            }
            ItemKind::Call => {
                if let Some(map) = &self.past_calls {
                    for call in request.format.api().calls(item) {
                        rename(&mut splice, call, map.as_ref());
                    }
                }
            }
            ItemKind::Answer | ItemKind::Aside | ItemKind::Result | ItemKind::Other => {}
        }
        Some(splice.into_text())
    }
}

fn rename(splice: &mut Splice<'_>, call: CallFragment<'_>, map: &dyn CallMap) -> Option<()> {
    if call.is_special {
        return None;
    }
    let (name, arguments) = (call.name?, call.arguments?);
    let text = arguments.text();
    let renamed = map.map(&name.text()?, text.as_deref().unwrap_or(arguments.0))?;
    splice.replace(name.0, quote(&renamed.name));
    splice.replace(arguments.0, renamed.written_arguments(text.is_some()));
    Some(())
}

impl Request<'_> {
    /// The keys that an output cap lowers, or the one that it adds if the caller set no limit.
    pub(crate) fn limits_above(&self, cap: u32) -> Vec<&'static str> {
        let keys = self.format.keys().limits;
        if keys.iter().all(|key| self.root.get(key).is_none()) {
            return keys[..1].to_vec();
        }
        let is_higher = |key: &&str| {
            let limit = self.root.get(key).and_then(|limit| limit.0.parse().ok());
            // llama.cpp takes a negative limit as none.
            limit.is_some_and(|limit: f64| limit > cap.into() || limit < 0.0)
        };
        keys.iter().copied().filter(is_higher).collect()
    }
}

/// A user's content with its texts shortened, and as one string if it `joins` and is all text.
fn shortened_content(item: &Item<'_>, texts: &[Option<String>], joins: bool) -> Option<String> {
    if item.parts.is_empty() {
        return texts.first()?.as_deref().map(quote);
    }
    let mut texts = texts.iter();
    let mut kept: Vec<(_, Option<Cow<'_, str>>)> = Vec::new();
    for part in &item.parts {
        match part.text.map(|own| (own, texts.next())) {
            Some((_, Some(Some(left)))) if left.is_empty() => {}
            Some((_, Some(Some(left)))) => kept.push((part, Some(quote(left).into()))),
            Some((own, _)) => kept.push((part, Some(own.0.into()))),
            None => kept.push((part, None)),
        }
    }
    let strings = kept.iter().map(|(_, text)| text.as_deref().map(Raw));
    let joined = if joins { join_strings(strings) } else { None };
    joined.or_else(|| {
        Some(json::list(kept.into_iter().map(|(part, text)| {
            let mut splice = Splice::new(part.source);
            if let Some((old, new)) = part.text.zip(text) {
                splice.replace(old.0, new);
            }
            splice.into_text()
        })))
    })
}
