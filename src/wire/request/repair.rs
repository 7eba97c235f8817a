//! Mends what DeepSeek would refuse in a request, or ignore without a word.

use std::collections::BTreeMap;

use super::{Later, Request, scan::Cursor};
use crate::wire::{json::Raw, splice::Splice};

/// The repairs that were made, by name and with how often.
pub(crate) type Tally = BTreeMap<&'static str, usize>;

#[derive(Debug)]
pub(crate) struct Repairs<'a> {
    pub(in crate::wire) splice: Splice<'a>,
    /// Whether the keys are in request 1's order, and must stay so.
    pub(in crate::wire) keeps_key_order: bool,
    /// How many of the first items are replaced anyway.
    pub(in crate::wire) replaced_items: usize,
    has_lone_surrogate: bool,
    tally: Tally,
}

impl<'a> Repairs<'a> {
    /// Counts a repair, and gives the splice to make it with.
    pub(in crate::wire) fn make(&mut self, name: &'static str) -> &mut Splice<'a> {
        *self.tally.entry(name).or_default() += 1;
        &mut self.splice
    }

    /// The body that DeepSeek accepts, and what it took.
    pub(crate) fn finish(mut self) -> (String, Tally) {
        let mut body = self.splice.into_text();
        if self.has_lone_surrogate {
            let (mended, count) = without_lone_surrogates(&body);
            self.tally
                .extend((count > 0).then_some(("lone-surrogate", count)));
            body = mended.into();
        }
        (body.into(), self.tally)
    }
}

impl<'a> Request<'a> {
    /// What this request needs once it has the prompt of `later`, or `None` if it then fits.
    pub(crate) fn repairs(
        &self,
        later: Option<&Later>,
        keeps_key_order: bool,
    ) -> Option<Repairs<'a>> {
        let mut repairs = Repairs {
            splice: later.map_or_else(|| Splice::new(self.source), |later| later.splice(self)),
            keeps_key_order,
            replaced_items: later.map_or(0, |_| self.leading_instructions().len()),
            has_lone_surrogate: self.has_lone_surrogate,
            tally: Tally::new(),
        };
        self.format.shape().repair(self, &mut repairs);
        for entry in &self.catalog {
            let nested = entry.function.items("tools").into_iter();
            let schemas = nested.filter_map(|tool| tool.object()?.get(self.format.words().schema));
            for schema in schemas.chain(entry.schema) {
                give_type(schema, &mut repairs);
            }
        }
        (self.has_lone_surrogate || !repairs.tally.is_empty()).then_some(repairs)
    }
}

/// Arguments are always an object, so saying so takes nothing from a schema.
fn give_type<'a>(schema: Raw<'a>, repairs: &mut Repairs<'a>) {
    let Some(keywords) = schema.object().filter(|all| all.get("type").is_none()) else {
        return;
    };
    let splice = repairs.make("schema-type");
    if keywords.members.is_empty() {
        splice.replace(schema.0, r#"{"type":"object"}"#);
    } else {
        splice.set(&keywords, "type", r#""object""#);
    }
}

/// Half of a character, as from text that was clipped in UTF-16, becomes U+FFFD.
fn without_lone_surrogates(json: &str) -> (String, usize) {
    let mut cursor = Cursor::new(json);
    cursor.value();
    let mut splice = Splice::new(json);
    for escape in cursor.lone_surrogates() {
        splice.replace(escape, "\\ufffd");
    }
    (splice.into_text().into(), cursor.lone_surrogates().len())
}
