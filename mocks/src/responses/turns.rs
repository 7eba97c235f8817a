//! Gathers input items into the turns that the model sees, and pairs calls with their outputs.

use std::collections::{BTreeSet, HashSet};

use super::input::{InputItem, Item, Part, Role};
use crate::{
    history::Entry,
    json::TextOr,
    refusal::{Refusal, refuse_if},
};

pub(super) fn read(items: &[InputItem], flash: bool) -> Result<Vec<Entry<'_>>, Refusal> {
    let mut turns = Turns::default();
    let mut after_output = false;
    for InputItem(item) in items {
        // Flash takes this notice as part of the output before it.
        if !(flash && after_output && is_resize_notice(item)) {
            turns.add(item, flash)?;
        }
        after_output = matches!(
            item,
            Item::FunctionCallOutput {
                call_id: Some(_),
                ..
            } | Item::CustomToolCallOutput { .. }
        );
    }
    turns.none_waiting()?;
    Ok(turns.entries)
}

#[derive(Default)]
struct Turns<'a> {
    entries: Vec<Entry<'a>>,
    /// Whether the last assistant turn has text, after which reasoning starts a new one.
    spoke: bool,
    waiting: BTreeSet<&'a str>,
    seen: HashSet<&'a str>,
}

impl<'a> Turns<'a> {
    fn add(&mut self, item: &'a Item, flash: bool) -> Result<(), Refusal> {
        match item {
            Item::Ignored => {}
            Item::ToolSearchCall { .. } | Item::ToolSearchOutput { .. } if !flash => {}
            Item::FunctionCall { call_id, .. }
            | Item::CustomToolCall { call_id, .. }
            | Item::ToolSearchCall { call_id, .. } => self.call(call_id)?,
            Item::FunctionCallOutput {
                call_id: Some(call_id),
                ..
            }
            | Item::CustomToolCallOutput { call_id, .. }
            | Item::ToolSearchOutput { call_id, .. } => self.output(call_id)?,
            Item::FunctionCallOutput { call_id: None, .. } => {
                self.none_waiting()?;
                self.entries.push(Entry::Other);
            }
            Item::WebSearchCall => self.none_waiting()?,
            Item::Message { role, content } => {
                self.none_waiting()?;
                self.message(*role, content, flash);
            }
            Item::Reasoning { content, .. } => {
                self.none_waiting()?;
                // Parts are joined by a line break, so two empty ones are something.
                let parts = content.as_deref().unwrap_or_default();
                if parts.len() > 1 || parts.iter().any(|part| !part.text.is_empty()) {
                    self.reasoning();
                }
            }
        }
        Ok(())
    }

    fn message(&mut self, role: Role, content: &TextOr<Part>, flash: bool) {
        match role {
            Role::Assistant => {
                self.join_assistant();
                self.spoke |= match content {
                    TextOr::Text(text) => !text.is_empty(),
                    TextOr::List(parts) => {
                        parts.len() > 1 || parts.iter().any(|part| part.text() != Some(""))
                    }
                };
            }
            Role::Developer if flash => self.entries.push(Entry::Other),
            Role::System => self.entries.push(Entry::Other),
            Role::User | Role::Developer => self.entries.push(Entry::User),
        }
    }

    fn reasoning(&mut self) {
        if self.spoke {
            self.entries.push(Entry::Other);
        }
        self.join_assistant();
        if let Some(Entry::Assistant { reasoned, .. }) = self.entries.last_mut() {
            *reasoned = true;
        }
    }

    fn call(&mut self, id: &'a str) -> Result<(), Refusal> {
        refuse_if(id.is_empty(), "Invalid 'call_id': empty string.")?;
        if !self.seen.insert(id) {
            return Err(Refusal::upstream(format!("Duplicate 'call_id': {id}.")));
        }
        self.waiting.insert(id);
        self.join_assistant();
        if let Some(Entry::Assistant { calls, .. }) = self.entries.last_mut() {
            calls.push(id);
        }
        Ok(())
    }

    fn output(&mut self, id: &str) -> Result<(), Refusal> {
        if !self.waiting.remove(id) {
            return Err(Refusal::upstream(if self.seen.contains(id) {
                format!("Duplicate tool output for call_id: {id}.")
            } else {
                format!("No tool call found for tool output with call_id {id}.")
            }));
        }
        // Until then, a new call joins the same turn.
        if self.waiting.is_empty() {
            self.entries.push(Entry::Other);
        }
        Ok(())
    }

    /// Starts an assistant turn, unless one is under way.
    fn join_assistant(&mut self) {
        if !matches!(self.entries.last(), Some(Entry::Assistant { .. })) {
            self.entries.push(Entry::Assistant {
                reasoned: false,
                calls: Vec::new(),
            });
            self.spoke = false;
        }
    }

    fn none_waiting(&self) -> Result<(), Refusal> {
        match self.waiting.first() {
            Some(id) => Err(Refusal::upstream(format!(
                "No tool output found for tool call {id}."
            ))),
            None => Ok(()),
        }
    }
}

fn is_resize_notice(item: &Item) -> bool {
    let Item::Message {
        role: Role::Developer,
        content,
    } = item
    else {
        return false;
    };
    matches!(content.list(), [Part::InputText { text }]
        if text.starts_with("<image_resize_notice>") && text.ends_with("</image_resize_notice>"))
}
