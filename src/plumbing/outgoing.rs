//! What every layer must do to a request that it changes, or whose reply it reads.

use bytes::Bytes;
use http::{HeaderValue, Request, header};

/// The task as the caller wrote it, on the extensions of a request that has been rewritten since.
#[derive(Clone)]
pub(crate) struct WrittenTask(pub(crate) String);

pub(crate) fn replace_body(request: &mut Request<Bytes>, body: String) {
    if let Some(length) = request.headers_mut().get_mut(header::CONTENT_LENGTH) {
        *length = body.len().into();
    }
    *request.body_mut() = body.into();
}

pub(crate) fn ask_uncompressed(request: &mut Request<Bytes>) {
    let identity = HeaderValue::from_static("identity");
    request
        .headers_mut()
        .insert(header::ACCEPT_ENCODING, identity);
}
