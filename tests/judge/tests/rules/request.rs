//! A request in no format.

use serde_json::{Value, json};

#[derive(Clone, Debug)]
pub enum Text {
    Plain(String),
    Parts(Vec<String>),
}

#[derive(Clone, Debug)]
pub enum Item {
    /// Its role is `system` or `developer`.
    Instruction(&'static str, Text),
    /// The user item in which Codex describes the workspace. Other formats have none.
    Context,
    User(Text),
    Answer(Answer),
}

#[derive(Clone, Debug)]
pub struct Answer {
    pub reasoning: Option<String>,
    pub text: Option<Text>,
    pub calls: Vec<Call>,
}

#[derive(Clone, Debug)]
pub struct Call {
    pub callee: Callee,
    pub argument: String,
    pub result: Text,
}

/// Only Responses has custom and nested tools. Elsewhere they are plain functions.
#[derive(Clone, Copy, Debug)]
pub enum Callee {
    Shell,
    Read,
    Custom,
    Nested,
}

#[derive(Clone, Copy, Debug)]
pub struct Shell {
    pub name: &'static str,
    pub argument: &'static str,
}

#[derive(Clone, Copy, Debug)]
pub enum Tools {
    None,
    Own {
        has_editor: bool,
        has_exotic: bool,
    },
    /// A file of `protocol/`.
    Minimal(&'static str),
}

/// What DeepSeek refuses, or may.
#[derive(Clone, Copy, Debug, Default)]
pub struct Habits {
    /// Each emoji is cut to a lone surrogate.
    pub cuts_emoji: bool,
    /// In chat, an answer with no call has `tool_calls: []`, and one with no text a null.
    pub writes_empties: bool,
}

#[derive(Clone, Debug)]
pub struct Request {
    /// `system` in Messages, `instructions` in Responses, and the first message in chat.
    pub system: Option<Text>,
    /// In Messages, a block ahead of `system` that differs in each request, as Claude Code's does.
    pub has_billing_header: bool,
    pub items: Vec<Item>,
    pub shell: Shell,
    pub tools: Tools,
    /// `none` turns thinking off.
    pub effort: Option<&'static str>,
    pub habits: Habits,
}

impl Text {
    pub fn parts(&self) -> &[String] {
        match self {
            Self::Plain(text) => std::slice::from_ref(text),
            Self::Parts(parts) => parts,
        }
    }
}

impl From<&str> for Text {
    fn from(text: &str) -> Self {
        Self::Plain(text.into())
    }
}

impl Item {
    pub fn is_instruction(&self) -> bool {
        matches!(self, Self::Instruction(..))
    }
}

impl Request {
    /// Each function as chat nests it: a name, a description and a schema.
    pub fn functions(&self) -> Vec<Value> {
        let function = |name: &str, argument: &str| {
            // Not in alphabetical order: the model reads a schema's keys as they were sent.
            let properties = json!({argument: {"type": "string"}, "a": {"type": "number"}});
            let schema =
                json!({"type": "object", "required": [argument], "properties": properties});
            json!({"name": name, "description": "Does \"it\".\n路", "parameters": schema})
        };
        match self.tools {
            Tools::None => Vec::new(),
            Tools::Own { has_editor, .. } => {
                let shell = function(self.shell.name, self.shell.argument);
                let mut functions = vec![function("read", "path"), shell];
                functions.extend(has_editor.then(|| function("str_replace_editor", "path")));
                functions
            }
            Tools::Minimal(file) => {
                let tools: Vec<Value> = serde_json::from_str(file).unwrap();
                tools.iter().map(|tool| tool["function"].clone()).collect()
            }
        }
    }
}
