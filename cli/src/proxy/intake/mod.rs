//! Takes in a caller's body: within the budget, in time, and decoded.

mod budget;
mod encoding;
mod receive;

use std::{io, time::Duration};

use axum::body::Body;
pub(super) use budget::BodyReservation;
use budget::{Budget, shrink_to};
use bytes::Bytes;
use encoding::Encoding;
use http::{HeaderMap, StatusCode, header};
use http_body::Body as _;
use http_body_util::BodyExt;
use receive::receive;
use tokio::sync::OwnedSemaphorePermit;

use super::refusal::Refusal;
use crate::{input::MAX_INPUT, settings::Settings};

/// A body is held twice: as the caller wrote it, and as the layers rewrote it.
const COPIES: usize = 2;

/// This much is read before any memory is reserved. So a small body reserves only once it is whole,
/// and a caller that sends little, however slowly, keeps nobody out.
const SMALL_BODY: usize = 64 << 10;

pub(super) struct Intake {
    budget: Budget,
    /// The most that one body may hold, before decoding and after.
    limit: usize,
    caller_timeout: Duration,
}

enum Failure {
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
            budget: Budget::new(budget, settings.body_wait()),
            // The largest need, a compressed body's, then fits with room to spare.
            limit: MAX_INPUT.min(budget / 4),
            caller_timeout: settings.caller_timeout(),
        }
    }

    /// The plain body, with the headers made to match. The reservation goes in the extensions.
    pub(super) async fn read(
        &self,
        headers: &mut HeaderMap,
        mut body: Body,
    ) -> Result<(Bytes, BodyReservation), Refusal> {
        match self.take_in(headers, &mut body).await {
            Ok((bytes, permit)) => {
                let reservation = BodyReservation::new(permit);
                Ok((reservation.clone().attach_to(bytes.into()), reservation))
            }
            Err(failure) => {
                if !matches!(failure, Failure::Stalled) {
                    discard(body);
                }
                Err(self.refusal(failure))
            }
        }
    }

    async fn take_in(
        &self,
        headers: &mut HeaderMap,
        body: &mut Body,
    ) -> Result<(Vec<u8>, OwnedSemaphorePermit), Failure> {
        let encoding = Encoding::of(headers);
        let (mut bytes, mut permit) = self.receive_within_budget(body, encoding).await?;
        if let Some(encoding) = encoding
            && !bytes.is_empty()
        {
            let limit = self.limit;
            // The permit goes along, since the work goes on even if the caller leaves.
            let decode = move || (encoding.decode(&bytes, limit), permit);
            let decoded;
            (decoded, permit) = tokio::task::spawn_blocking(decode)
                .await
                .map_err(|error| Failure::Undecodable(error.into()))?;
            bytes = decoded.map_err(Failure::Undecodable)?;
            if bytes.len() > limit {
                return Err(Failure::TooLarge);
            }
            headers.remove(header::CONTENT_ENCODING);
            headers.insert(header::CONTENT_LENGTH, bytes.len().into());
        }
        shrink_to(&mut permit, COPIES * bytes.len());
        Ok((bytes, permit))
    }

    /// The body as it was sent. One whose size is not known reserves for the largest that it may be.
    async fn receive_within_budget(
        &self,
        body: &mut Body,
        encoding: Option<Encoding>,
    ) -> Result<(Vec<u8>, OwnedSemaphorePermit), Failure> {
        let (limit, timeout) = (self.limit, self.caller_timeout);
        let declared = body.size_hint().exact();
        if declared.is_some_and(|length| length > limit as u64) {
            return Err(Failure::TooLarge);
        }
        let declared = declared.map(|length| length as usize);

        // No spare room, since a body is kept for as long as a second try may follow.
        let mut bytes = Vec::with_capacity(declared.unwrap_or(0).min(SMALL_BODY));
        let is_whole = receive(body, &mut bytes, SMALL_BODY, timeout, None).await?;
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
        let permit = self.budget.reserve(need).await.ok_or(Failure::BudgetFull)?;
        if !is_whole {
            bytes.reserve_exact(declared.unwrap_or(0).saturating_sub(bytes.len()));
            if !receive(body, &mut bytes, limit, timeout, Some(&self.budget)).await? {
                return Err(Failure::TooLarge);
            }
        }
        Ok((bytes, permit))
    }

    fn refusal(&self, failure: Failure) -> Refusal {
        match failure {
            Failure::TooLarge => {
                let mib = self.limit as f64 / f64::from(1 << 20);
                let mut message = format!("the body is over the limit of {mib} MiB");
                if self.limit < MAX_INPUT {
                    message += ", a quarter of `body_budget_mib`";
                }
                Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, message)
            }
            Failure::BudgetFull => Refusal::new(
                StatusCode::SERVICE_UNAVAILABLE,
                "other requests fill the memory for bodies; try again, or raise `body_budget_mib`",
            ),
            Failure::Stalled => {
                Refusal::new(StatusCode::REQUEST_TIMEOUT, "the body arrived too slowly")
            }
            Failure::Unreadable(error) => Refusal::new(
                StatusCode::BAD_REQUEST,
                format!("the body can't be read: {error}"),
            ),
            Failure::Undecodable(error) => Refusal::new(
                StatusCode::BAD_REQUEST,
                format!("the body can't be decoded as its Content-Encoding says: {error}"),
            ),
        }
    }
}

/// Closing on a caller that is still sending would reset the connection and lose the answer.
pub(super) fn discard(mut body: Body) {
    let read_all = async move { while let Some(Ok(_)) = body.frame().await {} };
    tokio::spawn(tokio::time::timeout(Duration::from_secs(10), read_all));
}
