//! One of the model's replies, as a history holds it.

use std::borrow::Cow;

use super::{Item, ItemKind, Request};
use crate::wire::{Format, reply::Answer, splice::Splice};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Turn<'r, 'a> {
    format: Format,
    /// The position of its first item.
    pub(crate) at: usize,
    items: &'r [Item<'a>],
}

impl<'a> Request<'a> {
    pub(crate) fn turns(&self) -> impl Iterator<Item = Turn<'_, 'a>> {
        let mut next = self.opening().len();
        std::iter::from_fn(move || {
            let rest = &self.items[next..];
            let at = next + rest.iter().position(|item| item.kind.is_models())?;
            next = at + 1;
            for (position, item) in self.items.iter().enumerate().skip(at + 1) {
                // The provider ignores what it doesn't know, so that ends no reply.
                if item.kind == ItemKind::Other {
                    continue;
                }
                let earlier = &self.items[next - 1];
                if !(item.kind.is_models() && self.format.api().continues_reply(earlier, item)) {
                    break;
                }
                next = position + 1;
            }
            Some(Turn {
                format: self.format,
                at,
                items: &self.items[at..next],
            })
        })
    }
}

impl<'a> Turn<'_, 'a> {
    /// `None` for a reply that is only reasoning.
    pub(crate) fn answer(self) -> Option<Answer> {
        let holds = |kind| self.items.iter().any(|item| item.kind == kind);
        if holds(ItemKind::Call) {
            Some(Answer::ToolCall)
        } else {
            holds(ItemKind::Answer).then_some(Answer::Message)
        }
    }

    #[cfg_attr(not(feature = "async-openai"), allow(dead_code))]
    pub(crate) fn text(self) -> String {
        self.items.iter().map(Item::text).collect()
    }

    pub(crate) fn call_ids(self) -> impl Iterator<Item = Cow<'a, str>> {
        let api = self.format.api();
        let calls = self.items.iter().flat_map(|item| api.calls(item));
        calls.filter_map(|call| call.id())
    }

    pub(crate) fn has_reasoning(self) -> bool {
        let api = self.format.api();
        self.items.iter().any(|item| api.has_reasoning(item))
    }

    pub(crate) fn add_reasoning(self, splice: &mut Splice<'_>, reasoning: &str) {
        let api = self.format.api();
        api.add_reasoning(splice, &self.items[0], reasoning);
    }
}
