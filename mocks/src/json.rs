//! Reads and writes JSON for both formats.

use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;

use crate::refusal::Refusal;

pub(crate) const WRONG_SHAPE: &str = "Failed to deserialize the JSON body into the target type";
const NOT_JSON: &str = "Failed to parse the request body as JSON";

/// An object of which only the type matters.
#[derive(Deserialize)]
pub(crate) struct Tagged {
    #[serde(rename = "type")]
    pub(crate) kind: String,
}

pub(crate) fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<T, Refusal> {
    let not_json =
        |error: &dyn std::fmt::Display| Refusal::upstream(format!("{NOT_JSON}: {error}"));
    // serde_json doesn't check the encoding of strings it skips.
    let text = str::from_utf8(body).map_err(|error| not_json(&error))?;
    let mut reader = serde_json::Deserializer::from_str(text);
    let request = serde_path_to_error::deserialize(&mut reader).map_err(|error| {
        if error.inner().is_data() {
            Refusal::upstream(format!("{WRONG_SHAPE}: {error}"))
        } else {
            not_json(&error)
        }
    })?;
    reader.end().map_err(|error| not_json(&error))?;
    Ok(request)
}

pub(crate) fn quote(text: &str) -> String {
    Value::from(text).to_string()
}
