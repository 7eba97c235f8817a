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
//! ```
//! use dsh_mimic::{Conversation, MimicLayer, Policy, Stage, adapters::Adapter};
//! use dsh_mimic_mock::{MockProvider, MockReply};
//!
//! # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let mock = MockProvider::start([MockReply::text("Done.")]).await?;
//! let http = reqwest::Client::new();
//! let adapter = Adapter::new(MimicLayer::new(Policy::default().with_any_catalog(true)), http.clone());
//!
//! let conversation = Conversation::new();
//! let body = r#"{"model":"deepseek-v4-pro","messages":[{"role":"user","content":"Fix it."}]}"#;
//! let request = http.post(format!("{}/chat/completions", mock.url())).body(body).build()?;
//! adapter.execute(request, &conversation).await?.text().await?;
//! assert_eq!(conversation.stage(), Stage::Execute);
//! # Ok(()) }
//! ```

mod adapter;
#[cfg(feature = "async-openai")]
mod openai;
pub(crate) mod transport;

pub use adapter::Adapter;
