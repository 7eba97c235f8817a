//! What a tool or a review knows of the task that called it.

use std::{any::Any, fmt, sync::Arc};

use tokio_util::sync::CancellationToken;

tokio::task_local! {
    static CURRENT: CallContext;
}

pub(super) type TaskValue = Arc<dyn Any + Send + Sync>;

/// The task behind the call that is being reviewed or run.
///
/// ```
/// use dsh_mimic::agent::CallContext;
///
/// struct User(String);
///
/// fn who_is_asking() -> Option<String> {
///     Some(CallContext::current()?.value::<User>()?.0.clone())
/// }
/// assert_eq!(who_is_asking(), None);
/// ```
#[derive(Clone)]
pub struct CallContext {
    pub(super) value: Option<TaskValue>,
    pub(super) call_id: String,
    pub(super) conversation_id: String,
    pub(super) cancellation: CancellationToken,
}

impl CallContext {
    /// The context, inside a tool or a review that a task has called. What those spawn has none, so
    /// give it this one.
    pub fn current() -> Option<Self> {
        CURRENT.try_with(Self::clone).ok()
    }

    /// What [`Task::with_value`](super::Task::with_value) was given, if it has this type.
    pub fn value<T: 'static>(&self) -> Option<&T> {
        self.value.as_ref()?.downcast_ref()
    }

    /// The call's id. It stays the same after a restart, so it suits an idempotency key.
    pub fn call_id(&self) -> &str {
        &self.call_id
    }

    /// Waits until the task is cancelled, or dropped before its end. Either drops the call's own future,
    /// so this is for work that the call has spawned.
    pub async fn cancelled(&self) {
        self.cancellation.cancelled().await;
    }

    /// Runs `work` in this context. Gives `None` if the task is cancelled first.
    pub(super) async fn enter<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let work = CURRENT.scope(self.clone(), work);
        self.cancellation.run_until_cancelled(work).await
    }
}

impl fmt::Debug for CallContext {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CallContext")
            .field("call_id", &self.call_id)
            .finish_non_exhaustive()
    }
}
