//! Reads and writes JSON for every format.

use std::{fmt, marker::PhantomData};

use serde::{
    Deserialize, Deserializer,
    de::{DeserializeOwned, Error, SeqAccess, Visitor, value::SeqAccessDeserializer},
};
use serde_json::Value;

use crate::refusal::Refusal;

const WRONG_SHAPE: &str = "Failed to deserialize the JSON body into the target type";
const NOT_JSON: &str = "Failed to parse the request body as JSON";

/// Content, which every format gives as a string or as a list.
pub(crate) enum TextOr<T> {
    Text(String),
    List(Vec<T>),
}

impl<T> TextOr<T> {
    pub(crate) fn text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            Self::List(_) => None,
        }
    }

    pub(crate) fn list(&self) -> &[T] {
        match self {
            Self::Text(_) => &[],
            Self::List(list) => list,
        }
    }
}

// An untagged enum would lose which block is wrong, and why.
impl<'de, T: Deserialize<'de>> Deserialize<'de> for TextOr<T> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        struct Either<T>(PhantomData<T>);

        impl<'de, T: Deserialize<'de>> Visitor<'de> for Either<T> {
            type Value = TextOr<T>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a string or a list of blocks")
            }

            fn visit_str<E: Error>(self, text: &str) -> Result<Self::Value, E> {
                Ok(TextOr::Text(text.to_owned()))
            }

            fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Self::Value, A::Error> {
                Vec::deserialize(SeqAccessDeserializer::new(list)).map(TextOr::List)
            }
        }

        from.deserialize_any(Either(PhantomData))
    }
}

pub(crate) fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<T, Refusal> {
    let not_json = |error: &dyn fmt::Display| Refusal::upstream(format!("{NOT_JSON}: {error}"));
    // serde_json doesn't check the encoding of strings it skips.
    let text = str::from_utf8(body).map_err(|error| not_json(&error))?;
    // Nor that their surrogates come in pairs.
    if text.contains("\\ud") || text.contains("\\uD") {
        serde_json::from_str::<Value>(text).map_err(|error| not_json(&error))?;
    }
    let mut reader = serde_json::Deserializer::from_str(text);
    let request = serde_path_to_error::deserialize(&mut reader).map_err(|error| {
        if error.inner().is_data() {
            wrong_shape(error)
        } else {
            not_json(&error)
        }
    })?;
    reader.end().map_err(|error| not_json(&error))?;
    Ok(request)
}

/// Tells a key that is null from one that is missing.
pub(crate) fn present<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    from: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(from).map(Some)
}

/// The refusal of a shape that serde's derived code lets through.
pub(crate) fn wrong_shape(fault: impl fmt::Display) -> Refusal {
    Refusal::upstream(format!("{WRONG_SHAPE}: {fault}"))
}

pub(crate) fn quote(text: &str) -> String {
    Value::from(text).to_string()
}
