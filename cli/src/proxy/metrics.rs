//! What Prometheus scrapes. Every label is a word of ours or a status, and never a caller's text.

use std::{sync::atomic::Ordering, time::Duration};

use dsh_mimic::{Decision, trajectory::Reading};
use http::StatusCode;
use prometheus_client::{
    encoding::text::encode,
    metrics::{
        counter::Counter,
        family::Family,
        gauge::Gauge,
        histogram::{Histogram, exponential_buckets},
    },
    registry::{Metric, Registry},
};

pub(super) const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

type Label<Value = &'static str> = (&'static str, Value);

pub(super) struct Metrics {
    registry: Registry,
    decisions: Family<[Label; 2], Counter>,
    responses: Family<[Label<u16>; 1], Counter>,
    replies: Family<[Label; 1], Counter>,
    second_tries: Family<[Label; 1], Counter>,
    open_streams: Gauge,
    input_tokens: Counter,
    cache_hit_tokens: Counter,
    output_tokens: Counter,
    added_time: Histogram,
    lost_lines: Family<[Label; 1], Counter>,
}

impl Metrics {
    pub(super) fn new() -> Self {
        let mut registry = Registry::with_prefix("dsh_mimic");
        // From 50 µs to 3.3 s.
        let added_time = Histogram::new(exponential_buckets(50e-6, 4.0, 9));
        registry.register(
            "added_seconds",
            "Time from a request's last byte until it is ready to send upstream",
            added_time.clone(),
        );
        Self {
            decisions: add(&mut registry, "decisions", "Requests sent upstream"),
            responses: add(&mut registry, "responses", "Responses to callers"),
            replies: add(&mut registry, "replies", "A model's replies, by their end"),
            second_tries: add(&mut registry, "second_tries", "Requests sent again"),
            open_streams: add(&mut registry, "open_streams", "Requests open upstream"),
            input_tokens: add(&mut registry, "input_tokens", "Tokens read, cached or not"),
            cache_hit_tokens: add(&mut registry, "cache_hit_tokens", "Cached input tokens"),
            output_tokens: add(&mut registry, "output_tokens", "Tokens written"),
            lost_lines: add(&mut registry, "lost_lines", "Lines that were not written"),
            added_time,
            registry,
        }
    }

    pub(super) fn count_decision(&self, decision: &Decision, added_time: Duration) {
        let labels = [
            ("action", decision.action().as_str()),
            ("reason", decision.reason().as_str()),
        ];
        self.decisions.get_or_create(&labels).inc();
        if let Some(cause) = decision.second_try() {
            self.second_tries
                .get_or_create(&[("cause", cause.as_str())])
                .inc();
        } else {
            self.added_time.observe(added_time.as_secs_f64());
        }
    }

    pub(super) fn count_response(&self, status: StatusCode) {
        let labels = [("status", status.as_u16())];
        self.responses.get_or_create(&labels).inc();
    }

    pub(super) fn count_reply(&self, reading: &Reading) {
        let usage = reading.usage();
        for (counter, tokens) in [
            (&self.input_tokens, usage.prompt_tokens()),
            (&self.cache_hit_tokens, usage.cache_hit_tokens()),
            (&self.output_tokens, usage.completion_tokens()),
        ] {
            counter.inc_by(tokens.unwrap_or(0));
        }
        let labels = [("end", reading.end().as_str())];
        self.replies.get_or_create(&labels).inc();
    }

    /// The outputs count for themselves. Of two scrapes at once, the later count stays.
    pub(super) fn set_lost_lines(&self, output: &'static str, count: u64) {
        let counter = self.lost_lines.get_or_create(&[("output", output)]);
        counter.inner().fetch_max(count, Ordering::Relaxed);
    }

    pub(super) fn open_stream(&self) -> OpenStream {
        self.open_streams.inc();
        OpenStream(self.open_streams.clone())
    }

    pub(super) fn open_streams(&self) -> i64 {
        self.open_streams.get()
    }

    pub(super) fn to_text(&self) -> Result<String, std::fmt::Error> {
        let mut text = String::new();
        encode(&mut text, &self.registry)?;
        Ok(text)
    }
}

fn add<M: Metric + Clone + Default>(registry: &mut Registry, name: &str, help: &str) -> M {
    let metric = M::default();
    registry.register(name, help, metric.clone());
    metric
}

/// Counts as an open stream until it is dropped.
pub(super) struct OpenStream(Gauge);

impl Drop for OpenStream {
    fn drop(&mut self) {
        self.0.dec();
    }
}
