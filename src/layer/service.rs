use std::task::{Context, Poll};

use bytes::Bytes;
use http_body::Body;
use tower_service::Service;

use super::{
    MimicLayer, ResponseBody, ResponseFuture,
    terms::{Promotion, Terms},
    watch::Watch,
};
use crate::{
    Conversation, Decision, Provider, Reason,
    plumbing::{
        accessors,
        outgoing::{self, WrittenTask},
    },
    policy::{Added, DecisionParts, Obstacle, Try},
    route::Route,
    wire::{
        Format,
        aliases::{Aliases, AtAnyProvider},
        request::{Request, Unreadable, repair::Fitted},
    },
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
        self.rewrite(request, format, conversation, watch)
            .unwrap_or_else(|cause| {
                Obstacle::new(Reason::Unreadable)
                    .with_detail(cause.0)
                    .into()
            })
    }

    fn rewrite(
        &self,
        request: &mut http::Request<Bytes>,
        format: Format,
        conversation: Option<&Conversation>,
        watch: &mut Watch,
    ) -> Result<DecisionParts, Unreadable> {
        let policy = &self.layer.policy;
        let written = request.body().clone();
        let at_effort;
        let mut read = Request::read(format, &written)?;
        let model = read.model.clone();
        let route = Route {
            provider: Provider::of(request),
            model: &model,
        };
        let mut new_effort = None;
        if let Some(effort) = policy.effort_for(&read, route)
            && let Some(body) = read.at_effort(effort)
        {
            outgoing::replace_body(request, body);
            at_effort = request.body().clone();
            read = Request::read(format, &at_effort)?;
            new_effort = Some(Added::Effort(effort));
        }

        let this_try = request.extensions().get::<Try>().copied();
        let decide = |stage| policy.decide(&read, request.headers(), route, stage, this_try);
        let (plan, promotion) = match conversation {
            None => (decide(None), None),
            Some(conversation) => {
                let (ticket, plan) = conversation.advance(&route.to_string(), |stage| {
                    let plan = decide(Some(stage));
                    (plan.next_stage.unwrap_or(stage), plan)
                });
                let promotion = plan.promote_on.map(|rule| Promotion { rule, ticket });
                (plan, promotion)
            }
        };
        if plan.screening.is_some() && this_try.is_none() {
            self.warn_of_missing_layer();
        }
        if let Some(screening) = plan.screening.filter(|_| this_try.is_some()) {
            watch.terms = Some(Box::new(Terms {
                format,
                screening,
                promotion,
            }));
        } else if let Some(promotion) = promotion {
            watch.promote(format, promotion);
        }
        if let Some(map) = plan.translation {
            watch.translate(format, map);
        }
        if let Some(body) = plan.rewrite.and_then(|rewrite| rewrite.apply(&read)) {
            outgoing::replace_body(request, body);
            let task = WrittenTask(read.task().into());
            request.extensions_mut().insert(task);
        }
        let renames =
            route.has_deepseek_quirks() || request.extensions().get::<AtAnyProvider>().is_some();
        if renames && Aliases::of(&read).is_some() {
            rename_tools(request, format, watch);
        }

        let mut decision = plan.decision;
        decision.stage = plan.next_stage;
        decision.route = Some(route.to_string());
        decision.added.extend(new_effort);
        Ok(decision)
    }

    fn warn_of_missing_layer(&self) {
        self.layer.missing_layer_warning.call_once(|| {
            tracing::warn!(
                "the policy asks for second tries, but no SecondTryLayer stands outside the \
                 bootstrap layer, so there are none, and `everyday` acts as `anchor`. Use \
                 provider::stack_with_second_tries"
            );
        });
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

/// A repair that is made here, since the reply must undo it. It reads the body anew, as request 1 may
/// offer none of those tools.
fn rename_tools(
    request: &mut http::Request<Bytes>,
    format: Format,
    watch: &mut Watch,
) -> Option<()> {
    let body = request.body().clone();
    let read = Request::read(format, &body).ok()?;
    let aliases = Aliases::of(&read)?;
    outgoing::replace_body(request, aliases.apply(&read));
    let fitted = Fitted([("tool-name", aliases.count())].into());
    request.extensions_mut().insert(fitted);
    watch.restore(aliases);
    Some(())
}
