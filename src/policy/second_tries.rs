//! Which replies get a second try, and how long a bootstrap may wait because of that.

use super::{Policy, Preset, PromoteOn};
use crate::{
    ToolCall, minimal,
    wire::{
        reply::{CallFinding, DiscardRules, SecondTryCause},
        request::{Item, ItemKind, Request},
    },
};

/// How many of the user's turns are sent as bootstrap requests while the model makes no call.
const MAX_WAITING_TURNS: usize = 3;

/// Which try of a request this is. The default is the first.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Try {
    /// Why the try before it was discarded, if there was one.
    pub(crate) cause: Option<SecondTryCause>,
    /// Whether to send it with the caller's rules and tools, since the bootstrap reply did more
    /// than look.
    pub(crate) is_redo: bool,
}

impl Policy {
    fn retries_dead(&self) -> bool {
        self.retry_dead.unwrap_or(self.preset == Preset::Everyday)
    }

    fn redoes_first_answer(&self) -> bool {
        let is_set = self
            .redo_first_answer
            .unwrap_or(self.preset == Preset::Everyday);
        is_set && self.preset != Preset::Native
    }

    /// The promotion rule in force. A bootstrap waits only if its answers are redone, since several
    /// turns without the caller's rules would be worse than one.
    pub(super) fn promotion_rule(&self) -> PromoteOn {
        match self.promote_on() {
            PromoteOn::Work if !self.redoes_first_answer() => PromoteOn::Either,
            rule => rule,
        }
    }

    /// Whether the reply to a bootstrap request with this history may only look.
    pub(super) fn guards_first_reply(&self, request: &Request<'_>) -> bool {
        self.redoes_first_answer() && !request.history().iter().any(is_work)
    }

    /// The rules for discarding the reply, or `None` if it needs no filter. A redo always gets
    /// rules, since its reply must be joined to the first try's.
    pub(super) fn discard_rules(
        &self,
        request: &Request<'_>,
        is_look: Option<fn(&ToolCall) -> bool>,
        this_try: Try,
    ) -> Option<DiscardRules> {
        let dead_reply = self.retries_dead();
        (dead_reply || is_look.is_some() || this_try.is_redo).then(|| DiscardRules {
            dead_reply,
            may_stop_silently: request.may_stop_silently(),
            is_look,
            finding: CallFinding::default(),
            tools: [minimal::SHELL, minimal::EDITOR].map(String::from).into(),
        })
    }
}

fn is_work(item: &Item<'_>) -> bool {
    matches!(item.kind, ItemKind::Call | ItemKind::Result)
}

/// The leading items that a bootstrap covers: up to the first call, or the reply to the last turn
/// that may wait.
pub(super) fn waiting_items<'r, 'a>(request: &'r Request<'a>) -> &'r [Item<'a>] {
    let last_reply = reply_starts(request).nth(MAX_WAITING_TURNS - 1);
    let items = &request.items[..last_reply.unwrap_or(request.items.len())];
    &items[..items.iter().position(is_work).unwrap_or(items.len())]
}

/// How many more turns may be sent as bootstrap requests, counting this request.
pub(super) fn turns_left(request: &Request<'_>) -> usize {
    MAX_WAITING_TURNS - reply_starts(request).take(MAX_WAITING_TURNS).count()
}

/// Where the model begins to reply to each of the user's turns. Joined tries are one reply.
fn reply_starts(request: &Request<'_>) -> impl Iterator<Item = usize> {
    let mut is_users_turn = true;
    let items = request.items.iter().enumerate();
    items.filter_map(move |(at, item)| {
        is_users_turn |= item.kind == ItemKind::UserText;
        (item.kind.is_models() && std::mem::take(&mut is_users_turn)).then_some(at)
    })
}
