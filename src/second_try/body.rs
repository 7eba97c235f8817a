use std::{
    error::Error,
    fmt,
    pin::Pin,
    task::{Context, Poll},
};

use bytes::Bytes;
use http_body::{Body, Frame, SizeHint};
use pin_project_lite::pin_project;
use tower_service::Service;

use super::tries::Tries;

pin_project! {
    /// The response body of [`SecondTry`](super::SecondTry). Reading it is what sends a second try.
    pub struct SecondTryBody<S: Service<http::Request<Bytes>>, B: Body> {
        #[pin]
        kind: Kind<S, B>,
    }
}

pin_project! {
    #[project = KindProjection]
    enum Kind<S: Service<http::Request<Bytes>>, B: Body> {
        Untouched { #[pin] body: B },
        Joined { tries: Box<Tries<S, B>> },
    }
}

impl<S: Service<http::Request<Bytes>>, B: Body> SecondTryBody<S, B> {
    pub(super) fn untouched(body: B) -> Self {
        Self {
            kind: Kind::Untouched { body },
        }
    }

    pub(super) fn joined(tries: Box<Tries<S, B>>) -> Self {
        Self {
            kind: Kind::Joined { tries },
        }
    }

    /// The inner body, unless reading this one may send a second try.
    pub(crate) fn into_untouched(self) -> Result<B, Self> {
        match self.kind {
            Kind::Untouched { body } => Ok(body),
            Kind::Joined { tries } => Err(Self::joined(tries)),
        }
    }
}

impl<S, B> Body for SecondTryBody<S, B>
where
    S: Service<http::Request<Bytes>, Response = http::Response<B>>,
    S::Error: Into<Box<dyn Error + Send + Sync>>,
    B: Body<Data = Bytes>,
{
    type Data = Bytes;
    type Error = B::Error;

    fn poll_frame(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, B::Error>>> {
        match self.project().kind.project() {
            KindProjection::Untouched { body } => body.poll_frame(cx),
            KindProjection::Joined { tries } => tries.poll_frame(cx),
        }
    }

    fn is_end_stream(&self) -> bool {
        matches!(&self.kind, Kind::Untouched { body } if body.is_end_stream())
    }

    fn size_hint(&self) -> SizeHint {
        match &self.kind {
            Kind::Untouched { body } => body.size_hint(),
            Kind::Joined { .. } => SizeHint::default(),
        }
    }
}

impl<S: Service<http::Request<Bytes>>, B: Body> fmt::Debug for SecondTryBody<S, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SecondTryBody").finish_non_exhaustive()
    }
}
