//! One request through the layer and back.

use std::{sync::Arc, time::Instant};

use anyhow::Result;
use axum::{
    extract::{Request, State},
    response::{IntoResponse, Response},
};
use bytes::Bytes;
use dsh_mimic::{provider::Endpoint, trajectory::ObserverLayer};
use http::{HeaderMap, Method, StatusCode, header};
use tower::{Layer, ServiceExt, util::BoxCloneSyncService};

use super::{
    Gate, HostPin, Options,
    intake::{self, CopyReservation, Intake},
    journal::OwnJournal,
    log_line::LogLine,
    refusal::Refusal,
    reply::RelayedReply,
    switch::Switch,
    tally::{Received, Tally},
    upstream::{Upstream, UpstreamError},
};
use crate::settings::Settings;

pub(super) type Stack = BoxCloneSyncService<http::Request<Bytes>, Response, UpstreamError>;

pub(super) struct Relay {
    endpoint: Endpoint,
    /// What stands under the layer: the observers, and the upstream.
    observed: Stack,
    intake: Intake,
    gate: Option<Gate>,
    logs_requests: bool,
    pub(super) switch: Switch,
    pub(super) tally: Arc<Tally>,
    pub(super) journal: OwnJournal,
}

impl Relay {
    pub(super) async fn new(settings: &Settings, options: Options<'_>) -> Result<Self> {
        let transport =
            Upstream::new(&settings.endpoint)?.map_request(CopyReservation::move_to_body);
        let journal = OwnJournal::open(settings.chosen.journal.clone()).await?;
        let tally = Arc::new(Tally::new());
        let mut observers = ObserverLayer::new().with_observer(tally.clone());
        if let Some(journal) = &journal.0 {
            observers = observers.with_observer(journal.clone());
        }
        if let Some(allowance) = &options.allowance {
            observers = observers.with_observer(allowance.clone());
        }
        let pin = settings.openrouter_host().map(HostPin::new);
        if let Some(pin) = &pin {
            observers = observers.with_observer(pin.clone());
        }
        let mut observed = Stack::new(
            observers
                .layer(transport)
                .map_response(IntoResponse::into_response),
        );
        if let Some(pin) = pin {
            observed = Stack::new(observed.map_request(move |request| pin.apply(request)));
        }
        if let Some(allowance) = options.allowance {
            observed = allowance.guard(observed);
        }
        Ok(Self {
            endpoint: settings.endpoint.clone(),
            observed,
            intake: Intake::new(settings),
            gate: options.gate,
            logs_requests: options.logs_requests,
            switch: Switch::new(&settings.policy, options.switch_secret),
            tally,
            journal,
        })
    }

    pub(super) fn is_idle(&self) -> bool {
        self.tally.metrics.open_streams() == 0
    }

    async fn send(
        &self,
        request: Request,
        endpoint: &Endpoint,
        log: &LogLine,
    ) -> Result<Response, Refusal> {
        let (mut head, body) = request.into_parts();
        let target = head
            .uri
            .path_and_query()
            .map_or("", |target| target.as_str());
        if head.method == Method::CONNECT || !target.starts_with('/') || climbs(head.uri.path()) {
            return Err(Refusal::new(
                StatusCode::BAD_REQUEST,
                "only paths under the upstream are forwarded",
            ));
        }
        let outgoing = endpoint
            .post(target)
            .method(head.method.clone())
            .extension(log.facts().clone());
        let (body, reservation) = self.intake.read(&mut head, body).await?;
        let mut outgoing = outgoing
            .body(body)
            .map_err(|error| Refusal::new(StatusCode::BAD_REQUEST, error.to_string()))?;
        if let Some(reservation) = reservation {
            outgoing.extensions_mut().insert(reservation);
        }
        drop_hop_by_hop(&mut head.headers);
        head.headers.remove(header::HOST);
        head.headers.remove(header::EXPECT);
        *outgoing.headers_mut() = head.headers;

        outgoing.extensions_mut().insert(Received(Instant::now()));
        let open_stream = self.tally.metrics.open_stream();
        let mut response = self
            .switch
            .layer()
            .layer(self.observed.clone())
            .map_response(IntoResponse::into_response)
            .oneshot(outgoing)
            .await
            .map_err(|error| {
                Refusal::new(
                    StatusCode::BAD_GATEWAY,
                    format!("the upstream can't be reached: {error}"),
                )
            })?;
        drop_hop_by_hop(response.headers_mut());
        // The upstream's HTTP version is that hop's too.
        *response.version_mut() = head.version;
        Ok(RelayedReply::wrap(response, log.end_line(), open_stream))
    }
}

pub(super) async fn forward(State(relay): State<Arc<Relay>>, mut request: Request) -> Response {
    let endpoint = match &relay.gate {
        Some(gate) => gate.admit(&mut request),
        None => Ok(&relay.endpoint),
    };
    let path = request.uri().path().to_owned();
    let mut log = LogLine::new(request.method(), &path, relay.logs_requests);
    let outcome = match endpoint {
        Ok(endpoint) => relay.send(request, endpoint, &log).await,
        Err(refusal) => Err(refusal),
    };
    let response = match outcome {
        Ok(response) => {
            log.outcome = response.status().as_str().into();
            response
        }
        Err(refusal) => {
            log.outcome = format!("{}: {}", refusal.status.as_str(), refusal.message);
            refusal.into_response(&path)
        }
    };
    relay.tally.count_outcome(&log, response.status());
    response
}

/// Answers a request that may not go to any route.
pub(super) fn refuse(relay: &Relay, request: Request, refusal: Refusal) -> Response {
    let (head, body) = request.into_parts();
    intake::discard(body);
    let mut log = LogLine::new(&head.method, head.uri.path(), relay.logs_requests);
    log.outcome = format!("{}: {}", refusal.status.as_str(), refusal.message);
    relay.tally.count_outcome(&log, refusal.status);
    refusal.into_response(head.uri.path())
}

/// Whether a path has a `..`, in any spelling that a URL parser would follow out of the base path.
fn climbs(path: &str) -> bool {
    path.to_ascii_lowercase()
        .replace("%2e", ".")
        .split(['/', '\\'])
        .any(|segment| segment == "..")
}

fn drop_hop_by_hop(headers: &mut HeaderMap) {
    const ALWAYS: &str = "connection,keep-alive,proxy-authenticate,proxy-authorization,proxy-connection,\
                          te,trailer,transfer-encoding,upgrade";
    let named = headers
        .get_all(header::CONNECTION)
        .iter()
        .filter_map(|value| value.to_str().ok());
    let names = named.chain([ALWAYS]).collect::<Vec<_>>().join(",");
    for name in names.split(',') {
        headers.remove(name.trim());
    }
}
