//! Reaching a task from outside while it runs.

use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use crate::client::Message;

/// Cancels or steers one [`Task`](super::Task). Clones reach the same task, from any thread.
#[derive(Clone, Debug)]
pub struct Control {
    pub(super) cancellation: CancellationToken,
    steering: mpsc::UnboundedSender<Message>,
}

impl Control {
    pub(super) fn new() -> (Self, mpsc::UnboundedReceiver<Message>) {
        let (steering, inbox) = mpsc::unbounded_channel();
        let cancellation = CancellationToken::new();
        (
            Self {
                cancellation,
                steering,
            },
            inbox,
        )
    }

    /// Stops the request or call that is under way, and ends the task as
    /// [`Cancelled`](super::End::Cancelled).
    ///
    /// Calls that ran keep their results. Each other gets one that says whether it may have run.
    pub fn cancel(&self) {
        self.cancellation.cancel();
    }

    /// Adds a message to the task's next request, after the results of the calls under way. A task
    /// that would have finished goes on to answer it. It is saved with the next reply or result.
    ///
    /// Gives `false` if the task has ended. A message that it took and could not send is in its
    /// outcome or its error, as `unsent`.
    pub fn steer(&self, message: impl Into<Message>) -> bool {
        self.steering.send(message.into()).is_ok()
    }
}
