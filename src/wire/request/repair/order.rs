//! DeepSeek wants a call's results straight after it, where hosts' hooks put their notes.

use std::{borrow::Cow, collections::HashMap};

use super::Repairs;
use crate::wire::request::{Item, Kind, Request};

/// Moves each message that stands between a call and its last result to just after that result.
/// An item that DeepSeek would drop becomes such a message first.
pub(super) fn put_notes_after_results<'a>(request: &Request<'a>, repairs: &mut Repairs<'a>) {
    let items = &request.items;
    let recast = |item| request.format.shape().as_readable_message(item);
    let recast: HashMap<_, _> = (0..)
        .zip(items)
        .filter_map(|(at, item): (usize, _)| Some((at, recast(item)?)))
        .collect();
    let is_note = |at: usize| {
        matches!(items[at].kind, Kind::Instruction | Kind::UserText) || recast.contains_key(&at)
    };
    let may_be_misplaced = (1..items.len()).any(|at| {
        (items[at - 1].kind == Kind::Call && is_note(at))
            || (is_note(at - 1) && items[at].kind == Kind::Result)
    });
    if recast.is_empty() && !may_be_misplaced {
        return;
    }

    let (mut order, mut waiting, mut open_until) = (Vec::new(), Vec::new(), 0);
    for (at, last_result) in last_results(request).into_iter().enumerate() {
        open_until = last_result.max(open_until);
        if at < open_until && is_note(at) {
            repairs.make("note-order");
            waiting.push(at);
            continue;
        }
        order.push(at);
        if at == open_until {
            order.append(&mut waiting);
        }
    }
    for (place, at) in items.iter().zip(order) {
        let text = match recast.get(&at) {
            Some(message) => {
                repairs.make("agent-message");
                Cow::Owned(message.clone())
            }
            None => Cow::Borrowed(items[at].source),
        };
        repairs.splice.replace(place.source, text);
    }
}

/// For each item, the position of the last result of its calls, or 0.
fn last_results(request: &Request<'_>) -> Vec<usize> {
    let mut last = vec![0; request.items.len()];
    let mut calls = HashMap::new();
    for (at, item) in request.items.iter().enumerate() {
        if item.kind == Kind::Call {
            let made = request.format.shape().calls(item).into_iter();
            calls.extend(made.filter_map(|call| Some((call.id()?, at))));
        }
        for (id, _) in request.results(item) {
            if let Some(call) = calls.remove(&id) {
                last[call] = at;
            }
        }
    }
    last
}

/// The same within one message, in a format where results are parts of one.
pub(super) fn put_results_first<'a>(request: &Request<'a>, repairs: &mut Repairs<'a>) {
    let Some(kind) = request.format.words().result_part else {
        return;
    };
    let results = request.items.iter().filter(|it| it.kind == Kind::Result);
    for Item { parts, .. } in results {
        if parts.is_sorted_by_key(|part| !part.fields.has_type(kind)) {
            continue;
        }
        let mut sorted = Vec::from_iter(parts);
        sorted.sort_by_key(|part| !part.fields.has_type(kind));
        let splice = repairs.make("note-order");
        for (place, part) in parts.iter().zip(sorted) {
            splice.replace(place.source, part.source);
        }
    }
}
