//! A body's bytes off the wire, at a pace that keeps nobody else out.

use std::time::Duration;

use axum::body::Body;
use http_body::Body as _;
use http_body_util::BodyExt;
use tokio::time::{Instant, timeout};

use super::{Failure, budget::Share};

/// Less than this in one timeout is a trickle, and counts as nothing.
const PROGRESS: usize = 16 << 10;

/// How long a caller may hold room for bytes that it has not sent.
const ADVANCE: Duration = Duration::from_secs(1);

/// The timeout for a caller that holds room while others wait for it.
const CROWDED_TIMEOUT: Duration = Duration::from_secs(5);

/// A body holds as much of the budget as has arrived, so a length that is only declared costs
/// nothing. But a burst would then fill the budget with the beginnings of bodies, and finish them
/// one at a time. So a body that is under way is advanced all that it needs, for a moment.
pub(super) async fn receive(
    body: &mut Body,
    share: &mut Share,
    limit: usize,
    caller_timeout: Duration,
) -> Result<Vec<u8>, Failure> {
    let declared = body.size_hint().exact().map(|length| length as usize);
    let under_way = declared.unwrap_or(limit) / 32;
    let mut bytes = Vec::new();
    let mut advanced_at: Option<Instant> = None;
    // Time spent waiting for room is not the caller's fault, and is left out.
    let mut stalled = Duration::ZERO;
    loop {
        if advanced_at.is_some_and(|at| at.elapsed() >= ADVANCE) {
            share.shrink_to(bytes.len());
        }
        let is_in_the_way = bytes.len() >= PROGRESS && share.are_others_waiting();
        if stalled >= caller_timeout || (is_in_the_way && stalled >= CROWDED_TIMEOUT) {
            return Err(Failure::Stalled);
        }
        let start = Instant::now();
        let frame = timeout(ADVANCE, body.frame()).await;
        stalled += start.elapsed();
        let frame = match frame {
            Ok(Some(frame)) => frame.map_err(Failure::Unreadable)?,
            Ok(None) => return Ok(bytes),
            Err(_) => continue,
        };
        let Some(data) = frame.data_ref() else {
            continue;
        };
        let length = bytes.len() + data.len();
        if length > limit {
            return Err(Failure::TooLarge);
        }
        if length / PROGRESS > bytes.len() / PROGRESS {
            stalled = Duration::ZERO;
        }
        if advanced_at.is_none() && length > under_way {
            share.grow_to_need().await?;
            advanced_at = Some(Instant::now());
            bytes.reserve_exact(declared.unwrap_or(length) - bytes.len());
        }
        share.grow_to(length).await?;
        bytes.extend_from_slice(data);
    }
}
