//! What became of a session's requests.

use std::fmt;

use dsh_mimic::{Decision, Host, Provider, Reason};

use super::Model;
use crate::{exactness, proxy::Counts};

/// Reasons that keep no conversation from its bootstrap.
const ORDINARY: [&str; 6] = [
    "first-request",
    "not-promoted",
    "promoted",
    "redone",
    "not-chat",
    "side-request",
];

/// Why a request passed untouched, and what to set.
pub(crate) fn advice(reason: &str) -> Option<&'static str> {
    Some(match reason {
        "disabled" => "the preset is native; choose another with --preset",
        "not-targeted" => "the model is no target; name it with --model, or in `targets`",
        "no-shell" => {
            "no shell tool was found; allow the agent's, or name it in `shell_tool`: shell_tool = { name = \"TOOL\", argument = \"command\" }"
        }
        "unusable-shell" => "the shell tool can't take the surface's calls; --journal records why",
        "missing-tool" => "the agent lacks a tool of the surface; change `surface`",
        "plan-mode" => "the model must see plan mode's rule; start outside plan mode",
        "subagent" => "a subagent keeps its role; `subagents = \"bootstrap\"` opts in",
        "already-under-way" => "the model had already spoken; start a new conversation",
        "stored-history" => "the history is at the provider; have the agent send all of it",
        "unreadable" => "the body can't be read; --journal records why",
        _ => return None,
    })
}

/// A known agent's profile has all the tools that can be used.
fn may_have_more_tools(host: &Host) -> bool {
    host.name().is_none() && (host.read_tool().is_none() || host.edit_tool().is_none())
}

pub(crate) struct SessionSummary {
    pub(super) counts: Counts,
    pub(super) model: Model,
    pub(crate) is_journal_whole: bool,
}

impl SessionSummary {
    pub(crate) fn requests_sent(&self) -> u64 {
        self.counts.reasons.values().sum()
    }

    fn requests(&self, reason: &str) -> u64 {
        self.counts.reasons.get(reason).copied().unwrap_or(0)
    }

