//! The JSON Schemas that DeepSeek refuses, for a tool's parameters or for the output.

mod keywords;
mod strict;

use serde_json::Value;

use crate::refusal::Refusal;

pub(crate) fn check_parameters(schema: &Value, strict: bool) -> Result<(), String> {
    let kind = &schema["type"];
    if kind != "object" {
        return Err(format!(
            r#"schema must be a JSON Schema of 'type: "object"', got 'type: {kind}'."#
        ));
    }
    if strict {
        strict::check(schema, true)
    } else {
        keywords::check(schema)
    }
}

pub(crate) fn check_output(schema: &Value, strict: Option<bool>) -> Result<(), Refusal> {
    let verdict = if strict != Some(true) {
        keywords::check(schema)
    } else if schema["type"] == "object" {
        strict::check(schema, false)
    } else {
        Err("the top level must be an object".to_owned())
    };
    verdict.map_err(|fault| Refusal::upstream(format!("Invalid json schema: {fault}")))
}
