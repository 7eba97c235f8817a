//! What DeepSeek demands of a conversation, whichever format it came in.

use std::collections::HashSet;

use crate::{
    ReasoningRule,
    ids::Ids,
    refusal::{Refusal, refuse_if},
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
    pub(crate) reasoning_field: &'static str,
    pub(crate) unanswered_call: &'static str,
    pub(crate) stray_result: &'static str,
}

/// `rule` is `None` for a request that needn't pass reasoning back.
pub(crate) fn check(
    entries: &[Entry],
    rule: Option<ReasoningRule>,
    ids: &Ids,
    wording: &Wording,
) -> Result<(), Refusal> {
    pairing(entries, wording)?;
    if rule.is_some_and(|rule| lacks_reasoning(entries, rule, ids)) {
        return Err(Refusal::upstream(format!(
            "The `{}` in the thinking mode must be passed back to the API.",
            wording.reasoning_field
        )));
    }
    Ok(())
}

/// Each call needs one result, in any order, before an entry of any other kind.
fn pairing(entries: &[Entry], wording: &Wording) -> Result<(), Refusal> {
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
        }
    }
    refuse_if(!waiting.is_empty(), wording.unanswered_call)
}

fn lacks_reasoning(entries: &[Entry], rule: ReasoningRule, ids: &Ids) -> bool {
    let lacks = |entry: &Entry| {
        matches!(
            entry,
            Entry::Assistant {
                reasoned: false,
                ..
            }
        )
    };
    let remembered = |entry: &Entry| {
        matches!(entry, Entry::Assistant { calls, .. }
            if !calls.is_empty() && calls.iter().all(|id| ids.issued(id)))
    };
    match rule {
        ReasoningRule::Stated => entries.iter().any(lacks),
        ReasoningRule::Measured => entries
            .iter()
            .rev()
            .take_while(|entry| !matches!(entry, Entry::User))
            .any(|entry| lacks(entry) && !remembered(entry)),
    }
}
