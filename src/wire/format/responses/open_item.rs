//! An output item that the caller has received in part, and the events that close it early.

use crate::wire::{
    json::{self, Object, Raw, quote},
    splice::Splice,
};

/// One kind of prose, by the names that its events and its part have.
#[derive(Debug, PartialEq, Eq)]
struct ProseKind {
    text_events: &'static str,
    part_events: &'static str,
    part_type: &'static str,
    /// The item's list that holds such parts, and the key of a position in it.
    list: &'static str,
    position: &'static str,
}

const PROSE_KINDS: [ProseKind; 3] = [
    ProseKind {
        text_events: "response.output_text",
        part_events: "response.content_part",
        part_type: "output_text",
        list: "content",
        position: "content_index",
    },
    ProseKind {
        text_events: "response.reasoning_text",
        part_events: "response.content_part",
        part_type: "reasoning_text",
        list: "content",
        position: "content_index",
    },
    ProseKind {
        text_events: "response.reasoning_summary_text",
        part_events: "response.reasoning_summary_part",
        part_type: "summary_text",
        list: "summary",
        position: "summary_index",
    },
];

#[derive(Debug)]
pub(super) struct OpenItem {
    /// The item as it was added, as JSON.
    opening: String,
    parts: Vec<ProsePart>,
}

#[derive(Debug)]
struct ProsePart {
    kind: &'static ProseKind,
    position: u64,
    text: String,
    is_done: bool,
}

impl OpenItem {
    pub(super) fn new(item: Raw<'_>) -> Self {
        let mut opening = item.0.to_owned();
        json::compact(&mut opening);
        Self {
            opening,
            parts: Vec::new(),
        }
    }

    pub(super) fn follow(&mut self, name: &str, event: &Object<'_>) {
        let (family, step) = name.rsplit_once('.').unwrap_or_default();
        let Some(kind) = PROSE_KINDS.iter().find(|kind| kind.text_events == family) else {
            return;
        };
        let position = event.number(kind.position).unwrap_or(0);
        let is_same = |part: &ProsePart| part.kind == kind && part.position == position;
        if !self.parts.last().is_some_and(is_same) {
            self.parts.push(ProsePart {
                kind,
                position,
                text: String::new(),
                is_done: false,
            });
        }
        if let Some(part) = self.parts.last_mut() {
            part.text += &event.text("delta").unwrap_or_default();
            part.is_done |= step == "done";
        }
    }

    /// The names and members of the events that end its unfinished parts.
    pub(super) fn closing_events(&self) -> Vec<(String, String)> {
        let item = Object::parse(&self.opening).unwrap_or_default();
        let id = item.get("id").map_or("\"\"", |id| id.0);
        let unfinished = self.parts.iter().filter(|part| !part.is_done);
        let events = unfinished.flat_map(|part| {
            let kind = part.kind;
            let place = format!(r#""item_id":{id},"{}":{}"#, kind.position, part.position);
            let text = format!(r#"{place},"text":{},"logprobs":[]"#, quote(&part.text));
            let whole = format!(r#"{place},"part":{}"#, part.to_json());
            [
                (format!("{}.done", kind.text_events), text),
                (format!("{}.done", kind.part_events), whole),
            ]
        });
        events.collect()
    }

    /// The item with the prose that the caller has had.
    pub(super) fn to_json(&self) -> String {
        let item = Object::parse(&self.opening).unwrap_or_default();
        let mut splice = Splice::new(&self.opening);
        for list in ["content", "summary"] {
            let parts = self.parts.iter().filter(|part| part.kind.list == list);
            let parts: Vec<_> = parts.map(ProsePart::to_json).collect();
            if !parts.is_empty() {
                splice.set(&item, list, json::list(parts));
            }
        }
        if let Some(status) = item.get("status") {
            splice.replace(status.0, quote("completed"));
        }
        splice.into_text().into()
    }
}

impl ProsePart {
    fn to_json(&self) -> String {
        let (kind, text) = (self.kind.part_type, quote(&self.text));
        let annotations = if kind == "output_text" {
            r#","annotations":[]"#
        } else {
            ""
        };
        format!(r#"{{"type":"{kind}","text":{text}{annotations}}}"#)
    }
}
