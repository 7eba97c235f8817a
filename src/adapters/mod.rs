//! The layer under reqwest, reqwest-middleware and async-openai.
//!
//! An [`Adapter`] holds the layer over a `reqwest::Client`. Send reqwest's requests through it,
//! or attach it to an async-openai client. `MimicMiddleware` holds it as one link in a
//! reqwest-middleware chain. rig has a crate of its own, `dsh-mimic-rig`.
//!
//! # Hazards
//!
//! - Redirects, proxies and timeouts are those of the `reqwest::Client` that you hand over.
//! - A request whose body is a stream, such as an upload, goes around the layer.
//! - async-openai has one slot for its HTTP client, which `attach`, `with_http_client` and
//!   `with_http_service` all fill. So give your own `reqwest::Client` to [`Adapter::new`].
//!
//! # Example
//!
//! ```no_run
//! use dsh_mimic::{Conversation, MimicLayer, Stage, adapters::Adapter};
//!
//! # async fn run(key: &str, body: String) -> reqwest::Result<()> {
//! let http = reqwest::Client::new();
//! let adapter = Adapter::new(MimicLayer::default(), http.clone());
//! let conversation = Conversation::new();
//!
//! let request = http.post("https://api.deepseek.com/chat/completions").bearer_auth(key);
//! let request = request.header("content-type", "application/json").body(body).build()?;
//! adapter.execute(request, &conversation).await?.text().await?;
//! assert_eq!(conversation.stage(), Stage::Execute);
//! # Ok(()) }
//! ```
//!
#![cfg_attr(feature = "reqwest-middleware", doc = include_str!("middleware.md"))]
#![cfg_attr(feature = "async-openai", doc = include_str!("async_openai.md"))]

// `adapter` and `middleware` are the two entry points, and `buffered` converts reqwest's requests
// for them. `openai` adds what async-openai needs.

mod adapter;
mod buffered;
#[cfg(feature = "reqwest-middleware")]
mod middleware;
#[cfg(feature = "async-openai")]
mod openai;

pub use adapter::Adapter;
#[cfg(feature = "reqwest-middleware")]
pub use middleware::MimicMiddleware;
#[cfg(feature = "async-openai")]
pub use openai::ReasoningMemory;
