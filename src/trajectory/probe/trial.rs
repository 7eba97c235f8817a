//! One request of a probe.

use std::pin::pin;

use bytes::Bytes;
use http_body::Body;
use http_body_util::{BodyExt, Limited};
use tower::{BoxError, Service, ServiceExt};

use crate::{
    plumbing::outgoing,
    wire::{
        Format,
        reply::{ApiError, Flaw, ReplyReader, Transcript},
    },
};

const MAX_ERROR_BODY: usize = 64 << 10;

/// Reads the reply into `transcript`. An error says why it can't be classified.
pub(super) async fn run<S, B>(
    service: S,
    request: http::Result<http::Request<Bytes>>,
    transcript: &mut Transcript,
) -> Result<(), String>
where
    S: Service<http::Request<Bytes>, Response = http::Response<B>, Error: Into<BoxError>>,
    B: Body<Data = Bytes, Error: Into<BoxError>>,
{
    let mut request = request.map_err(root_cause)?;
    outgoing::ask_uncompressed(&mut request);
    let (head, body) = service
        .oneshot(request)
        .await
        .map_err(root_cause)?
        .into_parts();
    if !head.status.is_success() {
        let body = Limited::new(body, MAX_ERROR_BODY)
            .collect()
            .await
            .map(|body| body.to_bytes())
            .unwrap_or_default();
        let said = ApiError::from_body(&String::from_utf8_lossy(&body));
        return Err(format!(
            "HTTP {}: {}",
            head.status.as_u16(),
            without_request_id(&said)
        ));
    }

    let mut reader = ReplyReader::new(Format::Chat).with_usage();
    let mut body = pin!(body);
    let mut cut = "the reply was cut".to_owned();
    while !reader.is_over() {
        match body.frame().await {
            Some(Ok(frame)) => reader.read(frame.data_ref().map_or(&[], |data| data), |part| {
                transcript.add(&part)
            }),
            ending => {
                cut.extend(
                    ending
                        .and_then(Result::err)
                        .map(|error| format!(": {}", root_cause(error))),
                );
                break;
            }
        }
    }
    match reader.verdict().ok_or(cut)? {
        Ok(_) => Ok(()),
        // The opening is all that is classified, so an answer is not needed.
        Err(Flaw::OutOfTokens | Flaw::Empty) if !transcript.reasoning.trim().is_empty() => Ok(()),
        Err(Flaw::OutOfTokens | Flaw::Empty) => Err("the reply was empty".into()),
        Err(Flaw::Error(said)) => Err(without_request_id(said).into()),
        Err(Flaw::Stopped(reason)) => Err(format!("the reply ended with `{reason}`")),
        Err(Flaw::Malformed | Flaw::TooLarge) => Err("the reply can't be read".into()),
    }
}

/// So that failures of one kind are counted together.
fn without_request_id(said: &ApiError) -> &str {
    said.message
        .split(" (request_id: ")
        .next()
        .unwrap_or_default()
}

fn root_cause(error: impl Into<BoxError>) -> String {
    let error = error.into();
    let causes = std::iter::successors(Some(&*error as &dyn std::error::Error), |cause| {
        cause.source()
    });
    causes.last().map(ToString::to_string).unwrap_or_default()
}
