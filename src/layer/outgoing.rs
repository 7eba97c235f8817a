//! Keeps a request's headers true to a new body, and to a reply that will be read.

use bytes::Bytes;
use http::{HeaderValue, Request, header};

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
