//! Where each provider is. An [`Endpoint`] holds its address and key.

// `endpoint` has that type, and `refusal` tells whether an error is about the key or the balance.
// Facts about each provider are in `route`.

mod endpoint;
mod refusal;

pub use endpoint::Endpoint;

pub use crate::{route::models::KnownModel, wire::reply::ApiError};
