//! The handle as it is saved.

use std::str::FromStr;

use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{DeserializeOwned, Error as _},
};

use super::{Conversation, ConversationState, Stage};

/// The `schema` of a saved file. Reading it fails at once on a version that this release lacks.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Schema;

impl Schema {
    const VERSION: u64 = 1;
}

impl Serialize for Schema {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_u64(Self::VERSION)
    }
}

impl<'de> Deserialize<'de> for Schema {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match u64::deserialize(deserializer)? {
            Self::VERSION => Ok(Self),
            other => Err(D::Error::custom(format_args!(
                "unknown schema {other}; this version of dsh-mimic reads schema {}",
                Self::VERSION
            ))),
        }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(expecting = "a saved conversation")]
struct Snapshot {
    schema: Schema,
    /// pi-dsh-mimic's records have none.
    id: Option<String>,
    route: Option<String>,
    stage: Stage,
}

impl Serialize for Conversation {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let ConversationState { stage, route, .. } = self.state().clone();
        let snapshot = Snapshot {
            schema: Schema,
            id: Some(self.0.id.clone()),
            route,
            stage,
        };
        snapshot.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Conversation {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let snapshot = Snapshot::deserialize(deserializer)?;
        Ok(Self::starting(snapshot.id, snapshot.stage, snapshot.route))
    }
}

impl FromStr for Conversation {
    type Err = serde_json::Error;

    fn from_str(saved: &str) -> Result<Self, Self::Err> {
        parse(saved)
    }
}

pub(crate) fn parse<T: DeserializeOwned>(saved: &str) -> serde_json::Result<T> {
    serde_json::from_str(saved.trim_start_matches('\u{feff}'))
}
