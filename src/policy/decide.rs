//! The decision for one request. It touches no state.

use http::HeaderMap;

use super::{
    Added, DecisionParts, LaterPrompt, PassCause, Persona, Policy, Preset, PromoteOn, Reason,
    Subagents, Withheld,
    first::Opening,
    look,
    plan::Plan,
    second_tries::{self, Try},
};
use crate::{
    Action, Effort, Stage,
    conversation::StageEvent,
    host::{self, Caller, ContextMarkers, ModelKnowledge},
    route::Route,
    wire::{
        CallMap,
        reply::Answer,
        request::{BETWEEN_TEXTS, ItemKind, LaterRewrite, Request, Rewrite, Turn},
    },
};

impl Policy {
    /// The effort to set on a request, if any. The layer sets it before it calls `decide`.
    pub(crate) fn effort_for(&self, request: &Request<'_>, route: Route<'_>) -> Option<Effort> {
        self.effort
            .filter(|_| self.is_targeted_main_request(request, route))
    }

    /// Plans a request of a conversation in `stage`, or from its history alone.
    pub(crate) fn decide<'a>(
        &'a self,
        request: &Request<'a>,
        headers: &HeaderMap,
        route: Route<'_>,
        stage: Option<Stage>,
        this_try: Try,
    ) -> Plan<'a> {
        let mut plan = match self.exemption(request, route) {
            Some(cause) => cause.into(),
            None => self.plan_for_host(request, headers, stage, this_try),
        };
        if self.is_targeted_main_request(request, route) && !request.asks_for_several_replies() {
            plan.discard_rules = self.discard_rules(request, plan.is_look, this_try);
        }
        if self.is_switched_off && self.is_targeted_main_request(request, route) {
            plan.translation = self.translation_after_switch(request, headers);
        }
        plan.decision.has_unseen_image = route.is_blind() && request.brings_image();
        plan.decision.second_try = this_try.cause;
        plan.decision.effort = request.effort(route.effort_field()).map(String::from);
        plan
    }

    fn plan_for_host<'a>(
        &'a self,
        request: &Request<'a>,
        headers: &HeaderMap,
        stage: Option<Stage>,
        this_try: Try,
    ) -> Plan<'a> {
        let caller = Caller::of(request, headers, &self.tool_names);
        let has_plan_prompt = self.plan_phrases.are_in_prompt(request);
        let mut plan = self
            .plan(request, &caller, stage, this_try, has_plan_prompt)
            .unwrap_or_else(Plan::from);
        let reason = plan.decision.reason;
        if request.constrains_reply() {
            plan = PassCause::new(Reason::SideRequest).into();
        }

        // A model that has seen Minimal's tools may still call them, even in a request that passes
        // unchanged.
        let has_past = stage == Some(Stage::Execute) || !request.history().is_empty();
        let is_bootstrap = plan.decision.reason.action() == Action::Bootstrap;
        let may_call_minimal = is_bootstrap
            || reason.action() == Action::Execute
            || (reason == Reason::PlanMode && has_past);
        if may_call_minimal && self.translates() {
            let knowledge = self.knowledge(request, !is_bootstrap, has_plan_prompt);
            plan.translation = caller.translation(request, knowledge);
        }
        plan.decision.host = Some(caller.report());
        plan
    }

    fn knowledge(
        &self,
        request: &Request<'_>,
        shows_catalog: bool,
        has_plan_prompt: bool,
    ) -> ModelKnowledge {
        ModelKnowledge {
            shows_catalog,
            is_planning: has_plan_prompt
                || self
                    .plan_phrases
                    .has_begun_plan(request, &self.context_markers),
        }
    }

    fn translation_after_switch(
        &self,
        request: &Request<'_>,
        headers: &HeaderMap,
    ) -> Option<Box<dyn CallMap>> {
        if request.history().is_empty() || !self.translates() {
            return None;
        }
        let caller = Caller::of(request, headers, &self.tool_names);
        let has_plan_prompt = self.plan_phrases.are_in_prompt(request);
        caller.translation(request, self.knowledge(request, true, has_plan_prompt))
    }

    /// Why the policy does not apply to a request, whoever sent it.
    fn exemption(&self, request: &Request<'_>, route: Route<'_>) -> Option<PassCause> {
        if self.preset == Preset::Native {
            Some(self.disabled(request))
        } else if !self.targets.contains(route) {
            Some(PassCause::new(Reason::NotTargeted))
        } else if let Some(key) = request.stored_history() {
            Some(PassCause::new(Reason::StoredHistory).with_detail(format!("`{key}`")))
        } else if self.lacks_catalog(request) {
            Some(PassCause::new(Reason::SideRequest))
        } else {
            None
        }
    }

    fn lacks_catalog(&self, request: &Request<'_>) -> bool {
        !(request.has_callers_tools() || self.any_catalog)
    }

    fn is_side_request(&self, request: &Request<'_>) -> bool {
        self.lacks_catalog(request) || request.constrains_reply()
    }

    /// Whether the request is for a targeted model and is no side request. Only those get the
    /// effort and second tries, under any preset.
    fn is_targeted_main_request(&self, request: &Request<'_>, route: Route<'_>) -> bool {
        self.targets.contains(route) && !self.is_side_request(request)
    }

    /// The cause under `native`. Its detail marks a side request, so that a journal shows the same
    /// conversation under every preset.
    fn disabled(&self, request: &Request<'_>) -> PassCause {
        let cause = PassCause::new(Reason::Disabled);
        if self.is_side_request(request) {
            return cause.with_detail(Reason::SideRequest.as_str().into());
        }
        cause
    }

    fn plan<'a>(
        &'a self,
        request: &Request<'a>,
        caller: &Caller<'_, 'a>,
        stage: Option<Stage>,
        this_try: Try,
        has_plan_prompt: bool,
    ) -> Result<Plan<'a>, PassCause> {
        if stage == Some(Stage::Native) {
            return Err(PassCause::new(Reason::NativeConversation));
        }
        if let (Some(agent), Subagents::Pass) = (caller.subagent_of, self.subagents) {
            return Err(PassCause::new(Reason::Subagent).with_detail(agent.into()));
        }
        let rule = self.promotion_rule();
        // Without a `Conversation`, assume that the history began with a bootstrap.
        let next =
            stage
                .unwrap_or(Stage::Bootstrap)
                .after(event(request, rule, &self.context_markers));
        let plan = match (next, stage) {
            (Stage::Native, _) => PassCause::new(Reason::AlreadyUnderWay).into(),
            // The `Conversation` records that the bootstrap happened, so only check whether this
            // request would hide plan mode.
            (Stage::Execute, Some(_)) => {
                self.check_plan_mode(has_plan_prompt, None)?;
                self.later(request, Reason::Promoted)
            }
            // Without a `Conversation`, a request whose bootstrap would have been refused never had
            // one, so it must pass too.
            (Stage::Execute, None) => {
                self.check_plan_mode(has_plan_prompt, Some(&self.opening(request, caller, rule)?))?;
                self.later(request, Reason::Promoted)
            }
            (Stage::Fresh | Stage::Bootstrap, _) => {
                let opening = self.opening(request, caller, rule)?;
                self.check_plan_mode(has_plan_prompt, Some(&opening))?;
                let plan = if this_try.is_redo {
                    self.later(request, Reason::Redone)
                } else if self.guards_first_reply(request) {
                    // Only one reply can be judged and redone.
                    if request.asks_for_several_replies() {
                        return Err(PassCause::new(Reason::SideRequest));
                    }
                    Plan {
                        is_look: Some(look::test_for(caller)),
                        ..self.first(request, caller, opening)
                    }
                } else {
                    self.first(request, caller, opening)
                };
                Plan {
                    promote_on: rule_for_reply(request, rule),
                    ..plan
                }
            }
        };
        Ok(Plan {
            next_stage: Some(next),
            ..plan
        })
    }

    /// Fails if this request would withhold a text that says plan mode is on.
    fn check_plan_mode(
        &self,
        has_plan_prompt: bool,
        opening: Option<&Opening<'_>>,
    ) -> Result<(), PassCause> {
        let is_hidden_first = opening.is_some_and(|opening| {
            opening
                .hidden_texts()
                .any(|text| self.plan_phrases.are_in(text))
        });
        let is_hidden_later = has_plan_prompt && self.later_prompt() == LaterPrompt::Withheld;
        if is_hidden_first || is_hidden_later {
            return Err(PassCause::new(Reason::PlanMode));
        }
        Ok(())
    }

    fn later(&self, request: &Request<'_>, reason: Reason) -> Plan<'_> {
        let mut decision = DecisionParts::new(reason);
        let own = request.prompt();
        let has_own = own.iter().any(|text| !text.trim().is_empty());
        let with_persona = |replay| {
            let prompt = self.persona().to_owned();
            Some(LaterRewrite { prompt, replay })
        };
        let later = match self.later_prompt() {
            _ if !has_own => with_persona(None),
            LaterPrompt::Restored => None,
            LaterPrompt::Replayed => with_persona(Some(own.join(BETWEEN_TEXTS))),
            LaterPrompt::Withheld => {
                let texts = own.into_iter().map(String::from);
                decision.withheld.extend(texts.map(Withheld::SystemPrompt));
                with_persona(None)
            }
        };
        if let Some(LaterRewrite { prompt, replay }) = &later {
            let added = &mut decision.added;
            added.push(Added::Persona(Persona(prompt.clone())));
            added.extend(replay.as_ref().map(|_| Added::Replay));
        }
        Plan {
            rewrite: later.map(Rewrite::Later),
            ..decision.into()
        }
    }
}

