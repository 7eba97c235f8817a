//! The memory that the request bodies in flight share.
//!
//! Requests get it in the order in which they ask. Each asks once, for all that it may need, so
//! none waits while it holds a part.

use std::{
    sync::{Arc, Mutex, MutexGuard, PoisonError, Weak},
    time::Duration,
};

use bytes::Bytes;
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    time::timeout,
};

pub(super) struct MemoryBudget {
    /// One permit for each byte.
    free: Arc<Semaphore>,
    max_wait: Duration,
}

impl MemoryBudget {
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

/// The body, and the reservation for its rewritten copy. The rest of `permit` goes back.
pub(super) fn charge(
    body: Vec<u8>,
    mut permit: OwnedSemaphorePermit,
    share: &CallerShare,
) -> (Bytes, CopyReservation) {
    let for_body = permit.split(body.len()).map(Arc::new);
    if let Some(for_body) = &for_body {
        *lock(&share.0) = Arc::downgrade(for_body);
    }
    let copy = CopyReservation {
        for_first_try: Arc::new(Mutex::new(permit.split(body.len()))),
        free: permit.semaphore().clone(),
        original: body.as_ptr().addr(),
    };
    (ReservedBytes::wrap(body.into(), for_body), copy)
}

/// The budget for the copy that the layer makes of a body. It travels as an extension.
#[derive(Clone)]
pub(in crate::proxy) struct CopyReservation {
    for_first_try: Arc<Mutex<Option<OwnedSemaphorePermit>>>,
    free: Arc<Semaphore>,
    /// The address of the caller's own bytes, which are charged already.
    original: usize,
}

impl CopyReservation {
    /// Called below the layer. From then on, the copy counts against the budget until it is dropped.
    pub(in crate::proxy) fn move_to_body(
        mut request: http::Request<Bytes>,
    ) -> http::Request<Bytes> {
        let Some(reservation) = request.extensions_mut().remove::<Self>() else {
            return request;
        };
        let reserved = lock(&reservation.for_first_try).take();
        if request.body().as_ptr().addr() == reservation.original {
            return request;
        }
        // A second try takes what is free. If it waited, kept bodies could all wait for each other.
        let permit = reserved.or_else(|| {
            let free = reservation.free;
            let bytes = request.body().len().min(free.available_permits());
            free.try_acquire_many_owned(bytes.try_into().ok()?).ok()
        });
        request.map(|body| ReservedBytes::wrap(body, permit.map(Arc::new)))
    }
}

/// What the latest body of one connection still holds of the budget.
#[derive(Clone, Default)]
pub(in crate::proxy) struct CallerShare(Arc<Mutex<Weak<OwnedSemaphorePermit>>>);

impl CallerShare {
    pub(in crate::proxy) fn is_held(&self) -> bool {
        lock(&self.0).strong_count() > 0
    }

    /// Whether it is held while the budget is full.
    pub(in crate::proxy) fn is_in_the_way(&self) -> bool {
        let permit = lock(&self.0).upgrade();
        permit.is_some_and(|permit| permit.semaphore().available_permits() == 0)
    }
}

/// Its permit goes back when the last clone of the bytes is dropped.
struct ReservedBytes {
    bytes: Bytes,
    _permit: Option<Arc<OwnedSemaphorePermit>>,
}

impl ReservedBytes {
    fn wrap(bytes: Bytes, permit: Option<Arc<OwnedSemaphorePermit>>) -> Bytes {
        Bytes::from_owner(Self {
            bytes,
            _permit: permit,
        })
    }
}

impl AsRef<[u8]> for ReservedBytes {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
