//! An A/B test of presets on first requests.

mod class;
mod prompts;
mod report;
mod statistics;
mod trial;

use std::fmt;

use bytes::Bytes;
use class::Class;
use http_body::Body;
use report::Arm;
pub use report::ProbeReport;
use tower::{BoxError, Service};
use trial::Failure;

use crate::{
    Action, Conversation, MimicLayer, Policy, Preset, Stage,
    provider::Endpoint,
    route::Route,
    wire::{Format, request::Request, splice::Splice},
};

/// A request that could show nothing, found before any token is spent.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct ProbeError(String);

/// Compares how a model's first reasoning opens under different policies. It measures reasoning
/// style, not quality.
///
/// A trial is one streamed chat completions request, and no tool is run. The arms take turns on
/// each request, and the last arm is the baseline.
pub struct Probe {
    endpoint: Endpoint,
    layers: Vec<MimicLayer>,
    requests: Vec<Bytes>,
    report: ProbeReport,
    trials: usize,
    refusal: Option<String>,
}

impl Probe {
    /// A probe with one arm for each policy, whose trials go round `requests`.
    ///
    /// # Errors
    ///
    /// There is no arm or no request, or a request can't be read, is not a first request, or would
    /// not be bootstrapped by an arm that isn't native.
    pub fn new(
        endpoint: Endpoint,
        policies: impl IntoIterator<Item = Policy>,
        requests: impl IntoIterator<Item: AsRef<[u8]>>,
    ) -> Result<Self, ProbeError> {
        // A trial is one request.
        let once = |policy: Policy| policy.with_retry_dead(false).with_redo_first_answer(false);
        let policies: Vec<_> = policies.into_iter().map(once).collect();
        let requests = requests
            .into_iter()
            .map(|body| prepare(body.as_ref(), &endpoint, &policies));
        let requests: Vec<_> = requests.collect::<Result<_, _>>()?;
        if policies.is_empty() || requests.is_empty() {
            return Err(ProbeError("a probe needs a policy and a request".into()));
        }
        Ok(Self {
            report: ProbeReport {
                arms: policies
                    .iter()
                    .map(|policy| Arm::new(policy.preset()))
                    .collect(),
            },
            // The first reply is what is measured, whatever it holds.
            layers: policies
                .into_iter()
                .map(|policy| policy.with_retry_dead(false).with_redo_first_answer(false))
                .map(MimicLayer::new)
                .collect(),
            endpoint,
            requests,
            trials: 0,
            refusal: None,
        })
    }

    /// Work tasks for `model`, with an ordinary agent's prompt and tools.
    pub fn built_in_requests(model: &str) -> Vec<String> {
        prompts::requests(model)
    }

    /// Runs the next arm's next trial over `transport`, which should have a timeout.
    ///
    /// A failure is counted apart and not retried. A trial that is dropped counts for nothing.
    pub async fn run_trial<S, B>(&mut self, transport: S)
    where
        S: Service<http::Request<Bytes>, Response = http::Response<B>, Error: Into<BoxError>>
            + Clone,
        B: Body<Data = Bytes, Error: Into<BoxError>>,
    {
        let (round, arm) = (
            self.trials / self.layers.len(),
            self.trials % self.layers.len(),
        );
        let service = tower::Layer::layer(&self.layers[arm], transport);
        let request = self
            .endpoint
            .post("chat/completions")
            .extension(Conversation::new());
        let request = request.body(self.requests[round % self.requests.len()].clone());
        let mut transcript = Default::default();
        let outcome = trial::run(service, request, &mut transcript).await;

        self.trials += 1;
        self.refusal = None;
        let arm = &mut self.report.arms[arm];
        arm.tokens.0 += transcript.usage;
        match outcome {
            Ok(()) => {
                *arm.classes
                    .entry(Class::of(&transcript.reasoning))
                    .or_default() += 1
            }
            Err(Failure {
                mut cause,
                is_refusal,
            }) => {
                self.endpoint.redact(&mut cause);
                self.refusal = is_refusal.then(|| cause.clone());
                *arm.failures.entry(cause).or_default() += 1;
            }
        }
    }

    /// What the provider said, if the last trial met a bad key or an empty balance. More trials
    /// would fail in the same way.
    pub fn refusal(&self) -> Option<&str> {
        self.refusal.as_deref()
    }

    /// The results so far.
    pub fn report(&self) -> &ProbeReport {
        &self.report
    }
}

/// The body as a streamed request, once every arm is known to do its job on it.
fn prepare(body: &[u8], endpoint: &Endpoint, policies: &[Policy]) -> Result<Bytes, ProbeError> {
    let request = Request::read(Format::Chat, body).map_err(|cause| ProbeError(cause.0))?;
    if !request.history().is_empty() {
        return Err(ProbeError(
            "it is no first request: it has an assistant or tool message".into(),
        ));
    }
    let route = Route {
        provider: endpoint.provider(),
        model: &request.model,
    };
    for policy in policies
        .iter()
        .filter(|policy| policy.preset() != Preset::Native)
    {
        let decision = policy
            .decide(
                &request,
                &http::HeaderMap::new(),
                route,
                Some(Stage::Fresh),
                crate::policy::Try::default(),
            )
            .decision
            .into_decision();
        if decision.action() != Action::Bootstrap {
            return Err(ProbeError(format!(
                "{} would not bootstrap it: {decision}",
                policy.preset()
            )));
        }
    }
    let mut splice = Splice::new(request.source);
    splice.set(&request.root, "stream", "true");
    splice.set(&request.root, "stream_options", r#"{"include_usage":true}"#);
    Ok(splice.into_text().into_owned().into())
}

impl fmt::Debug for Probe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Probe")
            .field("report", &self.report)
            .finish_non_exhaustive()
    }
}
