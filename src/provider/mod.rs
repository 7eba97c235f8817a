//! Where each provider is, and a layer that fits requests to its quirks.
//!
//! [`ProviderLayer`] changes only bodies that DeepSeek's server will read, and leaves one that
//! already fits as it is. [`Endpoint`] holds a provider's address and key.
//!
//! # Hazards
//!
//! - Behind a gateway or a mock the host says nothing, so put the [`Provider`](crate::Provider) in
//!   the request's extensions.
//! - Reasoning that the caller dropped is filled with a blank. The request is accepted, but the model
//!   has lost that reasoning.
//! - This layer can't change a reply, so it renames no tool. [`MimicLayer`](crate::MimicLayer) renames
//!   those whose names DeepSeek refuses, under every preset.
//!
//! # Example
//!
//! ```
//! use bytes::Bytes;
//! use dsh_mimic::provider::ProviderLayer;
//! use tower::{Layer, ServiceExt, service_fn};
//!
//! # #[tokio::main] async fn main() -> Result<(), http::Error> {
//! let echo = service_fn(|request: http::Request<Bytes>| async { Ok(request.into_body()) });
//! let body = r#"{"model":"m","messages":[{"role":"developer","content":"Be brief."}]}"#;
//! let request = http::Request::post("https://api.deepseek.com/chat/completions").body(body.into())?;
//!
//! let sent: Result<Bytes, http::Error> = ProviderLayer::new().layer(echo).oneshot(request).await;
//! assert_eq!(sent?, body.replace("developer", "system"));
//! # Ok(()) }
//! ```

mod endpoint;
mod layer;
mod service;
mod session;

pub use endpoint::Endpoint;
pub use layer::{ProviderLayer, stack, stack_with_second_tries};
pub use service::Fit;
