//! Takes in a caller's body: within the budget, in time, and decoded.

mod budget;
mod encoding;
mod receive;

use std::{io, sync::Arc, time::Duration};

use axum::body::Body;
use budget::{Budget, NoRoom, Share};
use bytes::Bytes;
use encoding::Encoding;
use http::{HeaderMap, StatusCode, header};
use http_body::Body as _;
use http_body_util::BodyExt;
use receive::receive;

use super::refusal::Refusal;
use crate::{input::MAX_INPUT, settings::Settings};

/// A body is held twice: as the caller wrote it, and as the layers rewrote it.
const COPIES: usize = 2;

pub(super) struct Intake {
    budget: Arc<Budget>,
    /// The most that one body may hold, before decoding and after.
    limit: usize,
    wait: Duration,
    caller_timeout: Duration,
}

enum Failure {
    TooLarge,
    NoRoom,
    Stalled,
    Unreadable(axum::Error),
    Undecodable(io::Error),
}

impl From<NoRoom> for Failure {
    fn from(_: NoRoom) -> Self {
        Self::NoRoom
    }
}

impl Intake {
    pub(super) fn new(settings: &Settings) -> Self {
        let budget = (settings.body_budget_mib() as usize).saturating_mul(1 << 20);
        Self {
            budget: Budget::new(budget),
            // The largest need, a compressed body's, then fits with room to spare.
            limit: MAX_INPUT.min(budget / 4),
            wait: settings.body_wait(),
            caller_timeout: settings.caller_timeout(),
        }
    }

    /// The plain body, with the headers made to match. Its [`Room`] goes in the request's extensions.
    pub(super) async fn read(
        &self,
        headers: &mut HeaderMap,
        mut body: Body,
    ) -> Result<(Bytes, Room), Refusal> {
        match self.take_in(headers, &mut body).await {
            Ok((bytes, share)) => {
                let room = Room {
                    _share: Arc::new(share),
                };
                Ok((room.clone().hold_for(bytes), room))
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
    ) -> Result<(Vec<u8>, Share), Failure> {
        let limit = self.limit;
        let most = body.size_hint().exact().unwrap_or(limit as u64);
        if most > limit as u64 {
            return Err(Failure::TooLarge);
        }
        let encoding = Encoding::of(headers).filter(|_| most > 0);
        let need = |length: usize| match encoding {
            // The decoder's window takes the place of the rewritten copy.
            Some(_) => length + COPIES * limit,
            None => COPIES * length,
        };
        let mut share = self.budget.share(need(most as usize), self.wait);
        let mut bytes = receive(body, &mut share, limit, self.caller_timeout).await?;
        share.lower_need(need(bytes.len()));
        share.grow_to_need().await?;
        if let Some(encoding) = encoding {
            // The share goes along, since the work goes on even if the caller leaves.
            let decode = move || (encoding.decode(&bytes, limit), share);
            let decoded;
            (decoded, share) = tokio::task::spawn_blocking(decode)
                .await
                .map_err(|error| Failure::Undecodable(error.into()))?;
            bytes = decoded.map_err(Failure::Undecodable)?;
            if bytes.len() > limit {
                return Err(Failure::TooLarge);
            }
            share.lower_need(COPIES * bytes.len());
            headers.remove(header::CONTENT_ENCODING);
            headers.insert(header::CONTENT_LENGTH, bytes.len().into());
        }
        Ok((bytes, share))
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
            Failure::NoRoom => Refusal::new(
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

/// A request's share of the budget, which goes back when the last copy of its body is freed.
#[derive(Clone)]
pub(super) struct Room {
    _share: Arc<Share>,
}

impl Room {
    /// For below the layers, whose rewritten copy may outlive the caller's.
    pub(super) fn move_to_body(mut request: http::Request<Bytes>) -> http::Request<Bytes> {
        match request.extensions_mut().remove::<Self>() {
            Some(room) => request.map(|body| room.hold_for(body)),
            None => request,
        }
    }

    fn hold_for(self, bytes: impl AsRef<[u8]> + Send + 'static) -> Bytes {
        Bytes::from_owner(Counted { bytes, _room: self })
    }
}

struct Counted<T> {
    bytes: T,
    _room: Room,
}

impl<T: AsRef<[u8]>> AsRef<[u8]> for Counted<T> {
    fn as_ref(&self) -> &[u8] {
        self.bytes.as_ref()
    }
}
