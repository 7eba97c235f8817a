//! rig's two kinds of reply body as an `http_body::Body`, and back.

use bytes::Bytes;
use futures_util::{Stream, TryStreamExt};
use http_body::{Body, Frame};
use http_body_util::{BodyExt, StreamBody};
use rig_http::http_client::{BoxedStream, Error, LazyBody, Result};

pub(crate) fn from_stream(
    chunks: impl Stream<Item = Result<Bytes>>,
) -> impl Body<Data = Bytes, Error = Error> {
    StreamBody::new(chunks.map_ok(Frame::data))
}

pub(crate) fn into_stream(
    body: impl Body<Data = Bytes, Error = Error> + Send + 'static,
) -> BoxedStream {
    Box::pin(body.into_data_stream())
}

pub(crate) fn into_lazy<U: From<Bytes>>(
    body: impl Body<Data = Bytes, Error = Error> + Send + 'static,
) -> LazyBody<U> {
    Box::pin(async { Ok(body.collect().await?.to_bytes().into()) })
}