    /// Why there was no bootstrap, where no other line says.
    fn why_none(&self) -> Option<&'static str> {
        let Counts {
            reasons, failures, ..
        } = &self.counts;
        let has_other_reason = reasons.keys().any(|reason| !ORDINARY.contains(reason));
        if has_other_reason || !failures.is_empty() || self.requests("first-request") > 0 {
            None
        } else if self.requests("promoted") + self.requests("not-promoted") > 0 {
            Some("the conversation was resumed, and only a new one has a first request")
        } else if self.requests("side-request") > 0 {
            Some("no request offered the model a free choice of tools; give the agent its shell")
        } else if self.requests("not-chat") > 0 {
            Some(
                "the requests that came passed untouched, since none asked for a reply in chat completions, Messages or Responses",
            )
        } else {
            Some(
                "no request for a reply reached the proxy; if the agent made one, its own settings sent it elsewhere",
            )
        }
    }

    fn on_bootstrap(&self) -> Vec<String> {
        let mut lines = Vec::from_iter(self.why_none().map(String::from));
        let bootstrap = self.counts.bootstrap.as_ref();
        lines.extend(self.on_exactness());
        let host = bootstrap.and_then(Decision::host);
        if let Some(advice) = host.and_then(Host::advice) {
            lines.extend(advice.lines().map(String::from));
        } else if let Some(host) = host.filter(|host| may_have_more_tools(host)) {
            let advice = "name any other file tool in `read_tool`, `write_tool` or `edit_tool`";
            lines.push(format!("{host}; {advice}"));
        }
        lines
    }

    fn on_exactness(&self) -> Option<String> {
        let Counts {
            bootstrapped,
            inexact,
            ..
        } = self.counts;
        Some(match &self.counts.inexact_example {
            Some(example) if (1..bootstrapped).contains(&inexact) => format!(
                "request 1 is not exact in {inexact} of the {bootstrapped}: {}",
                exactness::cause(example)
            ),
            Some(example) => exactness::sentence(example),
            None => exactness::sentence(self.counts.bootstrap.as_ref()?),
        })
    }

    fn on_images(&self) -> Option<String> {
        let line = "an image was sent to V4 Pro, which reads only text and did not see it";
        self.counts.has_unseen_image.then(|| line.into())
    }

    fn on_untouched(&self) -> impl Iterator<Item = String> {
        let reasons = self.counts.reasons.iter();
        let reasons = reasons.filter(|(reason, _)| !ORDINARY.contains(reason));
        reasons.map(|(reason, &requests)| {
            let requests = count(requests, "request");
            let usual = advice(reason).unwrap_or("--journal records more");
            let example = self.counts.examples.get(reason);
            let advice = example
                .and_then(|it| self.advice_on(it))
                .unwrap_or(usual.into());
            format!("{requests} passed untouched ({reason}): {advice}")
        })
    }

    /// Advice that names what this request had.
    fn advice_on(&self, example: &Decision) -> Option<String> {
        match example.reason() {
            Reason::UnusableShell => Some(example.host()?.advice()?.into()),
            Reason::Disabled if self.counts.was_switched_off => Some("it was switched off".into()),
            Reason::NotTargeted => {
                let (_, asked) = example.route()?.split_once('/')?;
                let ours = &self.model.name;
                (asked != ours).then(|| {
                    format!(
                        "the agent asked for {asked:?}. Give its own model option {ours}, or name \
                         that model with --model, or in `targets`"
                    )
                })
            }
            _ => None,
        }
    }

    fn on_model(&self) -> Option<String> {
        let Model { provider, name, .. } = &self.model;
        let (build, measured) = (provider.older_build(name)?, provider.default_model());
        Some(format!(
            "{name} is an older build of V4 Pro, {build}; the technique was measured on {measured}"
        ))
    }

    fn on_second_tries(&self) -> Option<String> {
        let tries = self.counts.second_tries.iter();
        let tries: Vec<_> = tries.map(|(cause, n)| format!("{n} {cause}")).collect();
        (!tries.is_empty()).then(|| format!("second tries, each billed: {}", tries.join(", ")))
    }

    fn on_failures(&self) -> impl Iterator<Item = String> {
        self.counts.failures.iter().map(|(failure, &requests)| {
            // The proxy's own refusals have their cause after the status.
            let cause = match (failure.as_str(), &self.model.key_variable) {
                ("401", Some(variable)) => format!(": the provider refused the key in {variable}"),
                ("401", None) => ": no key was sent; name its variable with --key-variable".into(),
                ("402", _) if self.model.provider == Provider::OpenRouter => {
                    ": the account's balance is empty, or was held for requests in flight".into()
                }
                ("402", _) => ": the account's balance is empty".into(),
                _ => String::new(),
            };
            format!(
                "{} failed with {failure}{cause}",
                count(requests, "request")
            )
        })
    }

    fn on_tokens(&self) -> Option<String> {
        let usage = self.counts.usage;
        let input = usage.prompt_tokens().filter(|&tokens| tokens > 0)?;
        let share = 100.0 * usage.cache_hit_rate().unwrap_or(0.0);
        let output = usage.completion_tokens().unwrap_or(0);
        Some(format!(
            "tokens: {input} in ({share:.0}% cache hits), {output} out"
        ))
    }
}

impl fmt::Display for SessionSummary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let conversations = count(self.counts.bootstrapped, "conversation");
        let mut lines = vec![format!("dsh-mimic: {conversations} bootstrapped")];
        lines.extend(self.on_bootstrap());
        lines.extend(self.on_model());
        lines.extend(self.on_images());
        lines.extend(self.on_untouched());
        lines.extend(self.on_second_tries());
        lines.extend(self.on_failures());
        lines.extend(self.on_tokens());
        f.write_str(&lines.join("\n  "))
    }
}

fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_reason_that_a_proxy_gives_has_its_own_advice() {
        let error = "?".parse::<Reason>().unwrap_err().to_string();
        let (_, names) = error.rsplit_once(": ").unwrap();
        let unadvised: Vec<_> = names
            .split(", ")
            .filter(|name| !ORDINARY.contains(name) && advice(name).is_none())
            .collect();
        // Only a layer that keeps state gives these.
        assert_eq!(unadvised, ["native-conversation"]);
    }
}
