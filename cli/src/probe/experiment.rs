//! An A/B test of presets on first requests.

use std::{collections::BTreeMap, convert::Infallible};

use anyhow::{Context, Result, bail, ensure};
use bytes::Bytes;
use dsh_mimic::{
    Action, Conversation, Decision, MimicLayer, Policy, Preset, Reason, provider::Endpoint,
};
use futures_util::FutureExt;
use http_body_util::Empty;
use serde::Deserialize;
use serde_json::{
    json,
    value::{RawValue, to_raw_value},
};
use tower::{Layer, ServiceExt, service_fn};

use super::{
    report::{ProbeArm, ProbeReport},
    trial::{self, TrialFailure},
};
use crate::proxy::{HostPin, Upstream};

/// Compares how a model's first reasoning opens under different policies.
///
/// A trial is one streamed chat completions request, and no tool is run. The arms take turns on
/// each request, and the last arm is the baseline.
pub(super) struct Probe {
    endpoint: Endpoint,
    layers: Vec<MimicLayer>,
    requests: Vec<Bytes>,
    report: ProbeReport,
    trials: usize,
    refusal: Option<String>,
}

impl Probe {
    /// One arm for each policy, whose trials go round `requests`. Neither list may be empty.
    ///
    /// A request that could show nothing is refused, before any token is spent.
    pub(super) fn new(
        endpoint: Endpoint,
        policies: impl IntoIterator<Item = Policy>,
        requests: impl IntoIterator<Item: Into<Bytes>>,
    ) -> Result<Self> {
        // The first reply is what is measured, whatever it holds.
        let once = |policy: Policy| policy.with_retry_dead(false).with_redo_first_answer(false);
        let policies: Vec<_> = policies.into_iter().map(once).collect();
        let requests = requests
            .into_iter()
            .map(|body| prepare(&body.into(), &endpoint, &policies));
        let arms = policies.iter().map(|policy| ProbeArm::new(policy.preset()));
        Ok(Self {
            requests: requests.collect::<Result<_>>()?,
            report: ProbeReport {
                arms: arms.collect(),
            },
            layers: policies.into_iter().map(MimicLayer::new).collect(),
            endpoint,
            trials: 0,
            refusal: None,
        })
    }

    /// Runs the next arm's next trial. A failure is counted apart and not retried, and a trial that
    /// is dropped counts for nothing.
    pub(super) async fn run_trial(
        &mut self,
        upstream: &Upstream,
        pin: Option<&HostPin>,
    ) -> Result<()> {
        let arms = self.layers.len();
        let (round, arm) = (self.trials / arms, self.trials % arms);
        let request = first_request(&self.endpoint, &self.requests[round % self.requests.len()])?;
        let (reading, outcome) = trial::run(&self.layers[arm], upstream, pin, request).await;

        self.trials += 1;
        let arm = &mut self.report.arms[arm];
        if let Some(reading) = reading {
            arm.tokens.0 += reading.usage();
            let host = reading.served_by().filter(|_| outcome.is_ok());
            arm.served_by.extend(host.map(String::from));
        }
        match outcome {
            Ok(class) => *arm.classes.entry(class).or_default() += 1,
            Err(TrialFailure {
                mut cause,
                is_refusal,
            }) => {
                self.endpoint.redact(&mut cause);
                self.refusal = is_refusal.then(|| cause.clone());
                *arm.failures.entry(cause).or_default() += 1;
            }
        }
        Ok(())
    }

    /// What the provider said, if a trial met a bad key or an empty balance. More trials would fail
    /// in the same way.
    pub(super) fn refusal(&self) -> Option<&str> {
        self.refusal.as_deref()
    }

    pub(super) fn report(&self) -> &ProbeReport {
        &self.report
    }
}

fn first_request(endpoint: &Endpoint, body: &Bytes) -> Result<http::Request<Bytes>> {
    let request = endpoint.post("chat/completions");
    Ok(request.extension(Conversation::new()).body(body.clone())?)
}

/// The body as a streamed request, once every arm is known to do its job on it.
fn prepare(body: &Bytes, endpoint: &Endpoint, policies: &[Policy]) -> Result<Bytes> {
    ensure!(
        !has_history(body),
        "it is no first request: it has an assistant or tool message"
    );
    for policy in policies {
        let decision = decide(policy, first_request(endpoint, body)?)?;
        if decision.reason() == Reason::Unreadable {
            bail!("{}", decision.detail().unwrap_or_default());
        }
        let preset = policy.preset();
        ensure!(
            preset == Preset::Native || decision.action() == Action::Bootstrap,
            "{preset} would not bootstrap it: {decision}"
        );
    }
    // Raw values keep the order of a schema's keys, which the model reads.
    let mut fields: BTreeMap<String, Box<RawValue>> = serde_json::from_slice(body)?;
    let with_usage = json!({"include_usage": true});
    fields.insert("stream".into(), to_raw_value(&true)?);
    fields.insert("stream_options".into(), to_raw_value(&with_usage)?);
    Ok(serde_json::to_vec(&fields)?.into())
}

/// A body that can't be read has none here, so that the layer names its fault.
fn has_history(body: &[u8]) -> bool {
    #[derive(Default, Deserialize)]
    struct Request {
        messages: Vec<Message>,
    }
    #[derive(Deserialize)]
    struct Message {
        role: String,
    }
    let request: Request = serde_json::from_slice(body).unwrap_or_default();
    let mut roles = request.messages.iter().map(|it| it.role.to_lowercase());
    roles.any(|role| role == "assistant" || role == "tool")
}

/// What the layer would do with a request. Nothing is sent.
fn decide(policy: &Policy, request: http::Request<Bytes>) -> Result<Decision> {
    let nowhere = service_fn(async |_: http::Request<Bytes>| {
        Ok::<_, Infallible>(http::Response::new(Empty::<Bytes>::new()))
    });
    let response = MimicLayer::new(policy.clone())
        .layer(nowhere)
        .oneshot(request);
    let decision = response
        .now_or_never()
        .and_then(|response| response.ok()?.extensions_mut().remove());
    decision.context("the layer gave no decision")
}
