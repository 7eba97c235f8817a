//! One request of a probe.

use std::{
    pin::pin,
    sync::{Arc, OnceLock},
};

use bytes::Bytes;
use dsh_mimic::{
    MimicLayer,
    provider::ApiError,
    trajectory::{Observer, ObserverLayer, Reading, ReplyEnd},
};
use http::StatusCode;
use http_body_util::{BodyExt, Limited};
use tower::{BoxError, ServiceBuilder, ServiceExt};

use super::class::Class;
use crate::proxy::{HostPin, Upstream};

const MAX_ERROR_BODY: usize = 64 << 10;

/// Why a trial can't be classified.
pub(super) struct TrialFailure {
    pub(super) cause: String,
    /// The key or the balance is at fault, so every other trial would fail too.
    pub(super) is_refusal: bool,
}

impl TrialFailure {
    fn new(cause: impl Into<String>) -> Self {
        Self {
            cause: cause.into(),
            is_refusal: false,
        }
    }

    fn of_provider(error: &ApiError, status: Option<StatusCode>) -> Self {
        // Without the id, failures of one kind are counted together.
        let mut parts = error.message().split(" (request_id: ");
        let message = parts.next().unwrap_or_default();
        Self {
            cause: match status {
                Some(status) => format!("HTTP {}: {message}", status.as_u16()),
                None => message.into(),
            },
            is_refusal: error.blames_account(status),
        }
    }
}

/// Keeps the reading of one reply.
#[derive(Default)]
struct ReadingSlot(OnceLock<Reading>);

impl Observer for ReadingSlot {
    type State = ();

    fn on_request(&self, _: &http::Request<Bytes>) {}

    fn on_reply(&self, (): (), reading: &Reading) {
        self.0.get_or_init(|| reading.clone());
    }

    fn needs_content(&self) -> bool {
        true
    }
}

/// The tokens count even if the trial failed.
pub(super) async fn run(
    layer: &MimicLayer,
    upstream: &Upstream,
    pin: Option<&HostPin>,
    request: http::Request<Bytes>,
) -> (Option<Reading>, Result<Class, TrialFailure>) {
    let slot = Arc::new(ReadingSlot::default());
    let received = receive(layer, upstream, pin, request, &slot).await;
    let reading = slot.0.get();
    (reading.cloned(), received.and_then(|()| classify(reading)))
}

/// Sends the request, and reads the reply until `slot` has its reading.
async fn receive(
    layer: &MimicLayer,
    upstream: &Upstream,
    pin: Option<&HostPin>,
    request: http::Request<Bytes>,
    slot: &Arc<ReadingSlot>,
) -> Result<(), TrialFailure> {
    let mut observers = ObserverLayer::new().with_observer(slot.clone());
    if let Some(pin) = pin {
        observers = observers.with_observer(pin.clone());
    }
    let service = ServiceBuilder::new()
        .layer(layer)
        .map_request(|request| match pin {
            Some(pin) => pin.apply(request),
            None => request,
        })
        .layer(observers)
        .service(upstream.clone());
    let response = service.oneshot(request).await;
    let (head, body) = response
        .map_err(|error| TrialFailure::new(root_cause(error)))?
        .into_parts();
    if !head.status.is_success() {
        let body = Limited::new(body, MAX_ERROR_BODY).collect().await;
        let body = body.map(|body| body.to_bytes()).unwrap_or_default();
        let error = ApiError::from_body(&String::from_utf8_lossy(&body));
        return Err(TrialFailure::of_provider(&error, Some(head.status)));
    }
    let mut body = pin!(body);
    while slot.0.get().is_none()
        && let Some(frame) = body.frame().await
    {
        frame.map_err(|error| {
            TrialFailure::new(format!("the reply was cut: {}", root_cause(error)))
        })?;
    }
    Ok(())
}

fn classify(reading: Option<&Reading>) -> Result<Class, TrialFailure> {
    let readable = reading.filter(|reading| reading.end() != ReplyEnd::Unreadable);
    let Some(reading) = readable else {
        return Err(TrialFailure::new("the reply can't be read"));
    };
    if let Some(error) = reading.error() {
        return Err(TrialFailure::of_provider(error, None));
    }
    if let Some(reason) = reading.early_stop() {
        return Err(TrialFailure::new(format!(
            "the reply ended with `{reason}`"
        )));
    }
    if reading.end() != ReplyEnd::Complete {
        return Err(TrialFailure::new("the reply was cut"));
    }
    // The opening is all that is classified, so reasoning needs no answer after it.
    if !reading.has_answer() && reading.reasoning().trim().is_empty() {
        return Err(TrialFailure::new("the reply was empty"));
    }
    Ok(Class::of(reading.reasoning()))
}

fn root_cause(error: impl Into<BoxError>) -> String {
    anyhow::Error::from_boxed(error.into())
        .root_cause()
        .to_string()
}
