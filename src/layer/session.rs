//! The two headers that OpenCode Go asks of its clients.

use bytes::Bytes;
use http::{HeaderValue, header};
use sha2::{Digest, Sha256};

use crate::{Conversation, host};

const USER_AGENT: HeaderValue =
    HeaderValue::from_static(concat!("dsh-mimic/", env!("CARGO_PKG_VERSION")));

/// Sets our `User-Agent`, and a session id in the header `session` unless the caller set one.
pub(super) fn identify(
    request: &mut http::Request<Bytes>,
    session: &'static str,
    task: Option<&str>,
) {
    request.headers_mut().insert(header::USER_AGENT, USER_AGENT);
    let has_session = request
        .headers()
        .get(session)
        .is_some_and(|id| !id.is_empty());
    if !has_session && let Some(Ok(id)) = session_id(request, task).map(HeaderValue::try_from) {
        request.headers_mut().insert(session, id);
    }
}

fn session_id(request: &http::Request<Bytes>, task: Option<&str>) -> Option<String> {
    if let Some(id) = request.extensions().get().map(Conversation::id) {
        // A saved file may hold any text as its id.
        let suits_header = id.len() <= 128 && id.bytes().all(|byte| byte.is_ascii_graphic());
        return Some(if suits_header {
            id.to_owned()
        } else {
            digest(id)
        });
    }
    if let Some(Ok(id)) = host::session(request.headers()).map(HeaderValue::to_str) {
        return Some(id.to_owned());
    }
    // The task is the only text that every request of a conversation has, so hash that.
    task.map(digest)
}

fn digest(text: &str) -> String {
    let mut bytes = [0; 16];
    bytes.copy_from_slice(&Sha256::digest(text)[..16]);
    uuid::Builder::from_custom_bytes(bytes)
        .into_uuid()
        .to_string()
}
