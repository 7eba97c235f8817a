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
//! | `trajectory` | `trajectory` | A journal, its statistics, and an A/B probe |
//!
//! With no features the crate needs no runtime, HTTP client or TLS.

#![cfg_attr(docsrs, feature(doc_cfg))]
// No part knows the features of those that use it, so some of it is unused while one is off.
#![cfg_attr(
    not(all(
        feature = "agent",
        feature = "editor",
        feature = "async-openai",
        feature = "cli"
    )),
    allow(dead_code, unreachable_pub, unused_imports)
)]

#[cfg(feature = "reqwest")]
pub mod adapters;
#[cfg(feature = "agent")]
pub mod agent;
#[cfg(feature = "client")]
pub mod client;
mod conversation;
#[cfg(feature = "_tls")]
mod egress;
mod host;
pub mod layer;
mod minimal;
mod names;
mod policy;
#[cfg(any(feature = "_tools", feature = "cli"))]
mod process_tree;
pub mod provider;
mod route;
#[cfg(feature = "_toolbox")]
pub mod tools;
#[cfg(feature = "trajectory")]
pub mod trajectory;
#[cfg(any(feature = "reqwest", feature = "client"))]
mod transport;
mod variables;
mod wire;

pub use conversation::{Conversation, Stage};
#[cfg(feature = "_tls")]
pub use egress::Egress;
pub use host::Host;
#[doc(no_inline)]
pub use layer::MimicLayer;
pub use policy::{
    Action, Decision, FirstPrompt, LaterPrompt, Policy, Preset, PromoteOn, Reason, Subagents,
    Surface, Withheld,
};
pub use route::Provider;
pub use variables::{SettingError, Variables};
pub use wire::{Effort, ToolCall, ToolDefinition, reply::SecondTryCause};

/// What the `dsh-mimic` command shares with the library. **It is not part of the API**, and may
/// change in any release.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod __cli {
    pub use crate::{
        process_tree::ProcessTree,
        route::models::KnownModel,
        trajectory::usage_record::UsageRecord,
        wire::reply::{Prices, Usage},
    };
}
