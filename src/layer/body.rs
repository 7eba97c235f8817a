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
        kind: Kind<S, B>,
    }
}

pin_project! {
    #[project = KindProjection]
    enum Kind<S: Service<http::Request<Bytes>>, B: Body<Data = Bytes>> {
        Single { #[pin] body: Watched<B> },
        Joined { tries: Box<Tries<S, B>> },
    }
}

impl<S: Service<http::Request<Bytes>>, B: Body<Data = Bytes>> ResponseBody<S, B> {
    pub(super) fn single(body: Watched<B>) -> Self {
        Self {
            kind: Kind::Single { body },
        }
    }

    pub(super) fn joined(tries: Box<Tries<S, B>>) -> Self {
        Self {
            kind: Kind::Joined { tries },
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
    /// The same reply, in a body that can outlive the service. It names `T`, but never sends.
    ///
    /// A bootstrap reply is read ahead and held until it is known to stand, or has been replaced. A
    /// dead reply after that ends in an error.
    pub(crate) async fn detach<T>(self) -> Result<ResponseBody<T, B>, B::Error>
    where
        T: Service<http::Request<Bytes>>,
    {
        Ok(match self.kind {
            Kind::Single { body } => ResponseBody::single(body),
            Kind::Joined { tries } => ResponseBody::joined(Box::new(tries.detach().await?)),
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
            KindProjection::Single { body } => body.poll_frame(cx),
            KindProjection::Joined { tries } => tries.poll_frame(cx),
        }
    }

    fn is_end_stream(&self) -> bool {
        matches!(&self.kind, Kind::Single { body } if body.is_end_stream())
    }

    fn size_hint(&self) -> SizeHint {
        match &self.kind {
            Kind::Single { body } => body.size_hint(),
            Kind::Joined { .. } => SizeHint::default(),
        }
    }
}

impl<S: Service<http::Request<Bytes>>, B: Body<Data = Bytes>> fmt::Debug for ResponseBody<S, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ResponseBody").finish_non_exhaustive()
    }
}
