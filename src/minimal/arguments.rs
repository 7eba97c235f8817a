//! A call's arguments. Every error is a sentence for the model.

use std::borrow::Cow;

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::wire::json::Object;

/// The arguments without the lone `arguments` or `input` that some servers wrap them in.
pub(crate) fn unwrapped(arguments: &str) -> Cow<'_, str> {
    let outer = Object::parse(arguments).unwrap_or_default();
    match outer.members[..] {
        [only] if only.key.is_text("arguments") || only.key.is_text("input") => {
            only.value.text().unwrap_or(only.value.0.into())
        }
        _ => arguments.into(),
    }
}

pub(crate) struct Arguments(Map<String, Value>);

impl Arguments {
    pub(crate) fn parse(text: &str) -> Result<Self, String> {
        match serde_json::from_str(text) {
            Ok(Value::Object(members)) => Ok(Self(members)),
            Ok(_) => Err("The arguments must be a JSON object. Send the call again as one.".into()),
            Err(error) => Err(format!(
                "The arguments are not valid JSON: {error}. Send the call again."
            )),
        }
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    /// Text is taken as it is, even where it looks like JSON.
    pub(crate) fn text(&mut self, name: &str) -> Result<String, String> {
        match self.0.remove(name) {
            Some(Value::String(text)) if text.contains('\0') => Err(format!(
                "`{name}` holds a NUL, which is not text. Write one with printf '\\0' in a shell."
            )),
            Some(Value::String(text)) => Ok(text),
            _ => Err(format!(
                "`{name}` must be a string. Send the call again with one."
            )),
        }
    }

    /// A number or a list, which models often put in quotes. Null means omitted.
    pub(crate) fn decoded<T: DeserializeOwned>(
        &mut self,
        name: &str,
        shape: &str,
    ) -> Result<Option<T>, String> {
        let decoded = match self.0.remove(name) {
            None => return Ok(None),
            Some(Value::String(quoted)) => serde_json::from_str(&quoted),
            Some(value) => serde_json::from_value(value),
        };
        decoded.map_err(|_| format!("`{name}` must be {shape}. Send the call again with that."))
    }
}
