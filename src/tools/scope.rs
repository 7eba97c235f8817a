//! What a shell must know of the chat that calls it. As a task-local, it passes through any wrapper.
#![cfg_attr(not(all(feature = "agent", feature = "shell")), allow(dead_code))]

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::{ToolCall, conversation::shell_record::ShellRecords};

tokio::task_local! {
    static CURRENT: Arc<CallScope>;
}

pub(crate) struct CallScope {
    /// The conversation's id, inside an agent's task.
    pub(crate) chat: Option<String>,
    pub(crate) call: ToolCall,
    /// The earlier calls of the same tool, oldest first.
    pub(crate) earlier: Vec<EarlierCall>,
    /// Whether `earlier` covers the chat's history, and not only one reply.
    pub(crate) has_history: bool,
    pub(crate) saved: Mutex<SavedShells>,
}

#[derive(Default)]
pub(crate) struct SavedShells {
    pub(crate) records: ShellRecords,
    /// Whether this call has already written its record. A tool may use a shell twice in one call.
    pub(crate) is_updated: bool,
}

pub(crate) struct EarlierCall {
    pub(crate) call: ToolCall,
    pub(crate) is_in_this_reply: bool,
    pub(crate) may_have_run: bool,
}

impl CallScope {
    pub(crate) fn current() -> Option<Arc<Self>> {
        CURRENT.try_with(Arc::clone).ok()
    }

    /// For a call that follows `earlier` in a reply whose history is unknown.
    pub(super) fn in_reply(call: &ToolCall, earlier: &[ToolCall], records: ShellRecords) -> Self {
        let same_tool = earlier.iter().filter(|other| other.name() == call.name());
        let earlier = same_tool.map(|call| EarlierCall {
            call: call.clone(),
            is_in_this_reply: true,
            may_have_run: true,
        });
        Self {
            chat: Self::current().and_then(|outer| outer.chat.clone()),
            call: call.clone(),
            earlier: earlier.collect(),
            has_history: false,
            saved: Mutex::new(SavedShells {
                records,
                is_updated: false,
            }),
        }
    }

    /// Runs `work` in this scope, and gives the records as it left them.
    pub(crate) async fn enter<T>(self, work: impl Future<Output = T>) -> (T, ShellRecords) {
        let scope = Arc::new(self);
        let output = CURRENT.scope(scope.clone(), work).await;
        let records = std::mem::take(&mut scope.saved().records);
        (output, records)
    }

    pub(crate) fn saved(&self) -> MutexGuard<'_, SavedShells> {
        self.saved.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
