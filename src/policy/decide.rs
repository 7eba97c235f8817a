//! The decision for one request. It touches no state.

use super::{
    Added, Findings, FirstPrompt, LaterPrompt, Obstacle, Persona, Policy, Preset, PromoteOn,
    Reason, Withheld, context::Context, host::Host,
};
use crate::{
    Stage,
    conversation::Event,
    route::Route,
    wire::{
        CallMap,
        reply::Answer,
        request::{BETWEEN_TEXTS, Kind, Later, Request, Rewrite, Turn},
    },
};

#[derive(Debug)]
pub(crate) struct Plan<'a> {
    pub(crate) findings: Findings,
    /// The stage that the request puts its conversation in. One that passes moves none.
    pub(crate) next_stage: Option<Stage>,
    pub(crate) rewrite: Option<Rewrite<'a>>,
    /// Set where the reply may promote.
    pub(crate) promote_on: Option<PromoteOn>,
    pub(crate) translation: Option<Box<dyn CallMap>>,
}

impl From<Findings> for Plan<'_> {
    fn from(findings: Findings) -> Self {
        Self {
            findings,
            next_stage: None,
            rewrite: None,
            promote_on: None,
            translation: None,
        }
    }
}

impl Policy {
    /// Plans a request of a conversation in `stage`, or from its history alone.
    pub(crate) fn decide<'a>(
        &'a self,
        request: &Request<'a>,
        route: Route<'_>,
        stage: Option<Stage>,
    ) -> Plan<'a> {
        let pass = |reason| Plan::from(Findings::new(reason));
        let plan = || {
            self.plan(request, stage)
                .unwrap_or_else(|obstacle| Findings::from(obstacle).into())
        };
        if self.preset == Preset::Native {
            pass(Reason::Disabled)
        } else if !self.targets.contains(route) {
            pass(Reason::NotTargeted)
        } else if let Some(key) = request.stored_history() {
            Findings::from(Obstacle::new(Reason::StoredHistory).with_detail(format!("`{key}`")))
                .into()
        } else if !(request.has_tools() || self.any_catalog) {
            pass(Reason::SideRequest)
        } else if request.constrains_reply() {
            // Its bytes are the caller's, but a promoted model may still call a Minimal tool.
            let main = Some(plan()).filter(|plan| plan.findings.reason == Reason::Promoted);
            Plan {
                translation: main.and_then(|plan| plan.translation),
                ..pass(Reason::SideRequest)
            }
        } else {
            plan()
        }
    }

    fn plan<'a>(
        &'a self,
        request: &Request<'a>,
        stage: Option<Stage>,
    ) -> Result<Plan<'a>, Obstacle> {
        if stage == Some(Stage::Native) {
            return Err(Obstacle::new(Reason::NativeConversation));
        }
        // With no handle, every history is taken to have begun with a bootstrap.
        let next = stage.unwrap_or(Stage::Bootstrap).after(self.event(request));
        let host = Host::new(self, request);
        let plan = if next == Stage::Native {
            Findings::new(Reason::AlreadyUnderWay).into()
        } else if next == Stage::Execute && stage.is_some() {
            // A handle remembers its bootstrap, so only a rule that is hidden right now can stop it.
            let plan = self.later(request, &host);
            if self.withholds_plan_mode(&plan.findings) {
                return Ok(Plan {
                    translation: plan.translation,
                    ..Findings::new(Reason::PlanMode).into()
                });
            }
            plan
        } else {
            // With no handle, whatever stops a bootstrap must stop its later rewrites too.
            let tools = host.surface()?;
            let context = self.injected.find(request);
            if self.would_hide_plan_mode(request, &context) {
                return Err(Obstacle::new(Reason::PlanMode));
            }
            if next == Stage::Execute {
                self.later(request, &host)
            } else {
                self.first(request, &host, tools, context)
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

    fn withholds_plan_mode(&self, findings: &Findings) -> bool {
        findings.withheld.iter().any(|withheld| match withheld {
            Withheld::SystemPrompt(text) => self.injected.says_plan_mode(text),
            _ => false,
        })
    }

    fn would_hide_plan_mode(&self, request: &Request<'_>, context: &Context) -> bool {
        let says = |text: &str| self.injected.says_plan_mode(text);
        let hides = |text: &str| match self.first_prompt {
            _ if self.later_prompt() == LaterPrompt::Withheld => says(text),
            FirstPrompt::Persona => says(text),
            FirstPrompt::Trimmed => text
                .lines()
                .any(|line| line.trim_start().starts_with("- ") && says(line)),
            FirstPrompt::Caller => false,
        };
        context.blocks.iter().any(|block| says(block))
            || request
                .opening_instructions()
                .iter()
                .any(|text| hides(text))
    }

    fn later<'a>(&'a self, request: &Request<'_>, host: &Host<'_>) -> Plan<'a> {
        let mut findings = Findings::new(Reason::Promoted);
        let own = request.prompt();
        let has_own = own.iter().any(|text| !text.trim().is_empty());
        let with_persona = |replay| {
            let prompt = self.persona();
            Some(Later { prompt, replay })
        };
        let later = match self.later_prompt() {
            _ if !has_own => with_persona(None),
            LaterPrompt::Restored => None,
            LaterPrompt::Replayed => with_persona(Some(own.join(BETWEEN_TEXTS))),
            LaterPrompt::Withheld => {
                let texts = own.into_iter().map(String::from);
                findings.withheld.extend(texts.map(Withheld::SystemPrompt));
                with_persona(None)
            }
        };
        if let Some(Later { prompt, replay }) = &later {
            let added = &mut findings.added;
            added.push(Added::Persona(Persona((*prompt).into())));
            added.extend(replay.as_ref().map(|_| Added::Replay));
        }
        Plan {
            rewrite: later.map(Rewrite::Later),
            translation: host.translation(Stage::Execute),
            ..findings.into()
        }
    }
}
