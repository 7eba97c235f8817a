//! One request of a probe.

use std::pin::pin;

use bytes::Bytes;
use http_body::Body;
use http_body_util::{BodyExt, Limited};
use tower::{BoxError, Service, ServiceExt};

use crate::{
    layer::outgoing,
    route::facts::Fault,
    wire::{
        Format,
        reply::{ApiError, Flaw, ReplyReader, Transcript},
    },
};

const MAX_ERROR_BODY: usize = 64 << 10;

/// Why a trial can't be classified.
pub(super) struct Failure {
    pub(super) cause: String,
    /// The key or the balance is at fault, so every other trial would fail too.
    pub(super) is_refusal: bool,
}

impl From<String> for Failure {
    fn from(cause: String) -> Self {
        Self {
            cause,
            is_refusal: false,
        }
    }
}

/// Reads the reply into `transcript`.
pub(super) async fn run<S, B>(
    service: S,
    request: http::Result<http::Request<Bytes>>,
    transcript: &mut Transcript,
) -> Result<(), Failure>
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
        let status = head.status.as_u16();
        return Err(Failure {
            cause: format!("HTTP {status}: {}", without_request_id(&said)),
            is_refusal: is_refusal(Some(status), &said),
        });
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
    let cause = match reader.verdict().ok_or(cut)? {
        Ok(_) => return Ok(()),
        // The opening is all that is classified, so an answer is not needed.
        Err(Flaw::OutOfTokens | Flaw::Empty) if !transcript.reasoning.trim().is_empty() => {
            return Ok(());
        }
        Err(Flaw::Error(said)) => {
            return Err(Failure {
                cause: without_request_id(said).into(),
                is_refusal: is_refusal(said.status, said),
            });
        }
        Err(Flaw::OutOfTokens | Flaw::Empty) => "the reply was empty".into(),
        Err(Flaw::Stopped(reason)) => format!("the reply ended with `{reason}`"),
        Err(Flaw::Malformed | Flaw::TooLarge) => "the reply can't be read".into(),
    };
    Err(Failure::from(cause))
}

/// The status decides before the words do: DeepSeek's 429 speaks of the balance, and passes.
fn is_refusal(status: Option<u16>, said: &ApiError) -> bool {
    let is_stated = matches!(
        said.class.as_deref(),
        Some("authentication" | "payment_required")
    );
    is_stated
        || match status {
            Some(status) => matches!(status, 401 | 402),
            None => Fault::NoBalance.is_told_by(&said.labels, &said.message),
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
