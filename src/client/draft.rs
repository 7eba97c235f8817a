//! A reply while it arrives, and the events that show it.

use std::collections::VecDeque;

use super::{Event, pass_back::PassBack};
use crate::wire::{
    json::Raw,
    reply::{Part, Transcript},
};

/// Which pieces of a reply become events.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shown {
    Nothing,
    Prose,
    ProseAndCalls,
}

#[derive(Debug, Default)]
pub(super) struct Draft {
    pub(super) transcript: Transcript,
    pub(super) refusal: String,
    pub(super) pass_back: PassBack,
    /// For each call whose start was shown, how many bytes of its escaped arguments were too.
    shown_arguments: Vec<Option<usize>>,
}

impl Draft {
    pub(super) fn add(&mut self, part: Part<'_>, shown: Shown, events: &mut VecDeque<Event>) {
        if let Part::Call(fragment) = &part {
            let index = self.transcript.calls.add(fragment);
            if shown == Shown::ProseAndCalls {
                self.show_call(index, events);
            }
            return;
        }
        self.transcript.add(&part);
        let shows_prose = shown != Shown::Nothing;
        match part {
            Part::Reasoning(text) if shows_prose => events.push_back(Event::Reasoning(text.into())),
            Part::Text(text) if shows_prose => events.push_back(Event::Text(text.into())),
            Part::Refusal(text) => self.refusal.push_str(&text),
            Part::PassBack {
                field,
                list,
                is_whole,
            } => self.pass_back.add(field, list, is_whole),
            _ => {}
        }
    }

    pub(super) fn output_bytes(&self) -> usize {
        let Transcript {
            reasoning,
            text,
            calls,
            ..
        } = &self.transcript;
        let arguments = calls.named().map(|call| call.arguments().len());
        reasoning.len() + text.len() + arguments.sum::<usize>()
    }

    /// Shows what is new of a call. Arguments that come before its name wait for it.
    fn show_call(&mut self, index: usize, events: &mut VecDeque<Event>) {
        let calls = &self.transcript.calls;
        if calls.name(index).is_empty() {
            return;
        }
        if self.shown_arguments.len() <= index {
            self.shown_arguments.resize(index + 1, None);
        }
        let shown = self.shown_arguments[index].get_or_insert_with(|| {
            events.push_back(Event::ToolCallStart {
                index,
                id: calls.id(index).into(),
                name: calls.name(index).into(),
            });
            0
        });
        let unshown = &calls.escaped_arguments(index)[*shown..];
        let (text, length) = whole_characters(unshown);
        *shown += length;
        if !text.is_empty() {
            events.push_back(Event::ToolCallArguments { index, text });
        }
    }
}

/// Decodes all but the first half of a surrogate pair at the end, and says how much that was.
fn whole_characters(escaped: &str) -> (String, usize) {
    let decode = |escaped: &str| {
        let quoted = format!("\"{escaped}\"");
        Raw(&quoted).text().unwrap_or_default().into_owned()
    };
    let text = decode(escaped);
    if text.ends_with(char::REPLACEMENT_CHARACTER)
        && let Some((before, unit)) = escaped.rsplit_once("\\u")
        && let (4, Ok(0xD800..0xDC00)) = (unit.len(), u16::from_str_radix(unit, 16))
    {
        return (decode(before), before.len());
    }
    (text, escaped.len())
}
