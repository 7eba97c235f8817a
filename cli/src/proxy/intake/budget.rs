//! The memory that the request bodies in flight share.
//!
//! Requests get it in the order in which they ask. Each asks once, for all that it may need, so
//! none waits while it holds a part.

use std::{sync::Arc, time::Duration};

use bytes::Bytes;
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    time::timeout,
};

pub(super) struct Budget {
    /// One permit for each byte.
    free: Arc<Semaphore>,
    max_wait: Duration,
}

impl Budget {
    pub(super) fn new(bytes: usize, max_wait: Duration) -> Self {
        Self {
            free: Arc::new(Semaphore::new(bytes.min(Semaphore::MAX_PERMITS))),
            max_wait,
        }
    }

    /// None if the bytes did not come free in time.
    pub(super) async fn reserve(&self, bytes: usize) -> Option<OwnedSemaphorePermit> {
        let permit = self.free.clone().acquire_many_owned(bytes.try_into().ok()?);
        timeout(self.max_wait, permit).await.ok()?.ok()
    }

    /// It is full while any request waits, since the first in line takes whatever is free.
    pub(super) fn is_full(&self) -> bool {
        self.free.available_permits() == 0
    }
}

/// Gives back what a permit holds beyond `bytes`.
pub(super) fn shrink_to(permit: &mut OwnedSemaphorePermit, bytes: usize) {
    drop(permit.split(permit.num_permits().saturating_sub(bytes)));
}

/// A body's part of the budget. It travels as an extension, and goes back when the last clone of
/// the request and of its body is dropped.
#[derive(Clone)]
pub(in crate::proxy) struct BodyReservation {
    _permit: Arc<OwnedSemaphorePermit>,
}

impl BodyReservation {
    pub(super) fn new(permit: OwnedSemaphorePermit) -> Self {
        Self {
            _permit: Arc::new(permit),
        }
    }

    /// For below the layers, whose rewritten copy may outlive the caller's.
    pub(in crate::proxy) fn move_to_body(
        mut request: http::Request<Bytes>,
    ) -> http::Request<Bytes> {
        match request.extensions_mut().remove::<Self>() {
            Some(reservation) => request.map(|body| reservation.attach_to(body)),
            None => request,
        }
    }

    pub(super) fn attach_to(self, bytes: Bytes) -> Bytes {
        Bytes::from_owner(ReservedBytes {
            bytes,
            _reservation: self,
        })
    }
}

struct ReservedBytes {
    bytes: Bytes,
    _reservation: BodyReservation,
}

impl AsRef<[u8]> for ReservedBytes {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}
