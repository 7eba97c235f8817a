//! Plans a bootstrap request: its prompt, its tools, and what it withholds.

use std::borrow::Cow;

use super::{
    Added, DecisionParts, FirstPrompt, PassCause, Persona, Policy, PromoteOn, Reason, Surface,
    Withheld, plan::Plan, second_tries, surface,
};
use crate::{
    host::{self, Caller, InjectedContext},
    minimal,
    wire::request::{BETWEEN_TEXTS, DROPPED_KEYS, FirstRewrite, ItemKind, Request, Rewrite, Tools},
};

/// What a bootstrap sends and withholds of a request's opening. That is the items before the
/// model's first reply or, under `PromoteOn::Work`, those of the turns before its first call.
pub(super) struct Opening<'a> {
    tools: Tools<'a>,
    prompt: Cow<'a, str>,
    /// The text that is removed from the caller's prompt.
    cut: Vec<String>,
    /// The instructions that came after the model's first reply, but still within the opening.
    waiting_instructions: Vec<String>,
    context: InjectedContext,
    /// Whether the opening is all of the request.
    is_whole_request: bool,
}

impl Opening<'_> {
    pub(super) fn hidden_texts(&self) -> impl Iterator<Item = &String> {
        let instructions = self.cut.iter().chain(&self.waiting_instructions);
        instructions.chain(&self.context.blocks)
    }
}

impl Policy {
    pub(super) fn opening<'a>(
        &'a self,
        request: &Request<'_>,
        caller: &Caller<'_, 'a>,
        rule: PromoteOn,
    ) -> Result<Opening<'a>, PassCause> {
        let tools = self.surface_for(caller)?;
        let own = request.opening_instructions();
        let (kept, cut) = match self.first_prompt {
            FirstPrompt::Persona => (String::new(), own.into_iter().map(String::from).collect()),
            FirstPrompt::Caller => (own.join(BETWEEN_TEXTS), Vec::new()),
            FirstPrompt::Trimmed => {
                let not_offered = surface::not_offered(caller, &tools);
                let is_cut =
                    |line: &&str| listed_tool(line).is_some_and(|name| not_offered.contains(name));
                let own = own.join(BETWEEN_TEXTS);
                let (cut, kept): (String, String) = own.split_inclusive('\n').partition(is_cut);
                (kept, Vec::from_iter((!cut.is_empty()).then_some(cut)))
            }
        };
        let prompt = if kept.trim().is_empty() {
            self.persona().into()
        } else {
            kept.into()
        };
        let items = match rule {
            PromoteOn::Work => second_tries::waiting_items(request),
            _ => request.opening(),
        };
        let waiting = items.iter().skip(request.opening().len());
        let instructions = waiting.filter(|item| item.kind == ItemKind::Instruction);
        Ok(Opening {
            tools,
            prompt,
            cut,
            waiting_instructions: instructions.map(|item| item.text().into()).collect(),
            context: self.context_markers.find(items),
            is_whole_request: items.len() == request.items.len()
                && !host::is_compacted(request, &self.context_markers),
        })
    }

    pub(super) fn first<'a>(
        &'a self,
        request: &Request<'_>,
        caller: &Caller<'_, '_>,
        opening: Opening<'a>,
    ) -> Plan<'a> {
        let Opening {
            tools,
            prompt,
            cut,
            context,
            is_whole_request,
            ..
        } = opening;
        let context = if is_whole_request {
            context
        } else {
            InjectedContext::default()
        };
        let is_request_1 = is_whole_request && request.history().is_empty();
        let mut decision = DecisionParts::new(if is_request_1 {
            Reason::FirstRequest
        } else {
            Reason::NotPromoted
        });
        decision.is_minimal = is_whole_request
            && prompt == minimal::PERSONA
            && matches!(self.surface, Surface::Pair | Surface::ShellOnly);
        decision.unknown_tags = context.unknown_tags;

        let withheld = &mut decision.withheld;
        withheld.extend(cut.into_iter().map(Withheld::SystemPrompt));
        let kept_instructions = self.later_instructions(request, &prompt, withheld);
        withheld.extend(context.blocks.into_iter().map(Withheld::Context));
        let replaced = surface::replaced(caller, &tools).into_iter();
        withheld.extend(replaced.map(|name| Withheld::Tool(name.into())));
        let dropped = DROPPED_KEYS
            .into_iter()
            .filter(|key| request.root.get(key).is_some());
        withheld.extend(dropped.map(|key| Withheld::Field(key.into())));

        let cap = self.output_cap;
        let is_capped = cap > 0 && is_whole_request && !request.limits_above(cap).is_empty();
        let output_cap = is_capped.then_some(cap);
        let added = &mut decision.added;
        if prompt == self.persona() {
            added.push(Added::Persona(Persona(self.persona().into())));
        }
        if let Tools::Defined(tools) = tools {
            added.extend(tools.iter().map(|tool| Added::Tool(tool.name().into())));
        }
        added.extend(output_cap.map(Added::OutputCap));

        Plan {
            rewrite: Some(Rewrite::First(FirstRewrite {
                prompt,
                tools,
                kept_instructions,
                shortened: context.shortened,
                output_cap,
                past_calls: caller.past_calls().filter(|_| self.translates()),
            })),
            ..decision.into()
        }
    }

    /// The positions of the instructions in the history that are kept. The others are added to
    /// `withheld`.
    fn later_instructions(
        &self,
        request: &Request<'_>,
        sent_prompt: &str,
        withheld: &mut Vec<Withheld>,
    ) -> Vec<usize> {
        let mut is_shown = self.plan_phrases.are_in(sent_prompt);
        let mut kept = Vec::new();
        for (at, item) in (request.opening().len()..).zip(request.history()) {
            if item.kind != ItemKind::Instruction {
                continue;
            }
            // Plan mode may begin at any turn, and the model must see that and its end.
            let text = item.text();
            is_shown = is_shown || self.plan_phrases.are_in(&text);
            if is_shown {
                kept.push(at);
            } else {
                withheld.push(Withheld::SystemPrompt(text.into()));
            }
        }
        kept
    }
}

/// The tool that a line such as `- read: Reads a file` is about.
fn listed_tool(line: &str) -> Option<&str> {
    let (name, _) = line.trim_start().strip_prefix("- ")?.split_once(':')?;
    Some(name.trim_matches(['`', '*']))
}
