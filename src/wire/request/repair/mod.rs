//! Mends what DeepSeek would refuse in a request, or ignore without a word.

mod catalog;
mod order;
mod pattern;
mod roles;

use std::collections::BTreeMap;

use super::{Request, scan::Cursor};
use crate::wire::splice::{Splice, span};

/// The repairs that were made, by name and with how often. It rides on the request's extensions.
#[derive(Clone, Debug, Default)]
pub(crate) struct Fitted(pub(crate) BTreeMap<&'static str, usize>);

/// What the repairs must know beside the body.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Circumstances {
    /// Whether the keys are in request 1's order, and must stay so.
    pub(crate) keeps_key_order: bool,
    /// Whether the leading instructions are being replaced, so that no repair may touch them.
    pub(crate) has_new_prompt: bool,
    /// Whether the caller would give up on a model that thinks first.
    pub(crate) is_quick_question: bool,
}

#[derive(Debug)]
pub(crate) struct Repairs<'a> {
    pub(in crate::wire) splice: Splice<'a>,
    pub(in crate::wire) circumstances: Circumstances,
    fitted: Fitted,
}

impl<'a> Repairs<'a> {
    fn new(splice: Splice<'a>, circumstances: Circumstances, fitted: &mut Fitted) -> Self {
        Self {
            splice,
            circumstances,
            fitted: std::mem::take(fitted),
        }
    }

    /// Counts a repair, and gives the splice to make it with.
    pub(in crate::wire) fn make(&mut self, name: &'static str) -> &mut Splice<'a> {
        *self.fitted.0.entry(name).or_default() += 1;
        &mut self.splice
    }

    fn finish(self, fitted: &mut Fitted) -> Option<String> {
        *fitted = self.fitted;
        self.splice.finish()
    }
}

impl<'a> Request<'a> {
    /// The body with its items in order, or `None` if they are. The result is read anew before any
    /// other repair, since edits must not overlap.
    pub(crate) fn reordered(&self, fitted: &mut Fitted) -> Option<String> {
        self.repaired_by(order::order_turns, fitted)
    }

    /// The same, for tools that are declared twice.
    pub(crate) fn without_repeated_tools(&self, fitted: &mut Fitted) -> Option<String> {
        self.repaired_by(catalog::drop_repeated_tools, fitted)
    }

    fn repaired_by(
        &self,
        repair: fn(&Self, &mut Repairs<'a>),
        fitted: &mut Fitted,
    ) -> Option<String> {
        let mut repairs = Repairs::new(Splice::new(self.source), Circumstances::default(), fitted);
        repair(self, &mut repairs);
        repairs.finish(fitted)
    }

    /// The body with the edits of `splice` and the other repairs, or `None` if nothing changed.
    pub(crate) fn repaired(
        &self,
        splice: Splice<'a>,
        circumstances: Circumstances,
        fitted: &mut Fitted,
    ) -> Option<String> {
        let mut repairs = Repairs::new(splice, circumstances, fitted);
        self.format.shape().repair(self, &mut repairs);
        order::order_parts(self, &mut repairs);
        roles::mend_roles(self, &mut repairs);
        catalog::mend_schemas(self, &mut repairs);
        let body = repairs.finish(fitted);
        if !self.has_lone_surrogate {
            return body;
        }
        let (mended, count) = without_lone_surrogates(body.as_deref().unwrap_or(self.source));
        fitted
            .0
            .extend((count > 0).then_some(("lone-surrogate", count)));
        Some(mended)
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
