//! A chat as JSON.

use std::{borrow::Cow, sync::atomic::Ordering};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Chat;
use crate::{
    Conversation,
    client::{Message, ending::Ending, open_task::OpenTask, revision::Revision, store::KnownFiles},
    conversation::{
        saved::{self, Schema},
        shell_record::ShellRecords,
    },
};

#[derive(Serialize, Deserialize)]
#[serde(expecting = "a saved chat")]
struct SavedChat<'a> {
    schema: Schema,
    conversation: Conversation,
    messages: Cow<'a, [Message]>,
    #[serde(default, skip_serializing_if = "OpenTask::is_empty")]
    task: OpenTask,
    #[serde(default, skip_serializing_if = "ShellRecords::is_empty")]
    shells: ShellRecords,
    #[serde(skip_serializing_if = "Option::is_none")]
    ending: Option<Ending>,
    #[serde(default, skip_serializing_if = "Revision::is_first")]
    revision: Revision,
}

impl Serialize for Chat {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.is_wait_shared.store(true, Ordering::Relaxed);
        let saved = SavedChat {
            schema: Schema,
            conversation: self.conversation.clone(),
            messages: Cow::Borrowed(&self.messages),
            task: self.task.clone(),
            shells: self.shells.clone(),
            ending: self.ending,
            revision: self.revision.clone(),
        };
        saved.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Chat {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let saved = SavedChat::deserialize(deserializer)?;
        Ok(Self {
            conversation: saved.conversation,
            messages: saved.messages.into_owned(),
            task: OpenTask {
                saved_unsent: saved.task.unsent,
                ..saved.task
            },
            shells: saved.shells,
            ending: saved.ending,
            base_revision: Some(saved.revision.name()),
            revision: saved.revision,
            files: KnownFiles::default(),
            is_parsed: true,
            is_wait_shared: true.into(),
            has_task: false,
        })
    }
}

impl std::str::FromStr for Chat {
    type Err = serde_json::Error;

    fn from_str(saved: &str) -> Result<Self, Self::Err> {
        saved::parse(saved)
    }
}
