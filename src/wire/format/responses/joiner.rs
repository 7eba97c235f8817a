//! Joins Responses streams: one opening, indexes and sequence numbers that run on, and a last event
//! that lists the items of every try.

use std::{borrow::Cow, collections::BTreeMap};

use super::open_item::OpenItem;
use crate::wire::{
    json::{self, Object, quote},
    reply::{Payload, ReplyFailure, StreamJoiner, named_event},
    splice::Splice,
};

#[derive(Debug, Default)]
pub(super) struct ResponsesJoiner {
    /// The response's id, time and model in the caller's first event, as JSON members.
    identity: Option<Vec<(String, String)>>,
    is_joined: bool,
    next_number: u64,
    /// The index that the current try's first item gets.
    first_index: u64,
    next_index: u64,
    open_items: BTreeMap<u64, OpenItem>,
    /// Items as their last events gave them: those of the current try, and those before it.
    done_items: BTreeMap<u64, String>,
    earlier_items: Vec<String>,
}

impl StreamJoiner for ResponsesJoiner {
    fn deliver<'a>(&mut self, payload: &'a Payload) -> Option<Cow<'a, str>> {
        let event = Object::parse(&payload.data).unwrap_or_default();
        let kind = event.text("type");
        let kind = kind
            .as_deref()
            .or(payload.event.as_deref())
            .unwrap_or_default();
        let mut splice = Splice::new(&payload.data);
        if let Some(response) = event.object("response") {
            let is_opening = matches!(
                kind,
                "response.created" | "response.queued" | "response.in_progress"
            );
            if is_opening && self.is_joined {
                return None;
            }
            self.join_response(&response, &mut splice);
        }
        if let Some(own) = event.number("output_index") {
            let index = self.first_index.saturating_add(own);
            splice.set(&event, "output_index", index.to_string());
            self.follow_item(index, kind, &event);
        }
        if let Some(own) = event.number("sequence_number") {
            let number = if self.is_joined {
                self.next_number
            } else {
                own
            };
            splice.set(&event, "sequence_number", number.to_string());
            self.next_number = number.saturating_add(1);
        }
        Some(splice.into_text())
    }

    fn close(&mut self) -> String {
        let mut events = String::new();
        for (index, open) in std::mem::take(&mut self.open_items) {
            let item = as_commentary(&open.to_json());
            let last = (
                "response.output_item.done".into(),
                format!("\"item\":{item}"),
            );
            for (name, members) in open.closing_events().into_iter().chain([last]) {
                events += &self.event(&name, &format!("\"output_index\":{index},{members}"));
            }
            self.done_items.insert(index, item);
        }
        let done = std::mem::take(&mut self.done_items);
        self.earlier_items
            .extend(done.values().map(|item| as_commentary(item)));
        self.first_index = self.next_index;
        self.is_joined = self.identity.is_some() || self.next_index > 0;
        events
    }

    /// Uses `invalid_prompt` for a bad request, since Codex retries after any other code.
    fn fail(&mut self, failure: &ReplyFailure) -> String {
        let code = match failure.status.as_u16() {
            429 => "rate_limit_exceeded",
            400..500 => "invalid_prompt",
            _ => "server_error",
        };
        let error = format!(
            r#"{{"code":"{code}","message":{}}}"#,
            quote(&failure.message)
        );
        let mut members = self.identity.clone().unwrap_or_default();
        members.extend([
            (quote("object"), quote("response")),
            (quote("status"), quote("failed")),
            (quote("error"), error),
            (quote("output"), json::list(&self.earlier_items)),
        ]);
        self.event(
            "response.failed",
            &format!("\"response\":{}", json::object(members)),
        )
    }
}

/// Marks a discarded try's item as commentary, so that no client takes it for the final answer.
fn as_commentary(item: &str) -> String {
    let mut splice = Splice::new(item);
    if let Some(phase) = Object::parse(item).and_then(|item| item.get("phase")) {
        splice.replace(phase.0, quote("commentary"));
    }
    splice.into_text().into()
}

impl ResponsesJoiner {
    fn join_response(&mut self, response: &Object<'_>, splice: &mut Splice<'_>) {
        let Some(identity) = &self.identity else {
            let members = ["id", "created_at", "model"].into_iter();
            let members = members.filter_map(|key| Some((quote(key), response.get(key)?.0.into())));
            self.identity = Some(members.collect());
            return;
        };
        if let Some(own) = response.get("id")
            && let Some((_, first)) = identity.iter().find(|(key, _)| key == "\"id\"")
        {
            splice.replace(own.0, first.clone());
        }
        if !self.earlier_items.is_empty() {
            let own = response.items("output").into_iter().map(|item| item.0);
            let all = self.earlier_items.iter().map(String::as_str).chain(own);
            splice.set(response, "output", json::list(all));
        }
    }

    fn follow_item(&mut self, index: u64, kind: &str, event: &Object<'_>) {
        self.next_index = self.next_index.max(index.saturating_add(1));
        match (kind, event.get("item")) {
            ("response.output_item.added", Some(item)) => {
                self.open_items.insert(index, OpenItem::new(item));
            }
            ("response.output_item.done", Some(item)) => {
                self.open_items.remove(&index);
                self.done_items.insert(index, item.0.into());
            }
            _ => {
                if let Some(open) = self.open_items.get_mut(&index) {
                    open.follow(kind, event);
                }
            }
        }
    }

    fn event(&mut self, name: &str, members: &str) -> String {
        let number = self.next_number;
        self.next_number = number.saturating_add(1);
        named_event(name, &format!("\"sequence_number\":{number},{members}"))
    }
}
