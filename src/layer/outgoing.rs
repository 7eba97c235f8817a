//! Updates a request's headers for a rewritten body, and for a reply that the layer must read.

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
