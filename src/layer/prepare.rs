//! Turns the caller's request into one try: the policy's rewrite, then the provider's repairs.

use bytes::Bytes;

use super::{
    MimicLayer, outgoing, session,
    watch::{AwaitedReply, Promotion, RetryPlan, Watch},
};
use crate::{
    Action, Conversation, Decision, Provider, Reason, host,
    policy::{Added, DecisionParts, PassCause, Plan, Try},
    route::Route,
    wire::{
        Format,
        aliases::Aliases,
        request::{
            Request, Rewrite, Unreadable,
            repair::{RepairContext, RepairCounts},
        },
        splice::Splice,
    },
};

/// What to send, and what to do with the reply.
struct Prepared {
    /// The rewritten body, or `None` to send the caller's unchanged.
    body: Option<String>,
    decision: DecisionParts,
    repair_counts: RepairCounts,
    watch: Watch,
    retry_plan: Option<RetryPlan>,
    /// The task as the caller wrote it, if the provider's session id may need it.
    task: Option<String>,
}

impl From<DecisionParts> for Prepared {
    fn from(decision: DecisionParts) -> Self {
        Self {
            body: None,
            decision,
            repair_counts: RepairCounts::default(),
            watch: Watch::default(),
            retry_plan: None,
            task: None,
        }
    }
}

impl MimicLayer {
    /// Rewrites `request` in place for `this_try`, reports the decision, and returns what to do
    /// with the reply.
    pub(super) fn prepare(
        &self,
        request: &mut http::Request<Bytes>,
        this_try: Try,
    ) -> AwaitedReply {
        let mut prepared = match Format::of(request) {
            None => DecisionParts::new(Reason::NotChat).into(),
            Some(format) => {
                self.prepare_chat(request, format, this_try)
                    .unwrap_or_else(|Unreadable(cause)| {
                        DecisionParts::from(PassCause::new(Reason::Unreadable).with_detail(cause))
                            .into()
                    })
            }
        };
        if let Some(body) = prepared.body {
            outgoing::replace_body(request, body);
        }
        if prepared.retry_plan.is_some() || prepared.watch.reads_reply() {
            outgoing::ask_uncompressed(request);
        }
        if let Some(header) = Provider::of(request).session_header() {
            session::identify(request, header, prepared.task.as_deref());
            prepared.repair_counts.0.insert("session", 1);
        }
        if let Some(conversation) = request.extensions().get::<Conversation>() {
            let decision = &mut prepared.decision;
            decision.conversation_id = Some(conversation.id().to_owned());
            decision.stage.get_or_insert_with(|| conversation.stage());
        }
        let decision = prepared.decision.into_decision();
        self.report(&decision);
        request.extensions_mut().insert(decision.clone());
        request.extensions_mut().insert(prepared.repair_counts);
        AwaitedReply::new(decision, prepared.watch, prepared.retry_plan)
    }

    /// Sets the effort, applies the policy's rewrite, renames tools and makes the repairs.
    ///
    /// The body is parsed again only after a change that later steps must see. An ordinary later
    /// request is parsed once, and its new prompt and repairs are applied in a single copy.
    fn prepare_chat(
        &self,
        request: &http::Request<Bytes>,
        format: Format,
        this_try: Try,
    ) -> Result<Prepared, Unreadable> {
        let (mut at_effort, mut in_first_shape, mut renamed, mut reordered, mut deduplicated) =
            Default::default();
        let mut read = Request::read(format, request.body())?;
        let (provider, model) = (Provider::of(request), read.model.clone());
        let route = Route {
            provider,
            model: &model,
        };
        let effort = self.policy.effort_for(&read, route);
        let has_new_effort = read.change_to(
            effort.and_then(|effort| read.at_effort(effort, route.effort_field(), route.window())),
            &mut at_effort,
        )?;

        let (plan, promotion) = self.plan(request, &read, route, this_try);
        let action = plan.decision.reason.action();
        let mut prepared = Prepared::from(plan.decision);
        prepared.decision.stage = plan.next_stage;
        prepared.decision.route = Some(route.to_string());
        if has_new_effort {
            prepared.decision.added.extend(effort.map(Added::Effort));
        }
        prepared.task = provider.session_header().map(|_| read.task().into());
        if let Some(map) = plan.translation {
            prepared.watch.translate(format, map);
        }

        if let Some(Rewrite::First(first)) = &plan.rewrite {
            read.change_to(Some(first.apply(&read)), &mut in_first_shape)?;
        }
        let has_quirks = route.has_deepseek_quirks();
        if (has_quirks || self.renames_everywhere)
            && let Some(aliases) = Aliases::of(&read)
        {
            read.change_to(Some(aliases.apply(&read)), &mut renamed)?;
            prepared
                .repair_counts
                .0
                .insert("tool-name", aliases.count());
            prepared.watch.restore(aliases);
        }
        if has_quirks {
            read.change_to(read.reordered(&mut prepared.repair_counts), &mut reordered)?;
            read.change_to(
                read.without_repeated_tools(&mut prepared.repair_counts),
                &mut deduplicated,
            )?;
        }
        if let Some(mut discard_rules) = plan.discard_rules {
            let offered = read.catalog.iter().map(|entry| entry.name.clone());
            discard_rules.tools.extend(offered);
            prepared.watch.inspect(format, &discard_rules);
            prepared.retry_plan = Some(RetryPlan {
                format,
                discard_rules,
                is_bootstrap: action == Action::Bootstrap,
                promotion,
            });
        } else if let Some(promotion) = promotion {
            prepared.watch.promote(format, promotion);
        }
        let splice = match &plan.rewrite {
            Some(Rewrite::Later(later)) => later.splice(&read),
            Some(Rewrite::First(_)) | None => Splice::new(read.source),
        };
        let edited = if has_quirks {
            let context = RepairContext {
                keeps_key_order: action == Action::Bootstrap,
                has_new_prompt: matches!(plan.rewrite, Some(Rewrite::Later(_))),
                is_quick_question: host::is_quick_question(&read, request.headers()),
            };
            read.repaired(splice, context, &mut prepared.repair_counts)
        } else {
            splice.finish()
        };
        prepared.body = edited
            .or(deduplicated)
            .or(reordered)
            .or(renamed)
            .or(in_first_shape)
            .or(at_effort);
        Ok(prepared)
    }

    /// Asks the policy, and moves the request's conversation to the stage that it gives.
    fn plan<'a>(
        &'a self,
        request: &http::Request<Bytes>,
        read: &Request<'a>,
        route: Route<'_>,
        this_try: Try,
    ) -> (Plan<'a>, Option<Promotion>) {
        let headers = request.headers();
        let decide = |stage| self.policy.decide(read, headers, route, stage, this_try);
        let Some(conversation) = request.extensions().get::<Conversation>() else {
            return (decide(None), None);
        };
        let (ticket, plan) = conversation.advance(&route.to_string(), |stage| {
            let plan = decide(Some(stage));
            (plan.next_stage.unwrap_or(stage), plan)
        });
        let promotion = plan.promote_on.map(|rule| Promotion { rule, ticket });
        (plan, promotion)
    }

    fn report(&self, decision: &Decision) {
        let (route, conversation) = (decision.route(), decision.conversation_id());
        if decision.reason().deserves_warning() {
            tracing::warn!(route, conversation, "{decision}");
        } else {
            tracing::debug!(route, conversation, "{decision}");
        }
        if let Some(observer) = &self.observer {
            observer(decision);
        }
    }
}
