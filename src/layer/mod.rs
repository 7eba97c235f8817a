//! The bootstrap layer and the types that it produces.
//!
//! [`MimicLayer`] rewrites a conversation's first request to the Minimal shape, watches the reply,
//! and promotes the conversation when the reply is valid. It executes nothing and needs no runtime.
//!
//! # Hazards
//!
//! - The default preset withholds the caller's system prompt for the whole conversation.
//! - A request with no [`Conversation`](crate::Conversation) in its extensions is not touched.
//! - Promotion happens as the response body is read. A body that is dropped unread promotes nothing.
//! - Put retries and [second tries](crate::second_try) outside this layer, and
//!   [`ProviderLayer`](crate::provider::ProviderLayer) inside it.
//!
//! # Example
//!
//! ```
//! use bytes::Bytes;
//! use dsh_mimic::{Conversation, MimicLayer, Policy, Stage};
//! use http_body_util::{BodyExt, Full};
//! use tower::{Layer, ServiceExt, service_fn};
//!
//! # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let provider = service_fn(|request: http::Request<Bytes>| async move {
//!     assert!(str::from_utf8(request.body()).unwrap().contains("str_replace_editor"));
//!     let reply = r#"{"choices":[{"message":{"content":"Done."},"finish_reason":"stop"}]}"#;
//!     http::Response::builder().body(Full::new(Bytes::from(reply)))
//! });
//! let service = MimicLayer::new(Policy::default().with_any_catalog(true)).layer(provider);
//!
//! let conversation = Conversation::new();
//! let body = r#"{"model":"deepseek-v4-pro","messages":[{"role":"user","content":"Fix it."}]}"#;
//! let request = http::Request::post("https://api.deepseek.com/chat/completions")
//!     .extension(conversation.clone())
//!     .body(Bytes::from(body))?;
//!
//! let response = service.oneshot(request).await?;
//! assert_eq!(conversation.stage(), Stage::Bootstrap);
//! response.into_body().collect().await?;
//! assert_eq!(conversation.stage(), Stage::Execute);
//! # Ok(()) }
//! ```

mod body;
mod future;
#[expect(clippy::module_inception, reason = "tower's layout for a middleware")]
mod layer;
mod service;
mod terms;
mod watch;

pub use body::ResponseBody;
pub use future::ResponseFuture;
pub use layer::MimicLayer;
pub use service::Mimic;
pub(crate) use terms::{Promotion, Terms};
