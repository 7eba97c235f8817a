//! Ways to see what the bootstrap does: a [`Journal`], its [`Stats`], a [`Meter`] of tokens, and an
//! A/B [`Probe`].
//!
//! # Hazards
//!
//! - A journal holds system prompts and the model's reasoning.
//! - A probe spends tokens, and measures reasoning style, not quality.
//!
//! # Example
//!
//! ```
//! use bytes::Bytes;
//! use dsh_mimic::trajectory::{Journal, Stats};
//! use dsh_mimic::MimicLayer;
//! use http_body_util::{BodyExt, Full};
//! use tower::{ServiceBuilder, ServiceExt};
//!
//! # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("journal.jsonl");
//! let service = ServiceBuilder::new()
//!     .layer(MimicLayer::default())
//!     .layer(Journal::open(&path)?)
//!     .service_fn(|_| async {
//!         let reply = r#"{"choices":[{"message":{"reasoning_content":"We need it.","content":"Hi."}}]}"#;
//!         http::Response::builder().body(Full::new(Bytes::from(reply)))
//!     });
//! let request = http::Request::post("https://api.deepseek.com/chat/completions").body(Bytes::new())?;
//! service.oneshot(request).await?.collect().await?;
//!
//! let stats = serde_json::to_value(Stats::read(std::fs::File::open(&path)?)?)?;
//! assert_eq!(stats["phrases"]["exact"]["We need"], 1);
//! # Ok(()) }
//! ```

mod journal;
mod meter;
mod probe;
mod stats;
pub(crate) mod usage_record;

pub use journal::{Journal, JournalBody, JournalFuture, Journaled};
pub use meter::{Meter, MeterBody, MeterFuture, Metered, Reading, ReplyEnd};
pub use probe::{Probe, ProbeError, ProbeReport};
pub use stats::{Stats, StatsError};
