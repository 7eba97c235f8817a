//! The layer that asks again, and the types that it produces.
//!
//! DeepSeek sometimes ends a reply with reasoning alone, or writes a call as raw markup in its text.
//! And a bootstrap request that gets an answer, and no call, was answered without the caller's rules.
//! [`SecondTryLayer`] discards such a reply, sends the request again, and joins the tries into one
//! well-formed reply. It needs no runtime, and never turns text into a call.
//!
//! It stands outside a [`MimicLayer`](crate::MimicLayer), whose policy says what to discard: see
//! [`with_retry_dead`](crate::Policy::with_retry_dead) and
//! [`with_redo_first_answer`](crate::Policy::with_redo_first_answer).
//! [`stack_with_second_tries`](crate::provider::stack_with_second_tries) puts the layers in order.
//!
//! # Hazards
//!
//! - Every try is billed, and one request makes up to four. The caller's reply has only the last
//!   try's usage. A layer inside the bootstrap layer sees each try, with its
//!   [cause](crate::Decision::second_try).
//! - A second try is sent as the response body is read. Dropping the body cancels it.
//! - Once the response's head is out, a failure is an error in the body, in the format's own shape.
//! - The request stays in memory until the reply has a call or a verdict.
//!
//! # Example
//!
//! ```
//! use bytes::Bytes;
//! use dsh_mimic::{MimicLayer, Policy, Preset, provider::stack_with_second_tries};
//! use http_body_util::{BodyExt, Full};
//! use tower::{ServiceExt, service_fn};
//!
//! # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let provider = service_fn(|request: http::Request<Bytes>| async move {
//!     let has_rules = str::from_utf8(request.body()).unwrap().contains("Answer in French.");
//!     let text = if has_rules { "Bonjour." } else { "Hello." };
//!     let reply = format!(r#"{{"choices":[{{"message":{{"content":"{text}"}}}}]}}"#);
//!     http::Response::builder().body(Full::new(Bytes::from(reply)))
//! });
//! let mimic = MimicLayer::new(Policy::new(Preset::Everyday).with_any_catalog(true)).stateless();
//!
//! let body = r#"{"model":"deepseek-v4-pro","messages":[
//!     {"role":"system","content":"Answer in French."},{"role":"user","content":"Hi."}]}"#;
//! let request = http::Request::post("https://api.deepseek.com/chat/completions").body(body.into())?;
//! let response = stack_with_second_tries(&mimic, provider).oneshot(request).await?;
//!
//! let reply = response.into_body().collect().await?.to_bytes();
//! assert!(str::from_utf8(&reply)?.contains("Bonjour."));
//! # Ok(()) }
//! ```

mod body;
mod budget;
mod delivery;
mod future;
mod layer;
mod record;
mod service;
mod tries;

pub use body::SecondTryBody;
pub(crate) use budget::Budget;
pub use future::SecondTryFuture;
pub use layer::SecondTryLayer;
pub(crate) use record::TryRecord;
pub use service::SecondTry;

pub use crate::wire::reply::SecondTryCause;
