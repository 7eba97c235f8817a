//! The Minimal preset of DeepSeek Harness, byte for byte. See NOTICE.

use std::sync::LazyLock;

use crate::wire::{Format, ToolDefinition, json::Raw};

pub(crate) const PERSONA: &str = "You are a helpful software engineer assistant.";
pub(crate) const SHELL: &str = "bash";
pub(crate) const EDITOR: &str = "str_replace_editor";

/// The shell, then the editor.
pub(crate) static PAIR: LazyLock<Vec<ToolDefinition>> =
    LazyLock::new(|| definitions(include_str!("../../protocol/pair.json")));

fn definitions(protocol: &str) -> Vec<ToolDefinition> {
    let entries = Raw(protocol).items().into_iter();
    entries
        .filter_map(|entry| Some(Format::Chat.read_tool(entry)?.to_definition()))
        .collect()
}
