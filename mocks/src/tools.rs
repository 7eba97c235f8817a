//! What DeepSeek demands of the tools on offer, whichever format they came in.

use std::{borrow::Cow, collections::HashSet};

use serde::Deserialize;
use serde_json::Value;

use crate::{
    refusal::{Refusal, refuse_if},
    schema,
};

pub(crate) const UNKNOWN_CHOICE: &str =
    "tool_choice: expected one of `none`, `auto`, `required` or a tool";
const MAX_NAME_BYTES: usize = 128;

/// A function as chat and Responses declare it.
#[derive(Deserialize)]
pub(crate) struct Function {
    pub(crate) name: String,
    #[serde(rename = "description")]
    _description: Option<String>,
    parameters: Option<Value>,
    strict: Option<bool>,
}

/// A tool that the model is shown.
pub(crate) struct Offered<'a> {
    pub(crate) name: Cow<'a, str>,
    pub(crate) schema: Option<&'a Value>,
    pub(crate) strict: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Choice<'a> {
    None,
    Auto,
    Required,
    Named(&'a str),
}

impl<'a> Choice<'a> {
    /// A choice that chat or Responses gives as one word.
    pub(crate) fn from_word(word: &str) -> Option<Self> {
        match word {
            "none" => Some(Self::None),
            "auto" => Some(Self::Auto),
            "required" => Some(Self::Required),
            _ => None,
        }
    }
}

impl Function {
    pub(crate) fn offered(&self, path: &str) -> Result<Offered<'_>, Refusal> {
        check_name(&self.name, path)?;
        Ok(Offered {
            name: Cow::Borrowed(&self.name),
            schema: self.parameters.as_ref(),
            strict: self.strict == Some(true),
        })
    }
}

impl<'a> Offered<'a> {
    pub(crate) fn new(name: &'a str, schema: Option<&'a Value>) -> Self {
        Self {
            name: name.into(),
            schema,
            strict: false,
        }
    }
}

pub(crate) fn check_name(name: &str, path: &str) -> Result<(), Refusal> {
    let allowed = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-');
    let fault = if name.is_empty() {
        "empty string."
    } else if name.len() > MAX_NAME_BYTES {
        "string too long."
    } else if !name.bytes().all(allowed) {
        "string does not match pattern."
    } else {
        return Ok(());
    };
    Err(Refusal::upstream(format!(
        "Invalid '{path}.name': {fault} Expected 1 to {MAX_NAME_BYTES} letters, digits, '_' or '-'."
    )))
}

/// Checks the tools that reach the prompt. With the choice `none`, none does.
pub(crate) fn check(
    tools: &[Offered],
    choice: Choice,
    thinks: bool,
    has_output_format: bool,
) -> Result<(), Refusal> {
    if tools.is_empty() || choice == Choice::None {
        return Ok(());
    }
    let mut names = HashSet::new();
    for tool in tools {
        refuse_if(!names.insert(&*tool.name), "Tool names must be unique.")?;
        check_schema(tool)?;
    }
    let mut shown: Vec<_> = tools.iter().collect();
    if let Choice::Named(name) = choice {
        shown.retain(|tool| tool.name == name);
        if shown.is_empty() {
            return Err(Refusal::upstream(format!(
                "Invalid value for 'tool_call': no function named '{name}' was specified in the \
                 'tools' parameter."
            )));
        }
    }
    refuse_if(
        thinks && choice != Choice::Auto,
        "Thinking mode does not support this tool_choice",
    )?;
    if shown.iter().any(|tool| tool.strict) {
        refuse_if(
            shown.iter().any(|tool| !tool.strict),
            "Cannot use strict tool with non-strict tool in the same request",
        )?;
        refuse_if(
            has_output_format,
            "response_format should not be used with tools",
        )?;
    }
    Ok(())
}

fn check_schema(tool: &Offered) -> Result<(), Refusal> {
    let Some(parameters) = tool.schema else {
        return Ok(());
    };
    schema::check_parameters(parameters, tool.strict).map_err(|fault| {
        Refusal::upstream(format!(
            "Invalid schema for function '{}': {fault}",
            tool.name
        ))
    })
}
