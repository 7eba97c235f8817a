//! A body's bytes off the wire, at a pace that keeps nobody else out.

use std::time::Duration;

use axum::body::Body;
use http_body::Body as _;
use http_body_util::BodyExt;
use tokio::time::{Instant, timeout};

use super::{Failure, budget::Share};

/// Less than this in one timeout is a trickle, and counts as nothing.
const PROGRESS: usize = 16 << 10;

/// An advance lasts while each next part of the body comes within this time.
const ADVANCE: Duration = Duration::from_secs(1);

const PARTS: usize = 32;

/// The timeout for a caller that holds room while others wait for it.
const CROWDED_TIMEOUT: Duration = Duration::from_secs(5);

/// A body holds as much of the budget as has arrived, so a length that is only declared costs
/// nothing. But a burst would then fill the budget with the beginnings of bodies, and finish them
/// one at a time. So a body that is under way is advanced all that it needs, while it keeps pace.
pub(super) async fn receive(
    body: &mut Body,
    share: &mut Share,
    limit: usize,
    caller_timeout: Duration,
) -> Result<Vec<u8>, Failure> {
    let declared = body.size_hint().exact().map(|length| length as usize);
    let part = (declared.unwrap_or(limit) / PARTS).max(1);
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
        let is_next_part = length / part > bytes.len() / part;
        let is_due = advanced_at.is_none_or(|at| at.elapsed() < ADVANCE);
        // One that must wait is advanced too, or newcomers would take each bit that comes free.
        if (is_next_part && is_due) || !share.try_grow_to(length) {
            share.grow_to_need().await?;
            advanced_at = Some(Instant::now());
            if let Some(declared) = declared {
                bytes.reserve_exact(declared - bytes.len());
            }
        }
        bytes.extend_from_slice(data);
    }
}
