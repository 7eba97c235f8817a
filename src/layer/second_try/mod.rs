//! Sends a request again after a discarded reply, and joins the tries into one reply.
//!
//! `tries` is the state machine that sends and reads each try. `delivery` runs one try's reply
//! through the filter of `wire::reply::join`, which decides whether to discard it. `record` and
//! `budget` let the typed client count, time and limit the tries.

mod budget;
mod delivery;
mod record;
mod tries;

#[cfg(feature = "client")]
pub(crate) use budget::Budget;
#[cfg(feature = "client")]
pub(crate) use record::TryRecord;
pub(super) use tries::{Resend, Tries};
