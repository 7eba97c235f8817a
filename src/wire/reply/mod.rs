//! A reply, from frames of any size to a verdict.

mod calls;
mod identity;
mod inspector;
mod join;
mod markup;
mod part;
mod prices;
mod reader;
mod restorer;
mod silence;
mod splitter;
mod transcript;
mod translate;
mod usage;

#[cfg(feature = "trajectory")]
pub(crate) use calls::Calls;
pub(crate) use identity::ReplyIdentity;
pub(crate) use inspector::{CallFinding, CallInspector};
pub use join::SecondTryCause;
pub(crate) use join::{Failure, Outlet, Screen, Screening, Seam, TryEnd, named_event};
#[cfg(feature = "client")]
pub(crate) use markup::ends_in_call;
pub use part::ApiError;
pub(crate) use part::{CallFragment, Extent, Finish, Part, PassBackField};
pub use prices::Prices;
pub(crate) use reader::{Answer, Flaw, ReplyReader};
pub(crate) use restorer::Restorer;
pub(crate) use splitter::{BOM, Payload, Piece, Splitter};
#[cfg_attr(not(feature = "client"), allow(unused_imports))]
pub(crate) use transcript::Transcript;
pub(crate) use translate::Translator;
pub use usage::Usage;
