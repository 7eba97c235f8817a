//! The layers under reqwest and async-openai.
//!
//! An [`Adapter`] holds both layers over a `reqwest::Client`. Send reqwest's requests through it,
//! or attach it to an async-openai client.
//!
//! # Hazards
//!
//! - Redirects, proxies and timeouts are those of the `reqwest::Client` that you hand over.
//! - A request whose body is a stream, such as an upload, goes around the layers.
//! - async-openai's `with_http_client` and `with_http_service` remove the adapter without a word,
//!   so attach it last.
//!
//! # Example
//!
//! ```no_run
//! use dsh_mimic::{Conversation, MimicLayer, Policy, Stage, adapters::Adapter};
//!
//! # async fn run(key: &str, body: String) -> reqwest::Result<()> {
//! let http = reqwest::Client::new();
//! let adapter = Adapter::new(MimicLayer::new(Policy::default()), http.clone());
//! let conversation = Conversation::new();
//!
//! let request = http.post("https://api.deepseek.com/chat/completions").bearer_auth(key);
//! let request = request.header("content-type", "application/json").body(body).build()?;
//! adapter.execute(request, &conversation).await?.text().await?;
//! assert_eq!(conversation.stage(), Stage::Execute);
//! # Ok(()) }
//! ```

mod adapter;
#[cfg(feature = "async-openai")]
mod openai;

pub use adapter::Adapter;
