//! Ways to see what the bootstrap does: an [`ObserverLayer`] that reads each reply once, and a
//! [`Journal`] among its observers.
//!
//! # Hazards
//!
//! - A journal holds system prompts and the model's reasoning.
//!
//! # Example
//!
//! ```
//! use bytes::Bytes;
//! use dsh_mimic::trajectory::Journal;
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
//! assert!(std::fs::read_to_string(&path)?.contains("We need it."));
//! # Ok(()) }
//! ```
//!
#![doc = include_str!("observing.md")]

// `observer` is the layer, and `journal` is the observer that writes a file. `usage_record` is the
// stored form of token counts.

mod journal;
mod observer;
mod usage_record;

pub use journal::{Journal, JournalLine, Record, ReplyRecord, RequestRecord};
pub use observer::{
    Observed, Observer, ObserverBody, ObserverFuture, ObserverLayer, Reading, ReplyEnd,
};
pub use usage_record::UsageRecord;
