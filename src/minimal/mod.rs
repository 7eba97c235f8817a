//! The Minimal preset of DeepSeek Harness, byte for byte, and the calls to its tools. See NOTICE.
//!
//! This file holds the persona and the tool definitions. `arguments` parses a call's arguments, and
//! `editor` those of `str_replace_editor`.

pub(crate) mod arguments;
pub(crate) mod editor;

use std::sync::LazyLock;

use crate::wire::{ToolDefinition, read_definitions};

pub(crate) const PERSONA: &str = "You are a helpful software engineer assistant.";
pub(crate) const SHELL: &str = "bash";
/// The shell on Windows.
pub(crate) const POWERSHELL: &str = "pwsh";
/// The argument of either shell.
pub(crate) const COMMAND: &str = "command";
pub(crate) const EDITOR: &str = "str_replace_editor";

/// The shell, then the editor.
pub(crate) static PAIR: LazyLock<Vec<ToolDefinition>> =
    LazyLock::new(|| read_definitions(include_str!("../../protocol/pair.json")));

pub(crate) static SHELL_ONLY: LazyLock<Vec<ToolDefinition>> =
    LazyLock::new(|| read_definitions(include_str!("../../protocol/shell-only.json")));

pub(crate) static POWERSHELL_ONLY: LazyLock<Vec<ToolDefinition>> =
    LazyLock::new(|| read_definitions(include_str!("../../protocol/pwsh-only.json")));
