//! Where each provider is. An [`Endpoint`] holds its address and key.

mod endpoint;

pub use endpoint::Endpoint;
