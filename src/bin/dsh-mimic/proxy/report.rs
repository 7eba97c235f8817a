//! The proxy's own pages.

use std::sync::Arc;

use axum::{extract::State, response::IntoResponse};
use http::{StatusCode, header};

use super::{metrics, relay::Relay};

pub(super) async fn health(State(relay): State<Arc<Relay>>) -> impl IntoResponse {
    (
        [(header::CONTENT_TYPE, "application/json")],
        serde_json::json!(relay.tally.counts()).to_string(),
    )
}

pub(super) async fn metrics(State(relay): State<Arc<Relay>>) -> impl IntoResponse {
    let text = relay.tally.metrics.to_text();
    text.map(|text| ([(header::CONTENT_TYPE, metrics::CONTENT_TYPE)], text))
        .map_err(|_| StatusCode::INTERNAL_SERVER_ERROR)
}
