//! Mends what DeepSeek would refuse in a request, or ignore without a word.

use std::collections::BTreeMap;

use super::{Request, scan::Cursor};
use crate::wire::{
    json::Raw,
    splice::{Splice, span},
};

/// The repairs that were made, by name and with how often.
pub(crate) type Tally = BTreeMap<&'static str, usize>;

#[derive(Debug)]
pub(crate) struct Repairs<'a> {
    pub(in crate::wire) splice: Splice<'a>,
    /// Whether the keys are in request 1's order, and must stay so.
    pub(in crate::wire) keeps_key_order: bool,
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
    /// What this request needs, or `None` if it fits.
    pub(crate) fn repairs(&self, keeps_key_order: bool) -> Option<Repairs<'a>> {
        let mut repairs = Repairs {
            splice: Splice::new(self.source),
            keeps_key_order,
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
    let mut mended = json.to_owned();
    for escape in cursor.lone_surrogates() {
        // Every such escape is as long as this one, so nothing moves.
        mended.replace_range(span(json, escape), "\\ufffd");
    }
    (mended, cursor.lone_surrogates().len())
}
