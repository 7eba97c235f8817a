//! DeepSeek V4 Pro often reasons differently when a conversation's first request looks like the
//! Minimal preset of DeepSeek Harness: a one-line persona, `bash` and `str_replace_editor`.
//! [`MimicLayer`] sends that first request, detects the first valid reply, and then gives the
//! caller's own tools back.
//!
//! ```
//! # use tower::Layer;
//! # let http = ();
//! let service = dsh_mimic::MimicLayer::default().layer(http);
//! ```
//!
//! The crate is unofficial. It claims an exact request, and not better results.
//!
//! | Module | Feature | What it is |
//! |---|---|---|
//! | [`layer`] | always | The layer: the bootstrap, second tries and repairs |
//! | [`provider`] | always | Addresses and keys |
//! | `adapters` | `reqwest`, `reqwest-middleware`, `async-openai` | The layer under those clients |
//! | `client` | `client` (default) | A typed chat client |
//! | `tools` | `editor`, `shell` (default), `schemars` | A toolbox, the two Minimal tools, and typed tools |
//! | `agent` | `agent` (default) | The loop that joins client, chat and toolbox |
//! | `trajectory` | `trajectory` | Observers of each reply, and a journal |
//! | `Egress` | `egress` | Which proxy the environment names, and a reqwest client that uses it |
//! | `ProcessTree` | `process-tree` | A process whose descendants end with it |
//!
//! With no features the crate needs no runtime, HTTP client or TLS.

#![cfg_attr(docsrs, feature(doc_cfg))]

#[cfg(feature = "reqwest")]
pub mod adapters;
#[cfg(feature = "agent")]
pub mod agent;
#[cfg(feature = "client")]
pub mod client;
mod conversation;
#[cfg(feature = "egress")]
mod egress;
mod host;
pub mod layer;
mod minimal;
mod names;
mod policy;
#[cfg(feature = "process-tree")]
mod process_tree;
pub mod provider;
mod route;
mod setting_error;
#[cfg(feature = "_toolbox")]
pub mod tools;
#[cfg(feature = "trajectory")]
pub mod trajectory;
#[cfg(any(feature = "reqwest", feature = "client"))]
mod transport;
mod wire;

pub use conversation::{Conversation, Stage};
#[cfg(feature = "egress")]
pub use egress::Egress;
pub use host::Host;
#[doc(no_inline)]
pub use layer::MimicLayer;
pub use policy::{
    Action, Decision, FirstPrompt, LaterPrompt, Policy, Preset, PromoteOn, Reason, Subagents,
    Surface, Withheld,
};
#[cfg(feature = "process-tree")]
pub use process_tree::ProcessTree;
pub use route::Provider;
pub use setting_error::SettingError;
pub use wire::reply::{Prices, Usage};
pub use wire::{Effort, ToolCall, ToolDefinition, reply::SecondTryCause};
