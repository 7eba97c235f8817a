//! What DeepSeek demands of a conversation, whichever format it came in.

use std::collections::HashSet;

use crate::{
    ids::{self, Ids},
    refusal::{Refusal, refuse_if},
    rules::ReasoningRule,
};

pub(crate) enum Entry<'a> {
    /// Something the user said, which starts a new turn.
    User,
    Assistant {
        reasoned: bool,
        calls: Vec<&'a str>,
    },
    /// A tool's result, with the id of the call if it can answer one.
    Result(Option<&'a str>),
    /// Ends a run of results without starting a turn.
    Other,
}

/// A format's words for a broken history.
pub(crate) struct Wording {
    pub(crate) repeated_call: &'static str,
    pub(crate) unanswered_call: &'static str,
    pub(crate) stray_result: &'static str,
}

/// Each call needs one result, in any order, before an entry of any other kind.
pub(crate) fn pairing(entries: &[Entry], wording: &Wording) -> Result<(), Refusal> {
    let mut waiting = HashSet::<&str>::new();
    for entry in entries {
        if let Entry::Result(id) = entry {
            refuse_if(
                !id.is_some_and(|id| waiting.remove(id)),
                wording.stray_result,
            )?;
            continue;
        }
        refuse_if(!waiting.is_empty(), wording.unanswered_call)?;
        if let Entry::Assistant { calls, .. } = entry {
            waiting.extend(calls);
            refuse_if(waiting.len() < calls.len(), wording.repeated_call)?;
        }
    }
    refuse_if(!waiting.is_empty(), wording.unanswered_call)
}

/// What decides which assistant turns must carry their reasoning.
pub(crate) struct PassBack<'a> {
    /// The format's name for reasoning.
    pub(crate) field: &'static str,
    pub(crate) has_tools: bool,
    /// Whether turns before the last user message count, given tools.
    pub(crate) every_turn: bool,
    /// The server's ids, if it remembers the reasoning of calls that it made.
    pub(crate) remembered: Option<&'a Ids>,
}

impl<'a> PassBack<'a> {
    pub(crate) fn new(
        field: &'static str,
        has_tools: bool,
        rule: ReasoningRule,
        ids: &'a Ids,
    ) -> Self {
        Self {
            field,
            has_tools,
            every_turn: rule == ReasoningRule::Stated,
            remembered: (rule == ReasoningRule::Measured).then_some(ids),
        }
    }

    /// For a request that thinks.
    pub(crate) fn check(&self, entries: &[Entry]) -> Result<(), Refusal> {
        let last_user = entries
            .iter()
            .rposition(|entry| matches!(entry, Entry::User));
        let start = if self.every_turn && self.has_tools {
            0
        } else {
            last_user.unwrap_or(0)
        };
        if entries[start..].iter().any(|entry| self.lacks(entry)) {
            return Err(Refusal::upstream(format!(
                "The `{}` in the thinking mode must be passed back to the API.",
                self.field
            )));
        }
        Ok(())
    }

    fn lacks(&self, entry: &Entry) -> bool {
        let Entry::Assistant {
            reasoned: false,
            calls,
        } = entry
        else {
            return false;
        };
        if calls.is_empty() {
            return self.has_tools;
        }
        let remembered = self
            .remembered
            .is_some_and(|ids| calls.iter().all(|id| ids.issued(id)));
        !remembered && !calls.iter().any(|id| ids::had_no_reasoning(id))
    }
}
