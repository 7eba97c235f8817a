//! Where each provider is. An [`Endpoint`] holds its address and key.

mod endpoint;
mod refusal;

pub use endpoint::Endpoint;

pub use crate::{route::models::KnownModel, wire::reply::ApiError};
