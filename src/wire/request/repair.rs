//! Mends what DeepSeek would refuse in a request, or ignore without a word.

use std::collections::BTreeMap;

use super::{Request, scan::Cursor};
use crate::wire::{json::Raw, splice::Splice};

/// The repairs that were made, by name and with how often.
pub(crate) type Tally = BTreeMap<&'static str, usize>;

#[derive(Debug)]
pub(in crate::wire) struct Repairs<'a> {
    pub(in crate::wire) splice: Splice<'a>,
    /// Whether the keys are in request 1's order, and must stay so.
    pub(in crate::wire) keeps_key_order: bool,
    tally: Tally,
}

impl<'a> Repairs<'a> {
    /// Counts a repair, and gives the splice to make it with.
    pub(in crate::wire) fn make(&mut self, name: &'static str) -> &mut Splice<'a> {
        *self.tally.entry(name).or_default() += 1;
        &mut self.splice
    }
}

impl<'a> Request<'a> {
    /// The body that DeepSeek accepts, or `None` if this one already fits.
    pub(crate) fn repaired(&self, keeps_key_order: bool) -> Option<(String, Tally)> {
        let mut repairs = Repairs {
            splice: Splice::new(self.source),
            keeps_key_order,
            tally: Tally::new(),
        };
        self.format.shape().repair(self, &mut repairs);
        for entry in self.root.items("tools") {
            let function = self.format.shape().function_of(entry).unwrap_or_default();
            let nested = function.items("tools").into_iter().filter_map(Raw::object);
            for function in nested.chain([function]) {
                if let Some(schema) = function.get(self.format.words().schema) {
                    give_type(schema, &mut repairs);
                }
            }
        }

        let Repairs {
            splice, mut tally, ..
        } = repairs;
        let mut body = splice.finish();
        if self.has_lone_surrogate {
            let (mended, count) = without_lone_surrogates(body.as_deref().unwrap_or(self.source));
            body = Some(mended);
            tally.insert("lone-surrogate", count);
        }
        body.map(|body| (body, tally))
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
