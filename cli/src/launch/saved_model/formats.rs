//! Gives some keys of a settings file their earlier values, and keeps its comments and layout.

use std::{ffi::OsStr, ops::Range, path::Path};

use anyhow::{Context, Result};
use jsonc_parser::{
    ParseOptions,
    cst::{CstInputValue, CstRootNode},
};
use serde_json::Value;
use toml_edit::{DocumentMut, Item};

/// The text to write, or `None` if none of the keys has changed.
pub(super) fn restore(
    file: &Path,
    before: &str,
    now: &str,
    keys: &[&str],
) -> Result<Option<String>> {
    let restored = match file.extension().and_then(OsStr::to_str) {
        Some("toml") => restore_toml(before, now, keys)?,
        Some("yaml" | "yml") => restore_yaml(before, now, keys),
        _ => restore_json(before, now, keys)?,
    };
    Ok((restored != now).then_some(restored))
}

/// Takes only top-level keys.
fn restore_toml(before: &str, now: &str, keys: &[&str]) -> Result<String> {
    let (old, mut new): (DocumentMut, DocumentMut) = (before.parse()?, now.parse()?);
    let mut is_changed = false;
    for key in keys {
        if old.get(key).and_then(Item::as_str) == new.get(key).and_then(Item::as_str) {
            continue;
        }
        is_changed = true;
        match old.get(key) {
            Some(item) => new[key] = item.clone(),
            None => drop(new.remove(key)),
        }
    }
    Ok(if is_changed {
        new.to_string()
    } else {
        now.into()
    })
}

fn restore_json(before: &str, now: &str, keys: &[&str]) -> Result<String> {
    let parse = |text| CstRootNode::parse(text, &ParseOptions::default());
    let (old, new) = (parse(before)?.to_serde_value(), parse(now)?);
    let current = new.to_serde_value();
    for key in keys {
        let pointer = format!("/{}", key.replace('.', "/"));
        let [old_value, value] = [&old, &current].map(|root| root.as_ref()?.pointer(&pointer));
        if old_value == value {
            continue;
        }
        let mut tables = key.split('.');
        let name = tables.next_back().unwrap_or(key);
        let root = new.object_value_or_create().context("it is no object")?;
        let table = tables.fold(root, |table, name| table.object_value_or_set(name));
        match (table.get(name), old_value) {
            (Some(property), Some(value)) => property.set_value(json_input(value)),
            (Some(property), None) => property.remove(),
            (None, Some(value)) => drop(table.append(name, json_input(value))),
            (None, None) => {}
        }
    }
    // The agent may have laid out the whole file anew.
    if old != current && old == new.to_serde_value() {
        return Ok(before.into());
    }
    Ok(new.to_string())
}

fn json_input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(json_input).collect()),
        Value::Object(fields) => {
            let fields = fields.iter();
            let fields = fields.map(|(name, value)| (name.clone(), json_input(value)));
            CstInputValue::Object(fields.collect())
        }
    }
}

/// Takes only top-level keys, in the block style that agents write.
fn restore_yaml(before: &str, now: &str, keys: &[&str]) -> String {
    let mut text = now.to_owned();
    for key in keys {
        let old = yaml_block(before, key).map_or("", |block| &before[block]);
        let block = yaml_block(&text, key);
        // Without its old block in sight, a file in flow style would lose its model.
        let is_unread = old.is_empty() && before.trim_start().starts_with('{');
        match block {
            Some(block) if !is_unread => text.replace_range(block, old),
            None if !old.is_empty() && !text.trim_start().starts_with('{') => {
                text = format!("{}\n{old}\n", text.trim_end());
            }
            _ => {}
        }
    }
    text
}

/// The key's line and the indented lines under it, without the last line end.
fn yaml_block(text: &str, key: &str) -> Option<Range<usize>> {
    let (mut block, mut start) = (None::<Range<usize>>, 0);
    for line in text.split_inclusive('\n') {
        let end = start + line.trim_end().len();
        match &mut block {
            None if line.split_once(':').is_some_and(|(name, _)| name == key) => {
                block = Some(start..end);
            }
            Some(_) if line.trim().is_empty() || line.starts_with('#') => {}
            Some(block) if line.starts_with([' ', '-']) => block.end = end,
            Some(_) => break,
            None => {}
        }
        start += line.len();
    }
    block
}
