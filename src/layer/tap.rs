//! A response body that shows its data to a reader, which may change it.

use std::{
    pin::Pin,
    task::{Context, Poll},
};

use bytes::Bytes;
use http::header;
use http_body::{Body, Frame, SizeHint};
use pin_project_lite::pin_project;

/// A reader of a body's data, driven by [`Tapped`].
pub(crate) trait Tap {
    /// Takes one data frame, and returns the bytes to pass on now.
    fn frame(&mut self, frame: Bytes) -> Bytes;

    /// Whether the bytes passed on may differ from the bytes received.
    fn may_alter(&self) -> bool {
        false
    }

    /// Whether the rest of the body is unwanted.
    fn is_done(&self) -> bool {
        false
    }

    /// Called when the inner body is pending. Returns bytes to send meanwhile, such as a
    /// keep-alive.
    fn idle(&mut self) -> Option<Bytes> {
        None
    }

    /// No more data will come. Returns whatever was held back. It may be called again.
    fn flush(&mut self) -> Bytes {
        Bytes::new()
    }
}

/// Whether a response is successful and uncompressed, so that its reply can be parsed.
///
/// A compressed one is warned about once, so call this only if the request asked for `identity`.
pub(crate) fn is_readable<B>(response: &mut http::Response<B>) -> bool {
    #[derive(Clone)]
    struct Warned;

    if !response.status().is_success() {
        return false;
    }
    let mut encodings = response.headers().get_all(header::CONTENT_ENCODING).iter();
    let compression = encodings
        .find(|name| !name.is_empty() && !name.as_bytes().eq_ignore_ascii_case(b"identity"));
    let Some(compression) = compression.cloned() else {
        return true;
    };
    if response.extensions_mut().insert(Warned).is_none() {
        tracing::warn!(
            target: "dsh_mimic::reply",
            "the reply is compressed with {compression:?} although the request asked for identity, \
             so it passes unread: it promotes nothing, and its calls are not translated or \
             recorded. Turn compression off in the upstream, or in a gateway before it"
        );
    }
    false
}

/// Wraps a response's body in `tap`. Removes `Content-Length` if the tap may change the bytes.
pub(crate) fn attach<B: Body, T: Tap>(
    mut response: http::Response<B>,
    mut tap: T,
) -> http::Response<Tapped<B, T>> {
    let mut bytes_left = None;
    if tap.may_alter() {
        response.headers_mut().remove(header::CONTENT_LENGTH);
    } else {
        bytes_left = known_length(&response);
    }
    if bytes_left == Some(0) {
        tap.flush();
    }
    response.map(|inner| Tapped {
        bytes_left,
        ..Tapped::new(inner, tap)
    })
}

fn known_length(response: &http::Response<impl Body>) -> Option<u64> {
    let stated = || {
        response
            .headers()
            .get(header::CONTENT_LENGTH)?
            .to_str()
            .ok()?
            .parse()
            .ok()
    };
    response.body().size_hint().exact().or_else(stated)
}

/// What one poll of a body gives: a frame, an error, or `None` at its end.
pub(super) type Polled<B> = Option<Result<Frame<Bytes>, <B as Body>::Error>>;

pin_project! {
    pub(crate) struct Tapped<B: Body, T> {
        #[pin]
        inner: B,
        tap: T,
        // A server drops a body of known length after its last byte, and never polls for its end.
        bytes_left: Option<u64>,
        // The end, error or trailers that must wait until the flushed bytes are out.
        ending: Option<Polled<B>>,
    }
}

impl<B: Body, T> Tapped<B, T> {
    pub(crate) fn new(inner: B, tap: T) -> Self {
        Self {
            inner,
            tap,
            bytes_left: None,
            ending: None,
        }
    }

    pub(crate) fn tap(&self) -> &T {
        &self.tap
    }

    pub(crate) fn into_tap(self) -> T {
        self.tap
    }
}

impl<B: Body<Data = Bytes>, T: Tap> Body for Tapped<B, T> {
    type Data = Bytes;
    type Error = B::Error;

