//! JSON objects whose members are read only when asked for.
//!
//! A log holds whatever an agent's tools printed. `serde_json::Value` would refuse a whole line for
//! one lone surrogate, or for deep nesting.

use std::{collections::BTreeMap, fmt};

use serde::{Deserialize, Deserializer, de::Visitor};
use serde_json::value::RawValue;

/// A member of another type than the one asked for counts as absent.
#[derive(Default, Deserialize)]
#[serde(transparent)]
pub(super) struct Object<'a>(#[serde(borrow)] BTreeMap<String, &'a RawValue>);

impl<'a> Object<'a> {
    pub(super) fn has(&self, key: &str) -> bool {
        self.0.get(key).is_some_and(|raw| raw.get() != "null")
    }

    pub(super) fn text(&self, key: &str) -> Option<String> {
        let mut json = serde_json::Deserializer::from_str(self.0.get(key)?.get());
        json.deserialize_bytes(LossyText).ok()
    }

    /// Whether a member is this word, in any letter case.
    pub(super) fn has_word(&self, key: &str, word: &str) -> bool {
        self.text(key)
            .is_some_and(|text| text.eq_ignore_ascii_case(word))
    }

    pub(super) fn number(&self, key: &str) -> Option<u64> {
        let digits = self.0.get(key)?.get();
        digits.strip_suffix(".0").unwrap_or(digits).parse().ok()
    }

    pub(super) fn object(&self, key: &str) -> Option<Self> {
        parse(self.0.get(key)?)
    }

    /// The objects in a list.
    pub(super) fn objects(&self, key: &str) -> Vec<Self> {
        let items: Option<Vec<&RawValue>> = self.0.get(key).and_then(|raw| parse(raw));
        items.into_iter().flatten().filter_map(parse).collect()
    }
}

fn parse<'a, T: Deserialize<'a>>(raw: &'a RawValue) -> Option<T> {
    serde_json::from_str(raw.get()).ok()
}

/// serde_json lets lone surrogates through only when asked for bytes.
struct LossyText;

impl Visitor<'_> for LossyText {
    type Value = String;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<String, E> {
        Ok(String::from_utf8_lossy(bytes).into())
    }
}
