//! reqwest's request as the layer takes it.

use bytes::Bytes;

/// Whether the body is a stream, such as an upload, which must go around the layer.
pub(super) fn is_streamed(request: &reqwest::Request) -> bool {
    request.body().is_some_and(|body| body.as_bytes().is_none())
}

/// For a request that is not [streamed](is_streamed).
pub(super) fn into_http(request: reqwest::Request) -> reqwest::Result<http::Request<Bytes>> {
    let request = http::Request::<reqwest::Body>::try_from(request)?;
    Ok(request.map(|body| Bytes::from_owner(Buffered(body))))
}

/// Lends a body's bytes without copying them.
struct Buffered(reqwest::Body);

impl AsRef<[u8]> for Buffered {
    fn as_ref(&self) -> &[u8] {
        self.0.as_bytes().unwrap_or_default()
    }
}