    fn poll_frame(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Polled<B>> {
        let mut this = self.project();
        if let Some(ending) = this.ending.take() {
            return Poll::Ready(ending);
        }
        let ending = loop {
            if this.tap.is_done() {
                break None;
            }
            let Poll::Ready(next) = this.inner.as_mut().poll_frame(cx) else {
                return match this.tap.idle() {
                    Some(data) => Poll::Ready(Some(Ok(Frame::data(data)))),
                    None => Poll::Pending,
                };
            };
            match next.map(|next| next.map(Frame::into_data)) {
                Some(Ok(Ok(data))) => {
                    let data = this.tap.frame(data);
                    if let Some(left) = this.bytes_left {
                        *left = left.saturating_sub(data.len() as u64);
                        if *left == 0 {
                            this.tap.flush();
                        }
                    }
                    if !(data.is_empty() && this.tap.may_alter()) {
                        return Poll::Ready(Some(Ok(Frame::data(data))));
                    }
                }
                Some(Ok(Err(trailers))) => break Some(Ok(trailers)),
                Some(Err(error)) => break Some(Err(error)),
                None => break None,
            }
        };
        let held = this.tap.flush();
        if held.is_empty() {
            return Poll::Ready(ending);
        }
        *this.ending = Some(ending);
        Poll::Ready(Some(Ok(Frame::data(held))))
    }

    fn is_end_stream(&self) -> bool {
        !self.tap.may_alter() && self.inner.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        if self.tap.may_alter() {
            SizeHint::default()
        } else {
            self.inner.size_hint()
        }
    }
}

/// Declares a public body that keeps its tap's type private.
#[cfg(feature = "trajectory")]
macro_rules! tapped_body {
    ($(#[$doc:meta])* $name:ident($tap:ty)) => {
        pin_project_lite::pin_project! {
            $(#[$doc])*
            pub struct $name<B: http_body::Body> {
                #[pin]
                inner: $crate::layer::tap::Tapped<B, $tap>,
            }
        }

        impl<B: http_body::Body> $name<B> {
            pub(super) fn new(inner: $crate::layer::tap::Tapped<B, $tap>) -> Self {
                Self { inner }
            }
        }

        impl<B: http_body::Body<Data = bytes::Bytes>> http_body::Body for $name<B> {
            type Data = bytes::Bytes;
            type Error = B::Error;

            fn poll_frame(
                self: std::pin::Pin<&mut Self>,
                cx: &mut std::task::Context<'_>,
            ) -> std::task::Poll<Option<Result<http_body::Frame<Self::Data>, Self::Error>>> {
                self.project().inner.poll_frame(cx)
            }

            fn is_end_stream(&self) -> bool {
                self.inner.is_end_stream()
            }

            fn size_hint(&self) -> http_body::SizeHint {
                self.inner.size_hint()
            }
        }

        impl<B: http_body::Body> std::fmt::Debug for $name<B> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_struct(stringify!($name)).finish_non_exhaustive()
            }
        }
    };
}

#[cfg(feature = "trajectory")]
pub(crate) use tapped_body;

#[cfg(test)]
mod tests {
    use std::{convert::Infallible, task::Waker};

    use futures_util::{StreamExt, stream};
    use http_body_util::StreamBody;

    use super::*;

    /// Holds every frame, and says how many when the body has no more.
    struct Counter(usize);

    impl Tap for Counter {
        fn frame(&mut self, _: Bytes) -> Bytes {
            self.0 += 1;
            Bytes::new()
        }

        fn may_alter(&self) -> bool {
            true
        }

        fn idle(&mut self) -> Option<Bytes> {
            let count = std::mem::take(&mut self.0);
            (count > 0).then(|| count.to_string().into())
        }
    }

    #[test]
    fn a_tap_may_speak_once_the_frames_at_hand_are_read() {
        let frames = ["a", "b"].map(|text| Ok::<_, Infallible>(Frame::data(Bytes::from(text))));
        let body = StreamBody::new(stream::iter(frames).chain(stream::pending()));
        let mut body = attach(http::Response::new(body), Counter(0)).into_body();
        let mut poll = || {
            let polled = Pin::new(&mut body).poll_frame(&mut Context::from_waker(Waker::noop()));
            polled.map(|frame| frame.unwrap().unwrap().into_data().unwrap())
        };
        assert_eq!([poll(), poll()], [Poll::Ready("2".into()), Poll::Pending]);
    }
}
