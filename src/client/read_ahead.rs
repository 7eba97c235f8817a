//! A body that is read on a task of its own.

use std::{
    pin::Pin,
    task::{Context, Poll},
};

use bytes::Bytes;
use http_body::{Body, Frame};
use http_body_util::BodyExt;
use tokio::{sync::mpsc, task::JoinSet};

const FRAMES: usize = 64;

/// hyper hands over one chunk at a time. To a reader on another thread, as in `main`, each event
/// would then cost a sleep and a wake on both sides.
pub(super) struct ReadAhead {
    frames: mpsc::Receiver<reqwest::Result<Frame<Bytes>>>,
    /// Dropping it ends the task, and with it the request.
    _reader: JoinSet<()>,
}

impl ReadAhead {
    pub(super) fn new(mut body: reqwest::Body) -> Self {
        let (sender, frames) = mpsc::channel(FRAMES);
        let mut reader = JoinSet::new();
        reader.spawn(async move {
            while let Some(frame) = body.frame().await {
                let is_last = frame.is_err();
                if sender.send(frame).await.is_err() || is_last {
                    break;
                }
            }
        });
        Self {
            frames,
            _reader: reader,
        }
    }
}

impl Body for ReadAhead {
    type Data = Bytes;
    type Error = reqwest::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<reqwest::Result<Frame<Bytes>>>> {
        self.frames.poll_recv(cx)
    }
}
