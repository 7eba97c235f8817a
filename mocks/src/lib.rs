//! A scripted, strict DeepSeek provider on loopback, for testing agents.
//!
//! [`MockProvider`] is a real HTTP/1.1 server. It answers chat completions, Responses
//! and Anthropic Messages with the [`MockReply`] values you give it, and keeps
//! each request as a [`RecordedRequest`]. It refuses what DeepSeek refuses, so a
//! history that would get a 400 in production gets one in your test.
//! End a test with [`MockProvider::verify`]. [`MockBuilder`] adds a prefix cache,
//! a context limit and fixed ids.
//!
//! One script serves `POST` to any path that ends, less its query, in `/chat/completions`,
//! `/responses`, `/v1/messages` or `/anthropic/messages`.
//!
//! The server runs on the Tokio runtime that starts it. A test that blocks that
//! runtime's only thread blocks the server too.
//!
//! ```
//! use dsh_mimic_mock::{MockProvider, MockReply};
//! use tokio::io::{AsyncReadExt, AsyncWriteExt};
//!
//! # #[tokio::main]
//! # async fn main() -> std::io::Result<()> {
//! let mock = MockProvider::start([MockReply::text("Hello there")]).await?;
//!
//! // Any HTTP client will do: give it `mock.url()` as its base URL.
//! let body = r#"{"model":"deepseek-v4-pro","messages":[{"role":"user","content":"Hi"}]}"#;
//! let request = format!(
//!     "POST /chat/completions HTTP/1.1\r\nhost: mock\r\nconnection: close\r\n\
//!      content-length: {}\r\n\r\n{body}",
//!     body.len(),
//! );
//! let address = mock.url().trim_start_matches("http://");
//! let mut socket = tokio::net::TcpStream::connect(address).await?;
//! socket.write_all(request.as_bytes()).await?;
//! let mut response = String::new();
//! socket.read_to_string(&mut response).await?;
//!
//! assert!(response.contains(r#""content":"Hello there""#));
//! assert_eq!(mock.requests()[0].json()["model"], "deepseek-v4-pro");
//! mock.verify();
//! # Ok(())
//! # }
//! ```
//!
#![doc = include_str!("streams.md")]
#![doc = include_str!("scripting.md")]

// Each group imports from those above it, and never from those below.

// Plain values, and the delivery of bytes.
mod fragments;
mod ids;
mod model;
mod playback;
mod turn;

// Errors in a provider's words.
mod dialect;
mod refusal;

// What all formats share in reading a request.
mod format;
mod image;
mod json;
mod schema;
mod settings;
mod tools;

// A request as the model reads it, and as a test sees it.
mod cache;
mod prompt;
mod recorded;

// What a request must satisfy, and the answer fitted to it.
mod completion;
mod history;
mod rules;

// The wire formats.
mod chat;
mod messages;
mod responses;

// The test's script.
mod cue;
pub mod matchers;
mod reply;
mod script;

// The running mock.
mod builder;
mod provider;
mod server;

pub use builder::MockBuilder;
pub use dialect::Dialect;
pub use playback::Fault;
pub use provider::MockProvider;
pub use recorded::RecordedRequest;
pub use reply::MockReply;
pub use rules::ReasoningRule;
