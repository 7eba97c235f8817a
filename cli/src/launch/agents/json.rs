//! Agents' settings in JSON, which ours are laid over.

use std::path::Path;

use anyhow::{Context, Result};
use serde_json::{Map, Value};

use crate::input;

/// An object. The agents allow comments and trailing commas, and take a blank text for no settings.
pub(super) fn parse(text: &str) -> Result<Value> {
    if text.trim().is_empty() {
        return Ok(Map::new().into());
    }
    Ok(json5::from_str::<Map<String, Value>>(text)?.into())
}

pub(super) fn read(file: &Path) -> Result<Value> {
    parse(&String::from_utf8_lossy(&input::read_file(file)?))
        .with_context(|| file.display().to_string())
}

/// Objects are merged, and any other value of `ours` wins.
pub(super) fn merge(theirs: &mut Value, ours: Value) {
    match (theirs, ours) {
        (Value::Object(theirs), Value::Object(ours)) => {
            for (key, value) in ours {
                merge(theirs.entry(key).or_insert(Value::Null), value);
            }
        }
        (theirs, ours) => *theirs = ours,
    }
}

/// Changes `target` only where `after` differs from `before`.
pub(super) fn apply_changes(target: &mut Value, before: &Value, after: &Value) {
    let (Value::Object(fields), Value::Object(new)) = (&mut *target, after) else {
        target.clone_from(after);
        return;
    };
    fields.retain(|key, _| new.contains_key(key) || before.get(key).is_none());
    for (key, value) in new {
        if before.get(key) != Some(value) {
            apply_changes(
                fields.entry(key).or_insert(Value::Null),
                &before[key],
                value,
            );
        }
    }
}
