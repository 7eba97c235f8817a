//! The kinds of tool that a Responses request declares, and which of them the model is shown.

#![expect(dead_code, reason = "some fields are read only to check their types")]

use std::collections::HashSet;

use serde::Deserialize;
use serde_json::Value;

use crate::{
    json::wrong_shape,
    refusal::{Refusal, refuse_if},
    tools::{self, Choice, Function, Offered},
};

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(super) enum Tool {
    Function(Function),
    Custom {
        name: String,
    },
    Namespace {
        name: String,
        description: Option<String>,
        tools: Vec<Tool>,
    },
    #[serde(rename = "tool_search")]
    Search {
        execution: Option<Execution>,
        description: Option<String>,
        parameters: Option<Value>,
    },
    #[serde(alias = "web_search_2025_08_26")]
    WebSearch {
        search_context_size: Option<ContextSize>,
        user_location: Option<Location>,
    },
    #[serde(other)]
    Ignored,
}

#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Execution {
    Client,
    Server,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum ContextSize {
    Low,
    Medium,
    High,
}

#[derive(Deserialize)]
pub(super) struct Location {
    city: Option<String>,
    country: Option<String>,
    region: Option<String>,
    timezone: Option<String>,
}

pub(super) fn offered<'a>(
    tools: impl Iterator<Item = &'a Tool>,
    flash: bool,
) -> Result<Vec<Offered<'a>>, Refusal> {
    let mut offered = Vec::new();
    for (index, tool) in tools.enumerate() {
        let path = format!("tools[{index}]");
        match tool {
            Tool::Function(function) => offered.push(function.offered(&path)?),
            Tool::Custom { name } if name == "apply_patch" => {
                offered.push(Offered::new(name, None))
            }
            Tool::Custom { name } => {
                return Err(Refusal::upstream(format!(
                    "Unsupported custom tool: '{name}'. Only 'apply_patch' is supported."
                )));
            }
            Tool::Namespace { name, tools, .. } => {
                for mut member in members(name, tools, &path)? {
                    // DeepSeek renames a member whose full name is taken, so it never clashes.
                    member.name = format!("{name}::{}", member.name).into();
                    while offered.iter().any(|tool| tool.name == member.name) {
                        member.name += "_1";
                    }
                    offered.push(member);
                }
            }
            Tool::Search {
                execution: Some(Execution::Client),
                parameters,
                ..
            } if flash => {
                offered.push(Offered::new("tool_search", parameters.as_ref()));
            }
            Tool::Search { .. } | Tool::WebSearch { .. } | Tool::Ignored => {}
        }
    }
    Ok(offered)
}

fn members<'a>(
    namespace: &str,
    tools: &'a [Tool],
    path: &str,
) -> Result<Vec<Offered<'a>>, Refusal> {
    tools::check_name(namespace, path)?;
    let mut names = HashSet::new();
    let mut members = Vec::new();
    for (index, tool) in tools.iter().enumerate() {
        let path = format!("{path}.tools[{index}]");
        let Tool::Function(function) = tool else {
            return Err(Refusal::upstream(format!(
                "{path}: only functions are allowed inside a namespace."
            )));
        };
        refuse_if(
            !names.insert(&function.name),
            "Tool names within a namespace must be unique.",
        )?;
        members.push(function.offered(&path)?);
    }
    Ok(members)
}

pub(super) fn choice(choice: Option<&Value>) -> Result<Choice<'_>, Refusal> {
    let read = match choice {
        None => Some(Choice::Auto),
        Some(Value::String(word)) => Choice::from_word(word),
        Some(choice) => match choice["type"].as_str() {
            Some("function" | "custom") => choice["name"].as_str().map(Choice::Named),
            Some("web_search" | "web_search_2025_08_26") => Some(Choice::Auto),
            _ => None,
        },
    };
    read.ok_or_else(|| wrong_shape(tools::UNKNOWN_CHOICE))
}
