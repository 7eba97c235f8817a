//! Plays a reply's steps as an HTTP body.

use std::{
    io,
    iter::Peekable,
    pin::Pin,
    sync::Arc,
    task::{Context, Poll, ready},
    time::Duration,
};

use bytes::Bytes;
use hyper::body::{Body, Frame};
use tokio::time::{Instant, Sleep, sleep_until};

use super::{
    Delivery, Flush, Payload,
    steps::{Step, Steps, plan},
};

/// Events with no wait between them go out in writes of about this size.
const BATCH_BYTES: usize = 64 * 1024;
/// As good as forever, and unlike `Duration::MAX` it can be added to an instant.
const LONGEST_WAIT: Duration = Duration::from_secs(365 * 24 * 60 * 60);

/// Counts bodies by their hold on one `Arc`, so no way of ending can forget to count down.
#[derive(Default)]
pub(crate) struct OpenReplies(Arc<()>);

impl OpenReplies {
    pub(crate) fn count(&self) -> usize {
        Arc::strong_count(&self.0) - 1
    }
}

pub(crate) struct ReplyBody {
    steps: Peekable<Steps>,
    unsent: Bytes,
    frame_size: Option<usize>,
    due: Instant,
    sleep: Option<Pin<Box<Sleep>>>,
    flush: Flush,
    _open: Arc<()>,
}

impl ReplyBody {
    pub(crate) fn new(
        payload: Payload,
        delivery: Delivery,
        flush: Flush,
        open: &OpenReplies,
    ) -> Self {
        // The response head must get out before a reset, too.
        flush.buffered();
        Self {
            frame_size: delivery.frame_size,
            steps: plan(payload, delivery).peekable(),
            unsent: Bytes::new(),
            due: Instant::now(),
            sleep: None,
            flush,
            _open: Arc::clone(&open.0),
        }
    }

    fn batch(&mut self, first: Bytes) -> Bytes {
        if first.len() >= BATCH_BYTES {
            return first;
        }
        let mut batch = Vec::from(first);
        while batch.len() < BATCH_BYTES
            && let Some(Step::Send(next)) = self.steps.next_if(|s| matches!(s, Step::Send(_)))
        {
            batch.extend_from_slice(&next);
        }
        batch.into()
    }

    fn wait(&mut self, gap: Duration) {
        // Counted from the last deadline, not from now, so lateness doesn't add up.
        self.due += gap.min(LONGEST_WAIT);
        if self.due > Instant::now() {
            self.sleep = Some(Box::pin(sleep_until(self.due)));
        }
    }

    fn poll_unsent(&mut self, cx: &Context<'_>) -> Poll<Bytes> {
        let mut len = self.unsent.len();
        if let Some(size) = self.frame_size {
            ready!(self.flush.poll_done(cx));
            len = len.min(size);
        }
        self.flush.buffered();
        Poll::Ready(self.unsent.split_to(len))
    }
}

impl Body for ReplyBody {
    type Data = Bytes;
    type Error = io::Error;

    fn poll_frame(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<io::Result<Frame<Bytes>>>> {
        let this = self.get_mut();
        loop {
            if !this.unsent.is_empty() {
                return this.poll_unsent(cx).map(|data| Some(Ok(Frame::data(data))));
            }
            if let Some(sleep) = &mut this.sleep {
                ready!(sleep.as_mut().poll(cx));
                this.sleep = None;
            }
            match this.steps.peek().cloned() {
                None => return Poll::Ready(None),
                // No waker is needed: hyper drops the body when the caller hangs up.
                Some(Step::Stall) => return Poll::Pending,
                Some(Step::Reset) => {
                    ready!(this.flush.poll_done(cx));
                    return Poll::Ready(Some(Err(io::ErrorKind::ConnectionAborted.into())));
                }
                Some(Step::Wait(gap)) => {
                    this.steps.next();
                    this.wait(gap);
                }
                Some(Step::Send(first)) => {
                    this.steps.next();
                    this.unsent = this.batch(first);
                }
            }
        }
    }
}
