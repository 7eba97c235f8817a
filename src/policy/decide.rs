//! The decision for one request. It touches no state.

use super::{Findings, Policy, Preset, Reason, Withheld, minimal};
use crate::{
    Stage,
    route::Route,
    wire::request::{
        Request, Role,
        rewrite::{DROPPED_KEYS, Rewrite},
    },
};

#[derive(Debug)]
pub(crate) struct Plan<'a> {
    /// Its stage is set only where the request decides it.
    pub(crate) findings: Findings,
    pub(crate) rewrite: Option<Rewrite<'a>>,
}

impl Plan<'_> {
    fn pass(reason: Reason) -> Self {
        Self {
            findings: Findings::new(reason),
            rewrite: None,
        }
    }
}

impl Policy {
    /// Plans a request of a conversation in `stage`, or from its history alone.
    pub(crate) fn decide(
        &self,
        request: &Request<'_>,
        route: Route<'_>,
        stage: Option<Stage>,
    ) -> Plan<'_> {
        if self.preset == Preset::Native {
            return Plan::pass(Reason::Disabled);
        }
        if !self.targets.contains(route) {
            return Plan::pass(Reason::NotTargeted);
        }
        if request.constrains_reply() || !(request.has_tools() || self.any_catalog) {
            return Plan::pass(Reason::SideRequest);
        }
        let has_history = !request.history().is_empty();
        let can_answer =
            || self.any_catalog || request.catalog().iter().any(|t| t.name == minimal::SHELL);
        let (mut plan, next) = match stage {
            Some(Stage::Native) => return Plan::pass(Reason::NativeConversation),
            Some(Stage::Fresh) if has_history => {
                (Plan::pass(Reason::AlreadyUnderWay), Stage::Native)
            }
            Some(Stage::Execute) => (later(request), Stage::Execute),
            Some(Stage::Bootstrap) if has_history => (later(request), Stage::Execute),
            _ if !can_answer() => return Plan::pass(Reason::NoShell),
            None if has_history => (later(request), Stage::Execute),
            _ => (first(request), Stage::Bootstrap),
        };
        plan.findings.stage = Some(next);
        plan
    }
}

fn first(request: &Request<'_>) -> Plan<'static> {
    let system = request.messages.iter().filter(|m| m.role == Role::System);
    let fields = DROPPED_KEYS
        .into_iter()
        .filter(|key| request.root.get(key).is_some());
    let mut findings = Findings::new(Reason::FirstRequest);
    findings.withheld = system
        .map(|message| Withheld::SystemPrompt(message.text().into()))
        .chain(
            request
                .catalog()
                .into_iter()
                .map(|tool| Withheld::Tool(tool.name)),
        )
        .chain(fields.map(|key| Withheld::Field(key.into())))
        .collect();
    Plan {
        findings,
        rewrite: Some(Rewrite::First {
            prompt: minimal::PERSONA,
            tools: &minimal::PAIR,
        }),
    }
}

fn later(request: &Request<'_>) -> Plan<'static> {
    let mut findings = Findings::new(Reason::Promoted);
    let prompt = request.prompt().into_iter();
    findings.withheld = prompt
        .map(|text| Withheld::SystemPrompt(text.into()))
        .collect();
    Plan {
        findings,
        rewrite: Some(Rewrite::Later {
            prompt: minimal::PERSONA,
        }),
    }
}
