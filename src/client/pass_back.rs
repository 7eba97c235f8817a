//! The fields of a reply that the provider wants back in later requests.

use serde_json::{Map, Value};

use crate::wire::{json::Raw, reply::PassBackField};

/// A message's pass-back lists, as they would be had the reply not been streamed.
#[derive(Clone, Debug, Default)]
pub(super) struct PassBack {
    reasoning_details: Vec<Value>,
    server_tool_calls: Vec<Value>,
}

impl PassBack {
    pub(super) fn add(&mut self, field: PassBackField, list: Raw<'_>, is_whole: bool) {
        let items: Vec<_> = list.items().into_iter().map(read_item).collect();
        match field {
            PassBackField::ReasoningDetails if is_whole => self.reasoning_details = items,
            PassBackField::ReasoningDetails => {
                for piece in items {
                    self.add_detail(piece);
                }
            }
            PassBackField::ServerToolCalls => self.add_steps(items),
        }
    }

    /// A signature is checked against its whole text, so a block's pieces must be joined.
    fn add_detail(&mut self, piece: Value) {
        match (self.reasoning_details.last_mut(), piece) {
            (Some(Value::Object(block)), Value::Object(piece)) if continues(block, &piece) => {
                join(block, piece);
            }
            (_, piece) => self.reasoning_details.push(piece),
        }
    }

    /// Steps come whole and numbered, and a later list may restate those of an earlier one.
    fn add_steps(&mut self, steps: Vec<Value>) {
        let index = |step: &Value| step["index"].as_u64();
        if let Some(first) = steps.first().and_then(index) {
            let is_restated = |step: &mut Value| index(step) >= Some(first);
            while self.server_tool_calls.pop_if(is_restated).is_some() {}
        }
        self.server_tool_calls.extend(steps);
    }

    pub(super) fn to_fields(&self) -> Map<String, Value> {
        let fields = [
            ("reasoning_details", &self.reasoning_details),
            ("server_tool_calls", &self.server_tool_calls),
        ];
        fields
            .into_iter()
            .filter(|(_, items)| !items.is_empty())
            .map(|(name, items)| (name.to_owned(), items.clone().into()))
            .collect()
    }
}

/// Reads member by member, since `Value` would refuse the whole item for one lone surrogate.
fn read_item(item: Raw<'_>) -> Value {
    let read = |raw: Raw<'_>| match raw.text() {
        Some(text) => text.into(),
        None => serde_json::from_str::<Value>(raw.0).unwrap_or_default(),
    };
    let Some(object) = item.object() else {
        return read(item);
    };
    let members = object.members.into_iter();
    members
        .map(|member| (member.key.text().unwrap_or_default(), read(member.value)))
        .collect()
}

/// Some hosts number every block 0, so the type, the id and a closing signature count too.
fn continues(block: &Map<String, Value>, piece: &Map<String, Value>) -> bool {
    let agrees = |key| match (filled(block, key), filled(piece, key)) {
        (Some(old), Some(new)) => old == new,
        _ => true,
    };
    let is_prose = matches!(
        block.get("type").and_then(Value::as_str),
        Some("reasoning.text" | "reasoning.summary")
    );
    let is_closed = filled(block, "signature").is_some() && filled(piece, "text").is_some();
    is_prose && !is_closed && ["type", "index", "id", "signature"].into_iter().all(agrees)
}

fn filled<'a>(object: &'a Map<String, Value>, key: &str) -> Option<&'a Value> {
    object
        .get(key)
        .filter(|value| !value.is_null() && *value != "")
}

fn join(block: &mut Map<String, Value>, piece: Map<String, Value>) {
    for (key, value) in piece {
        if filled(block, &key).is_none() {
            block.insert(key, value);
        } else if let ("text" | "summary", Some(Value::String(text)), Some(more)) =
            (key.as_str(), block.get_mut(&key), value.as_str())
        {
            text.push_str(more);
        }
    }
}
