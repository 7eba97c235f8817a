//! DeepSeek wants a reply's calls to end it, and their results to come straight after.
//!
//! A *turn* here runs from a call to the last result that is still owed. What the model said inside
//! one goes before it, and what anyone else said goes after it.

use std::{borrow::Cow, collections::HashMap, ops::Range};

use super::Repairs;
use crate::wire::{
    format::ResultLayout,
    json,
    request::{Item, ItemKind, Request},
    splice::{Splice, span},
};

const REPAIR: &str = "note-order";

/// Messages that stand for the items that DeepSeek would drop, by the item's position.
type Recast = HashMap<usize, String>;

pub(super) fn order_turns<'a>(request: &Request<'a>, repairs: &mut Repairs<'a>) {
    let items = &request.items;
    let recast = |(at, item)| Some((at, request.format.api().as_readable_message(item)?));
    let mut recast: Recast = items.iter().enumerate().filter_map(recast).collect();
    for _ in &recast {
        repairs.make("agent-message");
    }
    if !recast.is_empty() || may_be_misplaced(request) {
        let answered = answered_calls(request);
        for turn in turns(&answered) {
            let written = &items[turn.clone()];
            let ordered = ordered(request, turn, &answered, &mut recast);
            if !ordered.iter().eq(written.iter().map(|item| item.source)) {
                let start = span(request.source, written[0].source).start;
                let end = span(request.source, written[written.len() - 1].source).end;
                repairs
                    .make(REPAIR)
                    .replace_range(start..end, ordered.join(","));
            }
        }
    }
    for (at, message) in recast {
        repairs.splice.replace(items[at].source, message);
    }
}

/// A quick test on item kinds alone, so that most requests needn't have their call ids parsed.
fn may_be_misplaced(request: &Request<'_>) -> bool {
    let result_layout = request.format.keys().result_layout;
    let mut kinds = request.items.iter().map(|item| item.kind);
    if result_layout == ResultLayout::Items {
        let mut owed = 0_usize;
        return kinds.any(|kind| {
            owed = (owed + usize::from(kind == ItemKind::Call))
                .saturating_sub(usize::from(kind == ItemKind::Result));
            // An item of another kind may be the result of a search for tools.
            kind == ItemKind::Other
                || (owed > 0 && !matches!(kind, ItemKind::Call | ItemKind::Result))
        });
    }
    let mut pairs = kinds.clone().zip(kinds.skip(1));
    pairs.any(|pair| match pair {
        (ItemKind::Call, ItemKind::Result) => false,
        (ItemKind::Result, ItemKind::Result) => result_layout == ResultLayout::OneMessage,
        (earlier, later) => earlier == ItemKind::Call || later == ItemKind::Result,
    })
}

/// For each item that has results, the position of the earliest call that it answers.
fn answered_calls(request: &Request<'_>) -> Vec<Option<usize>> {
    let mut calls = HashMap::new();
    let answered = request
        .items
        .iter()
        .enumerate()
        .map(|(at, item)| match item.kind {
            ItemKind::Call => {
                let made = request.format.api().calls(item).into_iter();
                calls.extend(made.filter_map(|call| Some((call.id()?, at))));
                None
            }
            ItemKind::Aside => {
                calls.extend(search_id(request, item).map(|id| (id, at)));
                None
            }
            ItemKind::Other => calls.remove(&search_id(request, item)?),
            _ => request
                .results(item)
                .into_iter()
                .filter_map(|(id, _)| calls.remove(&id))
                .min(),
        });
    answered.collect()
}

/// The id that pairs a search for tools with what it found.
fn search_id<'a>(request: &Request<'a>, item: &Item<'a>) -> Option<Cow<'a, str>> {
    item.fields().text(request.format.keys().result_id)
}

fn turns(answered: &[Option<usize>]) -> Vec<Range<usize>> {
    let mut turns: Vec<Range<usize>> = Vec::new();
    for (at, call) in answered.iter().enumerate() {
        let Some(mut start) = *call else {
            continue;
        };
        while let Some(overlapped) = turns.pop_if(|turn| turn.end > start) {
            start = start.min(overlapped.start);
        }
        turns.push(start..at + 1);
    }
    turns
}

/// A turn's items in the order that DeepSeek accepts. Entries of `recast` that are used are
/// removed.
fn ordered<'a>(
    request: &Request<'a>,
    turn: Range<usize>,
    answered: &[Option<usize>],
    recast: &mut Recast,
) -> Vec<Cow<'a, str>> {
    let items = &request.items;
    let (mut ordered, mut paired, mut notes) = (Vec::new(), Vec::new(), Vec::new());
    for at in turn {
        let item = &items[at];
        match (recast.remove(&at), item.kind) {
            (Some(message), _) => notes.push(message.into()),
            (None, ItemKind::Instruction | ItemKind::UserText) => notes.push(item.source.into()),
            (None, ItemKind::Answer) => ordered.push(item.source.into()),
            (None, ItemKind::Aside) if search_id(request, item).is_none() => {
                ordered.push(item.source.into())
            }
            (None, _) => paired.push(at),
        }
    }
    let result_layout = request.format.keys().result_layout;
    if result_layout == ResultLayout::MessageForEachResult {
        paired.sort_by_key(|&at| answered[at].unwrap_or(at));
    }
    let paired = paired.iter().map(|&at| &items[at]);
    if result_layout == ResultLayout::OneMessage {
        let (calls, others): (Vec<_>, Vec<_>) =
            paired.partition(|item| item.kind == ItemKind::Call);
        let (results, others): (Vec<_>, Vec<_>) = others
            .into_iter()
            .partition(|item| item.kind == ItemKind::Result);
        ordered.extend([merged(&calls), merged(&results)].into_iter().flatten());
        ordered.extend(others.iter().map(|item| item.source.into()));
    } else {
        ordered.extend(paired.map(|item| item.source.into()));
    }
    ordered.extend(notes);
    ordered
}

/// The first of these messages, with the parts of all.
fn merged<'a>(messages: &[&Item<'a>]) -> Option<Cow<'a, str>> {
    let first = messages.first()?;
    let mut splice = Splice::new(first.source);
    if messages.len() > 1 {
        let parts = messages.iter().flat_map(|message| &message.parts);
        splice.replace(first.content?.0, json::list(parts.map(|part| part.source)));
    }
    Some(splice.into_text())
}

/// The same order within one message, in a format where calls and results are parts of one.
pub(super) fn order_parts<'a>(request: &Request<'a>, repairs: &mut Repairs<'a>) {
    let Some(result) = request.format.keys().result_part else {
        return;
    };
    for Item { kind, parts, .. } in &request.items {
        let goes_last = |at: &usize| match kind {
            ItemKind::Result => !parts[*at].fields.has_type(result),
            ItemKind::Call => parts[*at].fields.has_type("tool_use"),
            _ => false,
        };
        if (0..parts.len()).is_sorted_by_key(|at| goes_last(&at)) {
            continue;
        }
        let mut order = Vec::from_iter(0..parts.len());
        order.sort_by_key(goes_last);
        let splice = repairs.make(REPAIR);
        for (place, at) in parts.iter().zip(order) {
            splice.replace(place.source, parts[at].source);
        }
    }
}
