//! The proxy's own pages.

use std::{collections::BTreeMap, sync::Arc};

use axum::{extract::State, response::IntoResponse};
use http::{StatusCode, header};

use super::{metrics, relay::Relay, status::Status};
use crate::log;

fn lost_lines(relay: &Relay) -> BTreeMap<&'static str, u64> {
    BTreeMap::from([
        ("journal", relay.journal.lost_lines()),
        ("log", log::lost_lines()),
    ])
}

pub(super) async fn health(State(relay): State<Arc<Relay>>) -> impl IntoResponse {
    let mut health = serde_json::json!(relay.tally.counts());
    health["lost_lines"] = serde_json::json!(lost_lines(&relay));
    as_json(&health)
}

pub(super) async fn status(State(relay): State<Arc<Relay>>) -> impl IntoResponse {
    let counts = relay.tally.counts();
    let status = Status::new(&relay.switch.policy(), &counts);
    let mut page = serde_json::json!(status);
    page["line"] = status.to_string().into();
    as_json(&page)
}

fn as_json(page: &serde_json::Value) -> impl IntoResponse + use<> {
    (
        [(header::CONTENT_TYPE, "application/json")],
        page.to_string(),
    )
}

pub(super) async fn metrics(State(relay): State<Arc<Relay>>) -> impl IntoResponse {
    for (output, count) in lost_lines(&relay) {
        relay.tally.metrics.set_lost_lines(output, count);
    }
    let text = relay.tally.metrics.to_text();
    text.map(|text| ([(header::CONTENT_TYPE, metrics::CONTENT_TYPE)], text))
        .map_err(|_| StatusCode::INTERNAL_SERVER_ERROR)
}
