//! Reads and rewrites replies, in any format and in frames of any size.
//!
//! Reading: `splitter` cuts frames into events, the format turns each event into the `part`s that
//! it holds, and `reader` judges whether they make a valid reply. `calls` assembles tool calls from
//! fragments, and `transcript` collects a whole reply. `usage`, `prices` and `identity` read its
//! metadata.
//!
//! The layer then runs a reply through these, in order:
//!
//! - `inspector` checks whether a bootstrap reply's calls only look.
//! - `restorer` turns tool aliases back into the caller's names.
//! - `translate` turns calls to Minimal's tools into calls to the caller's.
//! - `join` discards a try or passes it on, and `markup` finds leaked calls for it.
//!
//! The last two hold events back, and `keep_alive` keeps the connection busy meanwhile.

mod calls;
mod identity;
mod inspector;
mod join;
mod keep_alive;
mod markup;
mod part;
mod prices;
mod reader;
mod restorer;
mod splitter;
mod transcript;
mod translate;
mod usage;

#[cfg(feature = "trajectory")]
pub(crate) use calls::CallAssembler;
pub(crate) use identity::ReplyIdentity;
pub(crate) use inspector::{CallFinding, CallInspector};
pub use join::SecondTryCause;
pub(crate) use join::{
    DiscardRules, JoinedReply, ReplyFailure, StreamJoiner, TryEnd, TryFilter, named_event,
};
#[cfg(feature = "client")]
pub(crate) use markup::ends_in_call;
pub use part::ApiError;
pub(crate) use part::{CallFragment, Extent, Finish, Part, PassBackField};
pub use prices::Prices;
pub(crate) use reader::{Answer, Flaw, ReplyReader};
pub(crate) use restorer::NameRestorer;
pub(crate) use splitter::{BOM, Payload, Piece, Splitter};
#[cfg_attr(not(feature = "client"), allow(unused_imports))]
pub(crate) use transcript::Transcript;
pub(crate) use translate::Translator;
pub use usage::Usage;