/// The event that this request's history stands for, in the table of `Stage::after`.
fn event(request: &Request<'_>, rule: PromoteOn, context_markers: &ContextMarkers) -> StageEvent {
    let first = request.history().first();
    // A history that opens with a result has lost its call to compaction.
    let has_lost_call = first.is_some_and(|item| item.kind == ItemKind::Result);
    let lost = has_lost_call.then_some(Answer::ToolCall);
    let mut answers = lost
        .into_iter()
        .chain(request.turns().filter_map(Turn::answer));
    let has_waited_enough = rule == PromoteOn::Work && second_tries::turns_left(request) == 0;
    if has_waited_enough || answers.any(|answer| rule.is_met_by(answer)) {
        return StageEvent::PromotedHistory;
    }
    let is_compacted = host::is_compacted(request, context_markers);
    if is_compacted && rule != PromoteOn::Never {
        StageEvent::PromotedHistory
    } else if is_compacted || first.is_some() {
        StageEvent::UnpromotedHistory
    } else {
        StageEvent::FirstRequest
    }
}

/// The rule by which the reply to a bootstrap request promotes, or `None` if it never does.
fn rule_for_reply(request: &Request<'_>, rule: PromoteOn) -> Option<PromoteOn> {
    match rule {
        PromoteOn::Never => None,
        PromoteOn::Work if second_tries::turns_left(request) <= 1 => Some(PromoteOn::Either),
        rule => Some(rule),
    }
}
