//! Ways to see what the bootstrap does: an [`ObserverLayer`] that reads each reply once, a [`Journal`]
//! among its observers, the journal's [`Stats`], and an A/B [`Probe`].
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
//! let journal = Journal::open(&path)?;
//! let service = ServiceBuilder::new()
//!     .layer(MimicLayer::default())
//!     .layer(&journal)
//!     .service_fn(|_| async {
//!         let reply = r#"{"choices":[{"message":{"reasoning_content":"We need it.","content":"Hi."}}]}"#;
//!         http::Response::builder().body(Full::new(Bytes::from(reply)))
//!     });
//! let request = http::Request::post("https://api.deepseek.com/chat/completions").body(Bytes::new())?;
//! service.oneshot(request).await?.collect().await?;
//!
//! assert!(journal.flush(std::time::Duration::from_secs(60)));
//! let stats = serde_json::to_value(Stats::read(std::fs::File::open(&path)?)?)?;
//! assert_eq!(stats["phrases"]["exact"]["We need"], 1);
//! # Ok(()) }
//! ```

mod journal;
mod observer;
mod probe;
mod stats;
pub(crate) mod usage_record;

pub use journal::{Journal, JournalLine, Record, ReplyRecord, RequestRecord};
pub use observer::{
    Observed, Observer, ObserverBody, ObserverFuture, ObserverLayer, Reading, ReplyEnd,
};
pub use probe::{Probe, ProbeError, ProbeReport};
pub use stats::{Stats, StatsError};
