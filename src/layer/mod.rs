//! The layer, and the types that it produces.
//!
//! [`MimicLayer`] does three things to requests for DeepSeek's models. It executes nothing, never
//! turns text into a call, and needs no runtime.
//!
//! - It sends a conversation's first request in Minimal's shape, and gives the caller's tools and
//!   prompt back once a valid reply has come.
//! - It discards a dead reply, or a first reply that does more than look without the caller's rules, and
//!   sends the request again. The caller gets one well-formed reply.
//! - It repairs what the provider would refuse or misread.
//!
//! A request is followed by its history, unless it has a [`Conversation`](crate::Conversation) in
//! its extensions. One with [`Conversation::native`](crate::Conversation::native) is never
//! bootstrapped.
//!
//! # Hazards
//!
//! - Every try is billed, and one request makes up to four. The caller's reply has only the last
//!   try's usage. A layer inside this one sees each try, with its
//!   [cause](crate::Decision::second_try). Put your own retries outside.
//! - Reading the response's body is what promotes a conversation and sends a second try. Dropping
//!   the body cancels both.
//! - Once the response's head is out, a failure is an error in the body, in the format's own shape.
//! - Behind a gateway the host names no provider, so put the [`Provider`](crate::Provider) in the
//!   request's extensions.
//!
//! # Example
//!
//! ```
//! use bytes::Bytes;
//! use dsh_mimic::MimicLayer;
//! use http_body_util::{BodyExt, Full};
//! use tower::{Layer, ServiceExt, service_fn};
//!
//! # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let provider = service_fn(|request: http::Request<Bytes>| async move {
//!     let has_rules = str::from_utf8(request.body()).unwrap().contains("Answer in French.");
//!     let text = if has_rules { "Bonjour." } else { "Hello." };
//!     let reply = format!(r#"{{"choices":[{{"message":{{"content":"{text}"}}}}]}}"#);
//!     http::Response::builder().body(Full::new(Bytes::from(reply)))
//! });
//! let service = MimicLayer::default().layer(provider);
//!
//! let body = r#"{"model": "deepseek-v4-pro",
//!     "messages": [{"role": "system", "content": "Answer in French."}, {"role": "user", "content": "Hi."}],
//!     "tools": [{"type": "function", "function": {"name": "bash",
//!                "parameters": {"properties": {"command": {"type": "string"}}}}}]}"#;
//! let request = http::Request::post("https://api.deepseek.com/chat/completions").body(body.into())?;
//!
//! let reply = service.oneshot(request).await?.into_body().collect().await?.to_bytes();
//! assert!(str::from_utf8(&reply)?.contains("Bonjour."));
//! # Ok(()) }
//! ```
//!
#![doc = include_str!("replies.md")]

// The files, in the order that a request meets them:
//
// - `layer` and `service` are the tower types. `Mimic::call` sends the first try.
// - `prepare` turns the caller's request into one try. `outgoing` and `session` set its headers.
// - `watch` reads that try's reply: it inspects calls, restores tool names and translates calls. It
//   runs inside `tap`, a body wrapper that shows each frame to a reader.
// - `future` hands a reply that may be discarded to `second_try`, which filters it, sends any
//   further tries, and promotes the conversation. Any other reply is promoted by `watch`.
// - `body` is what the caller reads: one watched reply, or the joined tries.
mod body;
mod future;
#[expect(clippy::module_inception, reason = "tower's layout for a middleware")]
mod layer;
pub(crate) mod outgoing;
mod prepare;
pub(crate) mod second_try;
mod service;
mod session;
pub(crate) mod tap;
mod watch;

pub use body::ResponseBody;
pub use future::ResponseFuture;
pub use layer::MimicLayer;
pub use service::Mimic;
