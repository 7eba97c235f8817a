//! Mends what DeepSeek would refuse in a request, or ignore without a word.

mod catalog;
mod order;

use std::collections::BTreeMap;

use super::{Request, scan::Cursor};
use crate::wire::splice::{Splice, span};

/// The repairs that were made, by name and with how often.
pub(crate) type Tally = BTreeMap<&'static str, usize>;

/// A request's repairs so far. It rides on the request's extensions.
#[derive(Clone, Debug, Default)]
pub(crate) struct Fitted(pub(crate) Tally);

/// What the repairs must know beside the body.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Circumstances {
    /// Whether the keys are in request 1's order, and must stay so.
    pub(crate) keeps_key_order: bool,
    /// Whether the caller would give up on a model that thinks first.
    pub(crate) is_quick_question: bool,
}

#[derive(Debug)]
pub(crate) struct Repairs<'a> {
    pub(in crate::wire) splice: Splice<'a>,
    pub(in crate::wire) circumstances: Circumstances,
    has_lone_surrogate: bool,
    tally: Tally,
}

impl<'a> Repairs<'a> {
    fn new(source: &'a str) -> Self {
        Self {
            splice: Splice::new(source),
            circumstances: Circumstances::default(),
            has_lone_surrogate: false,
            tally: Tally::new(),
        }
    }

    fn if_any(self) -> Option<Self> {
        (self.has_lone_surrogate || !self.tally.is_empty()).then_some(self)
    }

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
    /// The repairs that move or remove whole items and tools. They come first, and the result is read
    /// anew, since edits must not overlap.
    pub(crate) fn rearrangements(&self) -> Option<Repairs<'a>> {
        let mut repairs = Repairs::new(self.source);
        order::put_notes_after_results(self, &mut repairs);
        catalog::drop_repeated_tools(self, &mut repairs);
        repairs.if_any()
    }

    /// What else this request needs, or `None` if it fits.
    pub(crate) fn repairs(&self, circumstances: Circumstances) -> Option<Repairs<'a>> {
        let mut repairs = Repairs {
            circumstances,
            has_lone_surrogate: self.has_lone_surrogate,
            ..Repairs::new(self.source)
        };
        self.format.shape().repair(self, &mut repairs);
        order::put_results_first(self, &mut repairs);
        catalog::mend_schemas(self, &mut repairs);
        repairs.if_any()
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
