//! The memory as it is saved.

use std::{
    borrow::Cow,
    str::FromStr,
    sync::{Arc, Mutex},
};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Entry, MemoryState, ReasoningMemory};
use crate::conversation::saved::{Schema, parse};

#[derive(Serialize, Deserialize)]
#[serde(expecting = "a saved reasoning memory")]
struct Snapshot<'a> {
    schema: Schema,
    replies: Cow<'a, [Entry]>,
}

impl Serialize for ReasoningMemory {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let state = self.state();
        let snapshot = Snapshot {
            schema: Schema,
            replies: Cow::Borrowed(&state.entries),
        };
        snapshot.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for ReasoningMemory {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let state = MemoryState {
            entries: Snapshot::deserialize(deserializer)?.replies.into_owned(),
            requests: 0,
        };
        Ok(Self(Arc::new(Mutex::new(state))))
    }
}

impl FromStr for ReasoningMemory {
    type Err = serde_json::Error;

    fn from_str(saved: &str) -> Result<Self, Self::Err> {
        parse(saved)
    }
}
