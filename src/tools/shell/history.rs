//! Which state a call was written for, by its chat's record and the calls since.

use sha2::{Digest, Sha256};

use super::effect::Effect;
use crate::{
    ToolCall,
    conversation::shell_record::ShellRecord,
    minimal::{self, arguments::Arguments},
    tools::{
        Guard,
        scope::{CallScope, EarlierCall},
    },
};

pub(super) struct Expected {
    pub(super) record: ShellRecord,
    pub(super) doubt: Option<Doubt>,
}

/// Why the record may not be the state that the model has in mind.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Doubt {
    /// An earlier call of this reply did not leave the state that it was meant to.
    BrokenReply,
    /// Calls that the record doesn't cover may have changed a shell, as in a chat that has no record.
    UnrecordedChange,
    /// The history was rewound or shortened, and no longer has the record's call.
    RemovedCall,
}

/// `latest` is the record of the shell that this process holds for the chat.
pub(super) fn expected(scope: Option<&CallScope>, latest: &ShellRecord, guard: &Guard) -> Expected {
    let Some(scope) = scope else {
        return Expected {
            record: latest.clone(),
            doubt: None,
        };
    };
    let saved = scope.saved();
    let own = saved.records.get(scope.call.name());
    let record = match own {
        Some(record) if scope.has_history => record,
        _ => latest,
    };
    let position = scope
        .earlier
        .iter()
        .rposition(|earlier| digest(&earlier.call) == record.call);
    let since = match position {
        _ if saved.is_updated => &[],
        Some(at) => &scope.earlier[at + 1..],
        None => &scope.earlier[..],
    };
    let is_from_this_reply = saved.is_updated
        || position.is_some_and(|at| own.is_some() && scope.earlier[at].is_in_this_reply);
    let changes: Vec<_> = since.iter().filter(|call| may_change_state(call)).collect();
    let has_state = record.folder.is_some() || record.has_more_state;
    // Another tool of this chat may have used the same shell since.
    let is_live = latest.process.is_some()
        && (saved.records.values()).any(|record| record.process == latest.process);
    let is_new_chat = scope.has_history && own.is_none() && position.is_none() && !is_live;

    // A live shell has seen every call that ran, so the others were turned away on their way to it.
    let is_unrecorded =
        |call: &&EarlierCall| !is_live && !call.is_in_this_reply && may_have_run(call, guard);

    let doubt = if changes.iter().any(is_unrecorded) {
        Some(Doubt::UnrecordedChange)
    } else if (is_from_this_reply && record.halts_reply)
        || changes.iter().any(|call| call.is_in_this_reply)
    {
        Some(Doubt::BrokenReply)
    } else if scope.has_history && own.is_some() && has_state && position.is_none() {
        (!saved.is_updated).then_some(Doubt::RemovedCall)
    } else {
        None
    };
    let record = if is_new_chat {
        ShellRecord::default()
    } else if is_live {
        latest.clone()
    } else {
        record.clone()
    };
    Expected { record, doubt }
}

/// Notes in `record` that it covers the scope's call, and gives the chat a copy.
pub(super) fn save(scope: Option<&CallScope>, record: &mut ShellRecord) {
    if let Some(scope) = scope {
        record.call = digest(&scope.call);
        let mut saved = scope.saved();
        saved.is_updated = true;
        let tool = scope.call.name().into();
        saved.records.insert(tool, record.clone());
    }
}

/// Some servers give the same ids in every reply, so an id alone does not name a call.
fn digest(call: &ToolCall) -> String {
    let hash = Sha256::digest([call.id(), call.arguments()].join("\n"));
    hash[..8].iter().map(|byte| format!("{byte:02x}")).collect()
}

fn command_of(call: &ToolCall) -> Option<String> {
    let mut arguments = Arguments::parse(call.arguments()).ok()?;
    arguments.text("command").ok()
}

fn may_change_state(earlier: &EarlierCall) -> bool {
    command_of(&earlier.call).is_none_or(|command| Effect::of(&command) != Effect::None)
}

fn may_have_run(earlier: &EarlierCall, guard: &Guard) -> bool {
    let is_accepted = match command_of(&earlier.call) {
        Some(command) => guard.check(&command).is_ok(),
        // A tool that wraps the shell may take other arguments.
        None => earlier.call.name() != minimal::SHELL,
    };
    earlier.may_have_run && is_accepted
}
