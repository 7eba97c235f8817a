//! A reply's body on its way to the caller. The reply's own last event decides how it ends.

use std::{
    pin::Pin,
    task::{Context, Poll, ready},
};

use axum::{body::Body, response::Response};
use bytes::Bytes;
use dsh_mimic::trajectory::ReplyEnd;
use http::header;
use http_body::{Frame, SizeHint};

use super::{log_line::EndLine, metrics::OpenStream};

pub(super) struct RelayedReply {
    body: Body,
    is_event_stream: bool,
    end_line: EndLine,
    /// At an error hyper's server drops what it hasn't written, so the error waits for one poll.
    delayed_error: Option<axum::Error>,
    _open_stream: OpenStream,
}

impl RelayedReply {
    pub(super) fn wrap(response: Response, end_line: EndLine, open_stream: OpenStream) -> Response {
        let content_type = response.headers().get(header::CONTENT_TYPE);
        let is_event_stream = content_type.is_some_and(|value| {
            let value = value.as_bytes().to_ascii_lowercase();
            value.starts_with(b"text/event-stream")
        });
        response.map(|body| {
            Body::new(Self {
                body,
                is_event_stream,
                end_line,
                delayed_error: None,
                _open_stream: open_stream,
            })
        })
    }

    /// The error that the caller gets, now that the upstream's body has ended or failed.
    fn final_error(&mut self, failure: Option<axum::Error>) -> Option<axum::Error> {
        match (self.end_line.reply_end(), failure) {
            // Nothing is missing. Some servers close TLS without `close_notify`, for one.
            (Some(ReplyEnd::Complete | ReplyEnd::Error), _) => None,
            (_, Some(error)) => {
                self.end_line.note_error(&error);
                Some(error)
            }
            // After a clean end, a caller would take the part that it got for the whole.
            (Some(ReplyEnd::Cut), None) if self.is_event_stream => {
                Some(axum::Error::new("the stream ended before its last event"))
            }
            (_, None) => None,
        }
    }
}

impl http_body::Body for RelayedReply {
    type Data = Bytes;
    type Error = axum::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, axum::Error>>> {
        if let Some(error) = self.delayed_error.take() {
            return Poll::Ready(Some(Err(error)));
        }
        let failure = match ready!(Pin::new(&mut self.body).poll_frame(cx)) {
            Some(Ok(frame)) => return Poll::Ready(Some(Ok(frame))),
            Some(Err(error)) => Some(error),
            None => None,
        };
        self.delayed_error = self.final_error(failure);
        if self.delayed_error.is_none() {
            return Poll::Ready(None);
        }
        cx.waker().wake_by_ref();
        Poll::Pending
    }

    fn is_end_stream(&self) -> bool {
        self.delayed_error.is_none() && self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}
