//! The agent loop: ask the model, run its calls, and go on until it has no more.
//!
//! An [`Agent`] joins a client, its options and a toolbox. [`Agent::run`] gives a [`Task`] on one
//! chat. Await it for its [`Outcome`], or read it as a stream of [`Event`]s.
//!
//! # Hazards
//!
//! - A model can ignore its system prompt. Enforce rules with
//!   [`Toolbox::with_review`](crate::tools::Toolbox::with_review).
//! - The loop never runs a call twice, but the model may ask again for one that was interrupted.
//!
//! # Example
//!
//! ```no_run
//! use dsh_mimic::agent::Agent;
//! use dsh_mimic::client::{Chat, Client, Options};
//! use dsh_mimic::{Provider, provider::Endpoint, tools::Toolbox};
//!
//! # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let client = Client::builder(Endpoint::of(Provider::DeepSeek)?.with_key_from_env()?).build()?;
//! let agent = Agent::new(client, Options::new("deepseek-v4-pro"), Toolbox::new());
//!
//! let mut chat = Chat::open("chat.json").await?;
//! let outcome = agent.run(&mut chat, "Hi.").with_save(|chat| chat.save("chat.json")).await?;
//! assert!(!outcome.text().is_empty());
//! # Ok(()) }
//! ```
//!
#![doc = include_str!("tasks.md")]

// `agent` builds a `task`, and `run` is the loop that drives it. `event`, `json`, `outcome`,
// `error` and `spans` report on a task, and `control` steers it from outside. `context`, `scope`
// and `per_chat` give tools their view of it. `held_chat`, `prompt` and `shorten` look after its
// chat, and `decisions` keeps an approval from being decided twice.

#[expect(
    clippy::module_inception,
    reason = "the module is named for its main type"
)]
mod agent;
mod context;
mod control;
mod decisions;
mod error;
mod event;
mod held_chat;
mod json;
mod outcome;
mod per_chat;
mod prompt;
mod run;
mod scope;
mod shorten;
mod spans;
mod task;

pub use agent::Agent;
pub use context::CallContext;
pub use control::Control;
pub use error::Error;
pub use event::{Event, Events};
pub use outcome::{End, Outcome};
pub use per_chat::per_chat;
pub use shorten::drop_old_turns;
pub use task::Task;
