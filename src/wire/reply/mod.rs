//! A reply, from frames of any size to a verdict.

mod calls;
mod deframe;
mod origin;
mod part;
mod prices;
mod reader;
#[cfg(feature = "trajectory")]
mod skim;
pub(crate) mod split;
mod transcript;
mod translate;
mod usage;

pub(crate) use deframe::{BOM, Payload};
pub(crate) use origin::Origin;
pub(crate) use part::{ApiError, CallFragment, Extent, Finish, Part, PassBackField};
pub use prices::Prices;
pub(crate) use reader::{Answer, Flaw, ReplyReader};
#[cfg(feature = "trajectory")]
pub(crate) use skim::Skimmer;
pub(crate) use transcript::Transcript;
pub(crate) use translate::Translator;
pub use usage::Usage;

/// The most that is read of one stream event, or of one reply that is not streamed. The translator
/// has limits of its own.
pub(crate) const MAX_PAYLOAD: usize = 16 << 20;
