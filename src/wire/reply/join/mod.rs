//! Makes one reply for the caller out of several tries, of which all but the last are discarded.
//!
//! A [`TryFilter`] (in `filter`) reads one try, and holds back whatever the caller must not see if
//! that try is discarded. `content` has the rules for discarding, and `cause` names the reasons.
//! What the filter lets through goes to the [`JoinedReply`], which lives across all tries. That
//! uses the format's [`StreamJoiner`] (in `joiner`) to make their events read as one stream.

mod cause;
mod content;
mod filter;
mod joined_reply;
mod joiner;

pub use cause::SecondTryCause;
pub(crate) use content::DiscardRules;
pub(crate) use filter::{TryEnd, TryFilter};
pub(crate) use joined_reply::JoinedReply;
pub(crate) use joiner::{ReplyFailure, StreamJoiner, named_event};
