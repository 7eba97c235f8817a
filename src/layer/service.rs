use std::task::{Context, Poll};

use bytes::Bytes;
use http_body::Body;
use tower_service::Service;

use super::{MimicLayer, ResponseBody, ResponseFuture, watch::Watch};
use crate::{
    Conversation, Decision, Provider, Reason,
    plumbing::{
        accessors,
        outgoing::{self, WrittenTask},
    },
    policy::{DecisionParts, Obstacle},
    route::Route,
    wire::{Format, request::Request},
};

/// The service that [`MimicLayer`] makes.
#[derive(Clone, Debug)]
pub struct Mimic<S> {
    pub(super) inner: S,
    pub(super) layer: MimicLayer,
}

accessors!(Mimic);

impl<S, B> Service<http::Request<Bytes>> for Mimic<S>
where
    S: Service<http::Request<Bytes>, Response = http::Response<B>>,
    B: Body<Data = Bytes>,
{
    type Response = http::Response<ResponseBody<B>>;
    type Error = S::Error;
    type Future = ResponseFuture<S::Future>;

    fn poll_ready(&mut self, cx: &mut Context<'_>) -> Poll<Result<(), Self::Error>> {
        self.inner.poll_ready(cx)
    }

    fn call(&mut self, mut request: http::Request<Bytes>) -> Self::Future {
        let conversation = request.extensions().get::<Conversation>().cloned();
        let mut watch = Watch::default();
        let mut decision = self.apply_policy(&mut request, conversation.as_ref(), &mut watch);
        if let Some(conversation) = conversation {
            decision.conversation_id = Some(conversation.id().to_owned());
            if !self.layer.is_stateless {
                decision.stage.get_or_insert_with(|| conversation.stage());
            }
        }
        if watch.reads_reply() {
            outgoing::ask_uncompressed(&mut request);
        }
        let decision = decision.into_decision();
        self.report(&decision);
        request.extensions_mut().insert(decision.clone());
        ResponseFuture::new(self.inner.call(request), decision, watch)
    }
}

impl<S> Mimic<S> {
    fn apply_policy(
        &self,
        request: &mut http::Request<Bytes>,
        conversation: Option<&Conversation>,
        watch: &mut Watch,
    ) -> DecisionParts {
        let Some(format) = Format::of(request) else {
            return DecisionParts::new(Reason::NotChat);
        };
        let conversation = match conversation {
            _ if self.layer.is_stateless => None,
            None => return DecisionParts::new(Reason::NoConversation),
            conversation => conversation,
        };
        let body = request.body().clone();
        let read = &match Request::read(format, &body) {
            Ok(read) => read,
            Err(cause) => {
                return Obstacle::new(Reason::Unreadable)
                    .with_detail(cause.0)
                    .into();
            }
        };
        let route = Route {
            provider: Provider::of(request),
            model: &read.model,
        };
        let route_name = route.to_string();
        let policy = &self.layer.policy;

        let plan = match conversation {
            None => policy.decide(read, request.headers(), route, None),
            Some(conversation) => {
                let (ticket, plan) = conversation.advance(&route_name, |stage| {
                    let plan = policy.decide(read, request.headers(), route, Some(stage));
                    (plan.next_stage.unwrap_or(stage), plan)
                });
                if let Some(rule) = plan.promote_on {
                    watch.promote(format, rule, ticket);
                }
                plan
            }
        };
        if let Some(body) = plan.rewrite.and_then(|rewrite| rewrite.apply(read)) {
            outgoing::replace_body(request, body);
            let task = WrittenTask(read.task().into());
            request.extensions_mut().insert(task);
        }
        if let Some(map) = plan.translation {
            watch.translate(format, map);
        }
        let mut decision = plan.decision;
        decision.stage = plan.next_stage;
        decision.route = Some(route_name);
        decision
    }

    fn report(&self, decision: &Decision) {
        let (route, conversation) = (decision.route(), decision.conversation_id());
        if decision.reason().deserves_warning() {
            tracing::warn!(route, conversation, "{decision}");
        } else {
            tracing::debug!(route, conversation, "{decision}");
        }
        if let Some(observer) = &self.layer.observer {
            observer(decision);
        }
    }
}
