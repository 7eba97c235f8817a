//! One reading of each reply, shared by everything that only watches.
//!
//! `layer` and `service` are the tower types. `reporter` parses a reply's frames into a `reading`,
//! which each observer then gets.

mod layer;
mod reading;
mod reporter;
mod service;

use std::sync::Arc;

use bytes::Bytes;
pub use layer::ObserverLayer;
pub use reading::{Reading, ReplyEnd};
pub use service::{Observed, ObserverBody, ObserverFuture};

/// Watches requests and replies for an [`ObserverLayer`], and changes neither.
///
/// Its methods run where the service is called and where the body is polled or dropped, so they
/// must not block.
pub trait Observer: Send + Sync + 'static {
    /// What it keeps from a request until the reply has ended.
    type State: Send + Sync + 'static;

    /// Sees every request, just before it is sent.
    fn on_request(&self, request: &http::Request<Bytes>) -> Self::State;

    /// Called once for each request to chat completions, Messages or Responses, however it ends.
    /// The call comes before the caller gets the reply's last frame.
    fn on_reply(&self, state: Self::State, reading: &Reading);

    /// Whether it reads [`Reading::reasoning`] or [`Reading::tool_names`]. They take memory for as
    /// long as a stream lasts, so they are kept only if an observer asks.
    fn needs_content(&self) -> bool {
        false
    }
}

impl<O: Observer> Observer for Arc<O> {
    type State = O::State;

    fn on_request(&self, request: &http::Request<Bytes>) -> O::State {
        O::on_request(self, request)
    }

    fn on_reply(&self, state: O::State, reading: &Reading) {
        O::on_reply(self, state, reading);
    }

    fn needs_content(&self) -> bool {
        O::needs_content(self)
    }
}
