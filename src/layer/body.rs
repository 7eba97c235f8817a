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

use super::{second_try::Tries, watch::Watched};

pin_project! {
    /// The response body of [`Mimic`](super::Mimic). Reading it is what promotes a conversation, and
    /// what sends a second try.
    pub struct ResponseBody<S: Service<http::Request<Bytes>>, B: Body<Data = Bytes>> {
        #[pin]
        kind: BodyKind<S, B>,
    }
}

pin_project! {
    #[project = BodyKindProjection]
    enum BodyKind<S: Service<http::Request<Bytes>>, B: Body<Data = Bytes>> {
        // A reply that gets no second try.
        Single { #[pin] body: Watched<B> },
        // A reply that may be discarded, together with the tries that follow it.
        Joined { tries: Box<Tries<S, B>> },
    }
}

impl<S: Service<http::Request<Bytes>>, B: Body<Data = Bytes>> ResponseBody<S, B> {
    pub(super) fn single(body: Watched<B>) -> Self {
        Self {
            kind: BodyKind::Single { body },
        }
    }

    pub(super) fn joined(tries: Box<Tries<S, B>>) -> Self {
        Self {
            kind: BodyKind::Joined { tries },
        }
    }
}

#[cfg(feature = "reqwest-middleware")]
impl<S, B> ResponseBody<S, B>
where
    S: Service<http::Request<Bytes>, Response = http::Response<B>>,
    S::Error: Into<Box<dyn Error + Send + Sync>>,
    B: Body<Data = Bytes>,
{
    /// Converts this body into one that no longer owns the service, so it can't send a second try.
    /// `T` only fills the type parameter.
    ///
    /// A bootstrap reply is first read ahead and buffered, until it is accepted or has been
    /// replaced. A dead reply after that ends in an error.
    pub(crate) async fn detach<T>(self) -> Result<ResponseBody<T, B>, B::Error>
    where
        T: Service<http::Request<Bytes>>,
    {
        Ok(match self.kind {
            BodyKind::Single { body } => ResponseBody::single(body),
            BodyKind::Joined { tries } => ResponseBody::joined(Box::new(tries.detach().await?)),
        })
    }
}

impl<S, B> Body for ResponseBody<S, B>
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
            BodyKindProjection::Single { body } => body.poll_frame(cx),
            BodyKindProjection::Joined { tries } => tries.poll_frame(cx),
        }
    }

    fn is_end_stream(&self) -> bool {
        matches!(&self.kind, BodyKind::Single { body } if body.is_end_stream())
    }

    fn size_hint(&self) -> SizeHint {
        match &self.kind {
            BodyKind::Single { body } => body.size_hint(),
            BodyKind::Joined { .. } => SizeHint::default(),
        }
    }
}

impl<S: Service<http::Request<Bytes>>, B: Body<Data = Bytes>> fmt::Debug for ResponseBody<S, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ResponseBody").finish_non_exhaustive()
    }
}
