//! A typed async chat client over the layer.
//!
//! A [`Client`] sends [`Message`]s with [`Options`] and gives a [`Reply`], whole or as a stream of
//! [`Event`]s. A [`Chat`] keeps the history and the conversation between turns.
//!
//! # Hazards
//!
//! - A retry is a new request, and may be billed. [`Reply::billed`] counts it.
//! - A reply that is not streamed must be complete by the first-output deadline.
//!
//! # Example
//!
//! ```no_run
//! use dsh_mimic::client::{Chat, Client, Event, Message, Options};
//! use dsh_mimic::{Provider, provider::Endpoint};
//! use futures_util::TryStreamExt;
//!
//! # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let client = Client::builder(Endpoint::of(Provider::DeepSeek)?.with_key_from_env()?).build()?;
//! let mut chat = Chat::new();
//!
//! let mut turn = chat.stream(&client, &Options::new("deepseek-v4-pro"), &[Message::user("Hi.")]);
//! while let Some(event) = turn.try_next().await? {
//!     if let Event::Text(text) = event {
//!         print!("{text}");
//!     }
//! }
//! drop(turn);
//! assert_eq!(chat.messages().len(), 2);
//! # Ok(()) }
//! ```
//!
//! # Tool calls
//!
//! Servers differ in how they stream a call, so the client evens them out:
//!
//! - The first non-empty id and name of a call win. A call with no id, or with the id of an earlier
//!   call in its reply, is given a new one.
//! - A fragment with no index joins the only open call. If several are open, the reply is an error.
//! - A reply that was cut offers no call. It is cut if its finish reason is `length`, if
//!   OpenRouter's `native_finish_reason` names the output limit, or if a call's arguments end inside
//!   their JSON object. With text it ends as [`FinishReason::Length`], and without text as
//!   [`ErrorKind::EmptyReply`].
//!
//! # Fields that are passed back
//!
//! OpenRouter's `reasoning_details` and DeepSeek's `server_tool_calls` stay on the reply's message,
//! so they are saved with a chat and sent in later requests. The streamed pieces of a reasoning
//! block are joined with its signature. Values are kept, but not the order of their keys.
//!
#![doc = include_str!("retries.md")]

// `builder` makes a `client`, which sends `message`s with `options` through the stack in `service`.
// An `exchange` is one request with its retries (`retry`). Each `attempt` runs under a `deadline`,
// and fills a `draft` that becomes a `stream` of events or a `reply`. `classify` turns a provider's
// failure into an `error`. `chat` keeps a `history` between turns, and `store` saves it to a file.

mod attempt;
mod builder;
mod chat;
mod classify;
#[expect(
    clippy::module_inception,
    reason = "the module is named for its main type"
)]
mod client;
mod deadline;
mod draft;
mod ending;
mod error;
mod exchange;
mod handling;
pub(crate) mod history;
mod message;
mod open_task;
mod options;
mod pass_back;
mod reply;
mod retry;
mod revision;
mod service;
mod store;
mod stream;

#[doc(no_inline)]
pub use crate::Effort;
pub use builder::ClientBuilder;
pub use chat::Chat;
pub use client::Client;
#[cfg(feature = "agent")]
pub(crate) use ending::Shortfall;
pub use error::{Error, ErrorKind};
pub(crate) use handling::{Delivery, Handling};
pub use message::{Message, Role};
pub use options::Options;
pub use reply::{FinishReason, Reply};
pub use retry::Retry;
pub use service::{HttpBody, HttpService};
pub use store::StaleChat;
pub use stream::{Event, ReplyStream};

pub use crate::wire::reply::{Prices, Usage};
