//! Reading a caller's body.

use std::time::Duration;

use axum::body::Body;
use bytes::Bytes;
use http::StatusCode;
use http_body::Body as _;
use http_body_util::{BodyExt, LengthLimitError, Limited};

use super::refusal::Refusal;
use crate::input::MAX_INPUT;

pub(super) async fn read_body(mut body: Body) -> Result<Bytes, Refusal> {
    if body.size_hint().lower() <= MAX_INPUT as u64 {
        match Limited::new(&mut body, MAX_INPUT).collect().await {
            Ok(collected) => return Ok(collected.to_bytes()),
            Err(error) if error.is::<LengthLimitError>() => {}
            Err(error) => {
                return Err(Refusal::new(
                    StatusCode::BAD_REQUEST,
                    format!("the body can't be read: {error}"),
                ));
            }
        }
    }
    // Closing on a caller that is still sending would reset the connection and lose the answer.
    let discard = async move { while let Some(Ok(_)) = body.frame().await {} };
    tokio::spawn(tokio::time::timeout(Duration::from_secs(10), discard));
    Err(Refusal::new(
        StatusCode::PAYLOAD_TOO_LARGE,
        "the body is over the limit of 64 MiB",
    ))
}
