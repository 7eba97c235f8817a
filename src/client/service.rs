//! What a user's layer wraps. Both types are opaque, so that the transport can change.

use std::{
    pin::Pin,
    task::{Context, Poll},
};

use bytes::Bytes;
use http_body::{Body, Frame, SizeHint};
use http_body_util::{BodyExt, combinators::BoxBody};
use tower::{BoxError, Service, ServiceExt, util::BoxCloneSyncService};

/// The service that a layer given to [`with_layer`](super::ClientBuilder::with_layer) wraps.
#[derive(Clone, Debug)]
pub struct HttpService(
    BoxCloneSyncService<http::Request<Bytes>, http::Response<HttpBody>, BoxError>,
);

impl HttpService {
    pub(super) fn new<S, B>(service: S) -> Self
    where
        S: Service<http::Request<Bytes>, Response = http::Response<B>>,
        S: Clone + Send + Sync + 'static,
        S::Error: Into<BoxError>,
        S::Future: Send + 'static,
        B: Body<Data = Bytes> + Send + Sync + 'static,
        B::Error: Into<BoxError>,
    {
        let service = service.map_err(Into::into).map_response(|response| {
            response.map(|body| HttpBody(body.map_err(Into::into).boxed()))
        });
        Self(BoxCloneSyncService::new(service))
    }
}

impl Service<http::Request<Bytes>> for HttpService {
    type Response = http::Response<HttpBody>;
    type Error = BoxError;
    type Future = Pin<Box<dyn Future<Output = Result<Self::Response, BoxError>> + Send>>;

    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<Result<(), BoxError>> {
        self.0.poll_ready(context)
    }

    fn call(&mut self, request: http::Request<Bytes>) -> Self::Future {
        self.0.call(request)
    }
}

/// The body of an [`HttpService`]'s response.
#[derive(Debug, Default)]
pub struct HttpBody(BoxBody<Bytes, BoxError>);

impl Body for HttpBody {
    type Data = Bytes;
    type Error = BoxError;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, BoxError>>> {
        Pin::new(&mut self.0).poll_frame(context)
    }

    fn is_end_stream(&self) -> bool {
        self.0.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.0.size_hint()
    }
}
