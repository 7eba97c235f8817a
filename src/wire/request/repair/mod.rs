//! Repairs what DeepSeek would refuse in a request, or silently ignore.
//!
//! `order` puts calls and results in order, `roles` fixes the roles of instructions, and `catalog`
//! fixes tool definitions, with `pattern` for their regular expressions. Repairs for a single
//! format are in that format's folder.

mod catalog;
mod order;
mod pattern;
mod roles;

use std::collections::BTreeMap;

use super::{Request, scan::Cursor};
use crate::wire::splice::{Splice, span};

/// How often each repair was made, by name. The layer puts it in the request's extensions, for the
/// journal.
#[derive(Clone, Debug, Default)]
pub(crate) struct RepairCounts(pub(crate) BTreeMap<&'static str, usize>);

/// What the repairs must know beside the body.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct RepairContext {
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
    pub(in crate::wire) context: RepairContext,
    repair_counts: RepairCounts,
}

impl<'a> Repairs<'a> {
    fn new(splice: Splice<'a>, context: RepairContext, repair_counts: &mut RepairCounts) -> Self {
        Self {
            splice,
            context,
            repair_counts: std::mem::take(repair_counts),
        }
    }

    /// Counts a repair, and gives the splice to make it with.
    pub(in crate::wire) fn make(&mut self, name: &'static str) -> &mut Splice<'a> {
        *self.repair_counts.0.entry(name).or_default() += 1;
        &mut self.splice
    }

    fn finish(self, repair_counts: &mut RepairCounts) -> Option<String> {
        *repair_counts = self.repair_counts;
        self.splice.finish()
    }
}

impl<'a> Request<'a> {
    /// The body with its items in order, or `None` if they are. The result is read anew before any
    /// other repair, since edits must not overlap.
    pub(crate) fn reordered(&self, repair_counts: &mut RepairCounts) -> Option<String> {
        self.repaired_by(order::order_turns, repair_counts)
    }

    /// The body without tools that are declared twice, or `None` if it has none. It is parsed again
    /// too.
    pub(crate) fn without_repeated_tools(
        &self,
        repair_counts: &mut RepairCounts,
    ) -> Option<String> {
        self.repaired_by(catalog::drop_repeated_tools, repair_counts)
    }

    fn repaired_by(
        &self,
        repair: fn(&Self, &mut Repairs<'a>),
        repair_counts: &mut RepairCounts,
    ) -> Option<String> {
        let mut repairs = Repairs::new(
            Splice::new(self.source),
            RepairContext::default(),
            repair_counts,
        );
        repair(self, &mut repairs);
        repairs.finish(repair_counts)
    }

    /// The body with the edits of `splice` and the other repairs, or `None` if nothing changed.
    pub(crate) fn repaired(
        &self,
        splice: Splice<'a>,
        context: RepairContext,
        repair_counts: &mut RepairCounts,
    ) -> Option<String> {
        let mut repairs = Repairs::new(splice, context, repair_counts);
        self.format.api().repair(self, &mut repairs);
        order::order_parts(self, &mut repairs);
        roles::mend_roles(self, &mut repairs);
        catalog::mend_schemas(self, &mut repairs);
        let body = repairs.finish(repair_counts);
        if !self.has_lone_surrogate {
            return body;
        }
        let (mended, count) = without_lone_surrogates(body.as_deref().unwrap_or(self.source));
        repair_counts
            .0
            .extend((count > 0).then_some(("lone-surrogate", count)));
        Some(mended)
    }
}

/// Replaces each lone surrogate escape with U+FFFD, and counts them. They come from text cut in
/// UTF-16.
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
