//! Reads a request's body: `budget` reserves memory for it, `receive` reads it under a time limit,
//! and `encoding` decompresses it.

mod budget;
mod encoding;
mod receive;

use std::{io, time::Duration};

use axum::body::Body;
use budget::MemoryBudget;
pub(super) use budget::{CallerShare, CopyReservation};
use bytes::Bytes;
use encoding::Encoding;
use http::{HeaderMap, StatusCode, header, request::Parts};
use http_body::Body as _;
use http_body_util::BodyExt;
use receive::receive;
use tokio::sync::OwnedSemaphorePermit;

use super::refusal::Refusal;
use crate::{input::MAX_INPUT, settings::Settings};

/// Until it is sent, a body is held twice: as the caller wrote it, and as the layer rewrote it.
const COPIES: usize = 2;

/// A body up to this size takes no part of the budget, just as its connection's buffers take none.
/// So it waits for nobody, and a caller that sends little, however slowly, keeps nobody out.
const SMALL_BODY: usize = 64 << 10;

/// How long a caller that holds memory may stall while others wait for it.
pub(super) const CROWDED_TIMEOUT: Duration = Duration::from_secs(5);

/// How often a silent caller is checked.
pub(super) const CHECK_INTERVAL: Duration = Duration::from_secs(1);

pub(super) struct Intake {
    budget: MemoryBudget,
    /// The most that one body may hold, before decoding and after.
    limit: usize,
    caller_timeout: Duration,
}

enum IntakeFailure {
    TooLarge,
    BudgetFull,
    Stalled,
    Unreadable(axum::Error),
    Undecodable(io::Error),
}

impl Intake {
    pub(super) fn new(settings: &Settings) -> Self {
        let budget = (settings.body_budget_mib() as usize).saturating_mul(1 << 20);
        Self {
            budget: MemoryBudget::new(budget, settings.body_wait()),
            // The largest need, a compressed body's, then fits with room to spare.
            limit: MAX_INPUT.min(budget / 4),
            caller_timeout: settings.caller_timeout(),
        }
    }

    /// The plain body, with the headers made to match. The reservation goes in the extensions.
    pub(super) async fn read(
        &self,
        head: &mut Parts,
        mut body: Body,
    ) -> Result<(Bytes, Option<CopyReservation>), Refusal> {
        let (mut bytes, permit) = match self.take_in(&mut head.headers, &mut body).await {
            Ok(taken) => taken,
            Err(failure) => {
                if !matches!(failure, IntakeFailure::Stalled) {
                    discard(body);
                }
                return Err(self.refusal(failure));
            }
        };
        // It may be kept for as long as the model thinks, and only its length is charged.
        bytes.shrink_to_fit();
        let Some(permit) = permit else {
            return Ok((bytes.into(), None));
        };
        let share = head.extensions.remove().unwrap_or_default();
        let (bytes, copy) = budget::charge(bytes, permit, &share);
        Ok((bytes, Some(copy)))
    }

    /// A small body has no permit.
    async fn take_in(
        &self,
        headers: &mut HeaderMap,
        body: &mut Body,
    ) -> Result<(Vec<u8>, Option<OwnedSemaphorePermit>), IntakeFailure> {
        let (limit, timeout) = (self.limit, self.caller_timeout);
        let declared = body.size_hint().exact();
        if declared.is_some_and(|length| length > limit as u64) {
            return Err(IntakeFailure::TooLarge);
        }
        let declared = declared.map(|length| length as usize);
        let encoding = Encoding::of(headers);

        let mut bytes = Vec::with_capacity(declared.unwrap_or(0).min(SMALL_BODY));
        let is_whole = receive(body, &mut bytes, SMALL_BODY, timeout, None).await?;
        if is_whole {
            let Some(encoding) = encoding else {
                return Ok((bytes, None));
            };
            if bytes.is_empty() {
                return Ok((bytes, None));
            }
            let decoded = encoding.decode(&bytes, SMALL_BODY);
            let decoded = decoded.map_err(IntakeFailure::Undecodable)?;
            if decoded.len() <= SMALL_BODY {
                mark_decoded(headers, &decoded);
                return Ok((decoded, None));
            }
        }

        // One whose size is not known reserves for the largest that it may be.
        let most = if is_whole {
            bytes.len()
        } else {
            declared.unwrap_or(limit)
        };
        let need = match encoding {
            // The decoder's window takes the place of the rewritten copy.
            Some(_) => most + COPIES * limit,
            None => COPIES * most,
        };
        let mut permit = self
            .budget
            .reserve(need)
            .await
            .ok_or(IntakeFailure::BudgetFull)?;
        if !is_whole {
            bytes.reserve_exact(declared.unwrap_or(0).saturating_sub(bytes.len()));
            if !receive(body, &mut bytes, limit, timeout, Some(&self.budget)).await? {
                return Err(IntakeFailure::TooLarge);
            }
        }
        if let Some(encoding) = encoding {
            (bytes, permit) = self.decode_large(encoding, bytes, permit).await?;
            mark_decoded(headers, &bytes);
        }
        Ok((bytes, Some(permit)))
    }

    /// The permit goes along, since the work goes on even if the caller leaves.
    async fn decode_large(
        &self,
        encoding: Encoding,
        encoded: Vec<u8>,
        permit: OwnedSemaphorePermit,
    ) -> Result<(Vec<u8>, OwnedSemaphorePermit), IntakeFailure> {
        let limit = self.limit;
        let decode = move || (encoding.decode(&encoded, limit), permit);
        let (decoded, permit) = tokio::task::spawn_blocking(decode)
            .await
            .map_err(|error| IntakeFailure::Undecodable(error.into()))?;
        let decoded = decoded.map_err(IntakeFailure::Undecodable)?;
        if decoded.len() > limit {
            return Err(IntakeFailure::TooLarge);
        }
        Ok((decoded, permit))
    }

    fn refusal(&self, failure: IntakeFailure) -> Refusal {
        match failure {
            IntakeFailure::TooLarge => {
                let mib = self.limit as f64 / f64::from(1 << 20);
                let mut message = format!("the body is over the limit of {mib} MiB");
                if self.limit < MAX_INPUT {
                    message += ", a quarter of `body_budget_mib`";
                }
                Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, message)
            }
            IntakeFailure::BudgetFull => Refusal::new(
                StatusCode::SERVICE_UNAVAILABLE,
                "other requests fill the memory for bodies; try again, or raise `body_budget_mib`",
            ),
            IntakeFailure::Stalled => {
                Refusal::new(StatusCode::REQUEST_TIMEOUT, "the body arrived too slowly")
            }
            IntakeFailure::Unreadable(error) => Refusal::new(
                StatusCode::BAD_REQUEST,
                format!("the body can't be read: {error}"),
            ),
            IntakeFailure::Undecodable(error) => Refusal::new(
                StatusCode::BAD_REQUEST,
                format!("the body can't be decoded as its Content-Encoding says: {error}"),
            ),
        }
    }
}

fn mark_decoded(headers: &mut HeaderMap, decoded: &[u8]) {
    headers.remove(header::CONTENT_ENCODING);
    headers.insert(header::CONTENT_LENGTH, decoded.len().into());
}

/// Closing on a caller that is still sending would reset the connection and lose the answer.
pub(super) fn discard(mut body: Body) {
    let read_all = async move { while let Some(Ok(_)) = body.frame().await {} };
    tokio::spawn(tokio::time::timeout(Duration::from_secs(10), read_all));
}
