//! The decision for one request. It touches no state.

use super::{
    Added, Findings, FirstPrompt, LaterPrompt, Obstacle, Persona, Policy, Preset, PromoteOn,
    Reason, Withheld, context::Context, host::Host,
};
use crate::{
    Stage,
    route::Route,
    wire::{
        CallMap,
        reply::Answer,
        request::{Request, Role, rewrite::Rewrite},
    },
};

#[derive(Debug)]
pub(crate) struct Plan<'a> {
    /// Its stage is set only where the request decides it.
    pub(crate) findings: Findings,
    pub(crate) rewrite: Option<Rewrite<'a>>,
    /// Set where the reply may promote.
    pub(crate) promote_on: Option<PromoteOn>,
    pub(crate) translation: Option<Box<dyn CallMap>>,
}

impl From<Findings> for Plan<'_> {
    fn from(findings: Findings) -> Self {
        Self {
            findings,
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
        let is_promoted = match stage {
            Some(Stage::Native) => return Err(Obstacle::new(Reason::NativeConversation)),
            Some(Stage::Fresh) if !request.history().is_empty() => {
                return Ok(Findings::new(Reason::AlreadyUnderWay)
                    .with_stage(Stage::Native)
                    .into());
            }
            Some(Stage::Execute) => true,
            _ => self.is_promoted_by_history(request),
        };

        let host = Host::new(self, request);
        if is_promoted && stage.is_some() {
            // A handle remembers its bootstrap, so only a rule that is hidden right now can stop it.
            let plan = self.later(request, &host);
            let says_plan_mode = |withheld: &Withheld| matches!(withheld, Withheld::SystemPrompt(text) if self.injected.says_plan_mode(text));
            if plan.findings.withheld.iter().any(says_plan_mode) {
                return Ok(Plan {
                    translation: plan.translation,
                    ..Findings::new(Reason::PlanMode).into()
                });
            }
            return Ok(plan);
        }

        // With no handle, whatever stops a bootstrap must stop its later rewrites too.
        let tools = host.surface()?;
        let context = self.injected.find(request);
        if self.would_hide_plan_mode(request, &context) {
            return Err(Obstacle::new(Reason::PlanMode));
        }
        Ok(if is_promoted {
            self.later(request, &host)
        } else {
            self.first(request, &host, tools, context)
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
            || request.opening_system().iter().any(|text| hides(text))
    }

    fn is_promoted_by_history(&self, request: &Request<'_>) -> bool {
        let rule = self.promote_on();
        request
            .history()
            .iter()
            .enumerate()
            .any(|(at, message)| match message.role {
                Role::Assistant if request.calls(message).is_empty() => {
                    rule.is_met_by(Answer::Message)
                }
                Role::Assistant => rule.is_met_by(Answer::ToolCall),
                // A history that opens with a result has lost its call to compaction.
                _ => at == 0 && rule.is_met_by(Answer::ToolCall),
            })
    }

    fn later<'a>(&'a self, request: &Request<'_>, host: &Host<'_>) -> Plan<'a> {
        let mut findings = Findings::new(Reason::Promoted).with_stage(Stage::Execute);
        let own = request.prompt();
        let has_own = own.iter().any(|text| !text.trim().is_empty());
        let with_persona = |replay| {
            Some(Rewrite::Later {
                prompt: self.persona(),
                replay,
            })
        };
        let rewrite = match self.later_prompt() {
            _ if !has_own => with_persona(None),
            LaterPrompt::Restored => None,
            LaterPrompt::Replayed => with_persona(Some(own.join("\n\n"))),
            LaterPrompt::Withheld => {
                findings.withheld.extend(
                    own.into_iter()
                        .map(|text| Withheld::SystemPrompt(text.into())),
                );
                with_persona(None)
            }
        };
        if let Some(Rewrite::Later { prompt, replay }) = &rewrite {
            findings
                .added
                .push(Added::Persona(Persona((*prompt).into())));
            findings
                .added
                .extend(replay.as_ref().map(|_| Added::Replay));
        }
        Plan {
            rewrite,
            translation: host.translation(Stage::Execute),
            ..findings.into()
        }
    }
}
