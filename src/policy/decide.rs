//! The decision for one request. It touches no state.

use http::HeaderMap;

use super::{
    Added, DecisionParts, LaterPrompt, Obstacle, Persona, Policy, Preset, Reason, Subagents,
    Withheld, first::Opening, plan::Plan,
};
use crate::{
    Action, Stage,
    conversation::Event,
    host::{Caller, ModelKnowledge},
    route::Route,
    wire::{
        reply::Answer,
        request::{BETWEEN_TEXTS, Kind, Later, Request, Rewrite, Turn},
    },
};

impl Policy {
    /// Plans a request of a conversation in `stage`, or from its history alone.
    pub(crate) fn decide<'a>(
        &'a self,
        request: &Request<'a>,
        headers: &HeaderMap,
        route: Route<'_>,
        stage: Option<Stage>,
    ) -> Plan<'a> {
        if let Some(obstacle) = self.exemption(request, route) {
            return obstacle.into();
        }
        let caller = Caller::of(request, headers, &self.tool_names);
        let has_plan_prompt = self.injected.has_plan_prompt(request);
        let mut plan = self
            .plan(request, &caller, stage, has_plan_prompt)
            .unwrap_or_else(Plan::from);
        let reason = plan.decision.reason;
        if request.constrains_reply() {
            plan = Obstacle::new(Reason::SideRequest).into();
        }

        // A model that once saw the Minimal tools may call them, even where its request passes.
        let has_past = stage == Some(Stage::Execute) || !request.history().is_empty();
        let is_bootstrap = plan.decision.reason.action() == Action::Bootstrap;
        let may_call_minimal =
            is_bootstrap || reason == Reason::Promoted || (reason == Reason::PlanMode && has_past);
        if may_call_minimal && self.translates() {
            let knowledge = ModelKnowledge {
                shows_catalog: !is_bootstrap,
                is_planning: reason == Reason::PlanMode
                    || has_plan_prompt
                    || self.injected.has_begun_plan(request),
            };
            plan.translation = caller.translation(request, knowledge);
        }
        plan.decision.host = Some(caller.report());
        plan
    }

    /// Why the policy does not apply to a request, whoever sent it.
    fn exemption(&self, request: &Request<'_>, route: Route<'_>) -> Option<Obstacle> {
        if self.preset == Preset::Native {
            Some(self.disabled(request))
        } else if !self.targets.contains(route) {
            Some(Obstacle::new(Reason::NotTargeted))
        } else if let Some(key) = request.stored_history() {
            Some(Obstacle::new(Reason::StoredHistory).with_detail(format!("`{key}`")))
        } else if self.lacks_catalog(request) {
            Some(Obstacle::new(Reason::SideRequest))
        } else {
            None
        }
    }

    fn lacks_catalog(&self, request: &Request<'_>) -> bool {
        !(request.has_tools() || self.any_catalog)
    }

    /// It still tells a side request, so that a journal shows the same conversation under every preset.
    fn disabled(&self, request: &Request<'_>) -> Obstacle {
        let obstacle = Obstacle::new(Reason::Disabled);
        if self.lacks_catalog(request) || request.constrains_reply() {
            return obstacle.with_detail(Reason::SideRequest.as_str().into());
        }
        obstacle
    }

    fn plan<'a>(
        &'a self,
        request: &Request<'a>,
        caller: &Caller<'_, 'a>,
        stage: Option<Stage>,
        has_plan_prompt: bool,
    ) -> Result<Plan<'a>, Obstacle> {
        if stage == Some(Stage::Native) {
            return Err(Obstacle::new(Reason::NativeConversation));
        }
        if let (Some(agent), Subagents::Pass) = (caller.subagent_of, self.subagents) {
            return Err(Obstacle::new(Reason::Subagent).with_detail(agent.into()));
        }
        // With no handle, every history is taken to have begun with a bootstrap.
        let next = stage.unwrap_or(Stage::Bootstrap).after(self.event(request));
        let plan = match (next, stage) {
            (Stage::Native, _) => Obstacle::new(Reason::AlreadyUnderWay).into(),
            // A handle remembers its bootstrap, so only a rule that is hidden right now can stop it.
            (Stage::Execute, Some(_)) => {
                self.check_plan_mode(has_plan_prompt, None)?;
                self.later(request)
            }
            // With no handle, whatever stops a bootstrap must stop its later rewrites too.
            (Stage::Execute, None) => {
                self.check_plan_mode(has_plan_prompt, Some(&self.opening(request, caller)?))?;
                self.later(request)
            }
            (Stage::Fresh | Stage::Bootstrap, _) => {
                let opening = self.opening(request, caller)?;
                self.check_plan_mode(has_plan_prompt, Some(&opening))?;
                self.first(request, caller, opening)
            }
        };
        Ok(Plan {
            next_stage: Some(next),
            ..plan
        })
    }

    /// What a request is to the stage table.
    fn event(&self, request: &Request<'_>) -> Event {
        let Some(first) = request.history().first() else {
            return Event::FirstRequest;
        };
        // A history that opens with a result has lost its call to compaction.
        let lost = (first.kind == Kind::Result).then_some(Answer::ToolCall);
        let mut answers = lost
            .into_iter()
            .chain(request.turns().filter_map(Turn::answer));
        if answers.any(|answer| self.promote_on().is_met_by(answer)) {
            Event::PromotedHistory
        } else {
            Event::UnpromotedHistory
        }
    }

    /// Refuses to withhold a text that says plan mode is on, from request 1 or from later ones.
    fn check_plan_mode(
        &self,
        has_plan_prompt: bool,
        opening: Option<&Opening<'_>>,
    ) -> Result<(), Obstacle> {
        let is_hidden_first = opening.is_some_and(|opening| {
            let mut texts = opening.cut.iter().chain(&opening.context.blocks);
            texts.any(|text| self.injected.says_plan_mode(text))
        });
        let is_hidden_later = has_plan_prompt && self.later_prompt() == LaterPrompt::Withheld;
        if is_hidden_first || is_hidden_later {
            return Err(Obstacle::new(Reason::PlanMode));
        }
        Ok(())
    }

    fn later(&self, request: &Request<'_>) -> Plan<'_> {
        let mut decision = DecisionParts::new(Reason::Promoted);
        let own = request.prompt();
        let has_own = own.iter().any(|text| !text.trim().is_empty());
        let with_persona = |replay| {
            let prompt = self.persona().to_owned();
            Some(Later { prompt, replay })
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
        if let Some(Later { prompt, replay }) = &later {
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
