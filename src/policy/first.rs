//! The plan for a request in request 1's shape.

use std::{borrow::Cow, collections::HashSet};

use super::{
    Added, Findings, FirstPrompt, Persona, Policy, PromoteOn, Reason, Withheld, context::Context,
    decide::Plan, host::Host,
};
use crate::{
    Stage,
    wire::request::{BETWEEN_TEXTS, DROPPED_KEYS, First, Kind, Request, Rewrite, Tools},
};

impl Policy {
    pub(super) fn first<'a>(
        &'a self,
        request: &Request<'_>,
        host: &Host<'_>,
        tools: Tools<'a>,
        context: Context,
    ) -> Plan<'a> {
        let is_request_1 = request.history().is_empty();
        let reason = if is_request_1 {
            Reason::FirstRequest
        } else {
            Reason::NotPromoted
        };
        let mut findings = Findings::new(reason);
        let withheld = &mut findings.withheld;

        let prompt = self.first_prompt_text(request, &host.not_offered(&tools), withheld);
        let mut kept_instructions = Vec::new();
        for (at, item) in request
            .items
            .iter()
            .enumerate()
            .skip(request.opening().len())
        {
            match (item.kind == Kind::Instruction).then(|| item.text()) {
                // Plan mode may begin at any turn, and the model must see that and its end.
                Some(text)
                    if !kept_instructions.is_empty() || self.injected.says_plan_mode(&text) =>
                {
                    kept_instructions.push(at)
                }
                Some(text) => withheld.push(Withheld::SystemPrompt(text.into())),
                None => {}
            }
        }
        let context = if is_request_1 {
            context
        } else {
            Context::default()
        };
        withheld.extend(context.blocks.into_iter().map(Withheld::Context));
        withheld.extend(
            host.replaced(&tools)
                .map(|name| Withheld::Tool(name.into())),
        );
        let dropped = DROPPED_KEYS
            .into_iter()
            .filter(|key| request.root.get(key).is_some());
        withheld.extend(dropped.map(|key| Withheld::Field(key.into())));

        let output_cap = Some(self.output_cap)
            .filter(|&cap| cap > 0 && is_request_1 && !request.limits_above(cap).is_empty());
        let added = &mut findings.added;
        added.extend(
            (prompt == self.persona()).then(|| Added::Persona(Persona(self.persona().into()))),
        );
        if let Tools::Defined(tools) = tools {
            added.extend(tools.iter().map(|tool| Added::Tool(tool.name().into())));
        }
        added.extend(output_cap.map(Added::OutputCap));

        Plan {
            rewrite: Some(Rewrite::First(First {
                prompt,
                tools,
                kept_instructions,
                shortened: context.shortened,
                output_cap,
                past_calls: host.past_calls(),
            })),
            promote_on: Some(self.promote_on()).filter(|&rule| rule != PromoteOn::Never),
            translation: host.translation(Stage::Bootstrap),
            ..findings.into()
        }
    }

    fn first_prompt_text(
        &self,
        request: &Request<'_>,
        not_offered: &HashSet<&str>,
        withheld: &mut Vec<Withheld>,
    ) -> Cow<'_, str> {
        let own = request.opening_instructions();
        if self.first_prompt == FirstPrompt::Persona {
            withheld.extend(
                own.into_iter()
                    .map(|text| Withheld::SystemPrompt(text.into())),
            );
            return self.persona().into();
        }
        let own = own.join(BETWEEN_TEXTS);
        let is_trimmed = |line: &&str| {
            let listed = line
                .trim_start()
                .strip_prefix("- ")
                .and_then(|item| item.split_once(':'));
            self.first_prompt == FirstPrompt::Trimmed
                && listed
                    .is_some_and(|(name, _)| not_offered.contains(name.trim_matches(['`', '*'])))
        };
        let (trimmed, kept): (String, String) = own.split_inclusive('\n').partition(is_trimmed);
        withheld.extend((!trimmed.is_empty()).then_some(Withheld::SystemPrompt(trimmed)));
        if kept.trim().is_empty() {
            self.persona().into()
        } else {
            kept.into()
        }
    }
}
