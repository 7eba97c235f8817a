//! Checks whether all of a reply's calls only look. It sees them as the model wrote them, before
//! translation.

use std::sync::{Arc, OnceLock};

use super::{CallFragment, Extent, Part, Payload, Piece, Splitter, calls::CallAssembler};
use crate::wire::{Format, ToolCall};

/// A reply with more bytes of calls than this is not checked, and counts as doing more than look.
const MAX_CALLS: usize = 256 << 10;

/// The result of a [`CallInspector`], shared with the filter that acts on it. It is set once.
#[derive(Clone, Debug, Default)]
pub(crate) struct CallFinding(Arc<OnceLock<bool>>);

impl CallFinding {
    /// Whether every call only looks. True for a reply with no calls, and false until the result is
    /// set.
    pub(crate) fn only_looks(&self) -> bool {
        self.0.get() == Some(&true)
    }
}

/// Reads every event, even after a finish reason or a malformed event, since the caller may also
/// read on and run a call that comes there.
#[derive(Debug)]
pub(crate) struct CallInspector {
    splitter: Splitter,
    seen: SeenCalls,
}

#[derive(Debug)]
struct SeenCalls {
    format: Format,
    is_look: fn(&ToolCall) -> bool,
    calls: CallAssembler,
    size: usize,
    finding: CallFinding,
}

impl CallInspector {
    pub(crate) fn new(
        format: Format,
        is_look: fn(&ToolCall) -> bool,
        finding: CallFinding,
    ) -> Self {
        Self {
            splitter: Splitter::default(),
            seen: SeenCalls {
                format,
                is_look,
                calls: CallAssembler::default(),
                size: 0,
                finding,
            },
        }
    }

    pub(crate) fn read(&mut self, frame: &[u8]) {
        if self.seen.finding.0.get().is_none() {
            self.splitter.split(frame, |piece| self.seen.take(piece));
        }
    }

    /// No more frames will come.
    pub(crate) fn finish(&mut self) {
        self.splitter.stop(|piece| self.seen.take(piece));
        self.seen.judge();
    }
}

impl SeenCalls {
    fn take(&mut self, piece: Piece<'_>) {
        match piece {
            Piece::Event(bytes, payload) => {
                if self.take_event(&payload).is_none() {
                    self.take_unread(bytes);
                }
                if payload.is_whole {
                    self.judge();
                }
            }
            Piece::Unread(bytes) => self.take_unread(bytes),
            Piece::Filler(_) => {}
        }
    }

    fn take_event(&mut self, payload: &Payload) -> Option<()> {
        let parts = self.format.api().read_parts(payload)?;
        let has_call = parts.iter().any(|part| matches!(part, Part::Call(_)));
        if !has_call && self.format.has_arguments(payload.data.as_bytes()) {
            self.reject();
        }
        for part in parts {
            match part {
                Part::Call(fragment) => {
                    self.size +=
                        size_of_val(&fragment) + fragment.arguments.map_or(0, |raw| raw.0.len());
                    if fragment.is_special || fragment.has_other_choices || self.size > MAX_CALLS {
                        self.reject();
                    } else {
                        self.add(&fragment);
                    }
                }
                Part::UnreadCall => self.reject(),
                Part::Done | Part::Error(_) => self.judge(),
                _ => {}
            }
        }
        Some(())
    }

    /// A stream may state a call's whole arguments several times, and the caller may run any
    /// version. So each version is checked, not just the last.
    fn add(&mut self, fragment: &CallFragment<'_>) {
        let slot = self.calls.place(fragment);
        let is_object = fragment.arguments.is_some_and(|raw| raw.0.starts_with('{'));
        let is_whole = is_object || fragment.extent == Extent::Restated;
        if is_whole {
            self.judge_so_far(slot);
        }
        self.calls.add_arguments(slot, fragment);
        if is_whole {
            self.judge_so_far(slot);
        }
    }

    fn judge_so_far(&self, slot: usize) {
        let call = self.calls.get(slot);
        if !matches!(call.arguments(), "" | "{}") && !(self.is_look)(&call) {
            self.reject();
        }
    }

    fn take_unread(&mut self, bytes: &[u8]) {
        if self.format.may_hold_call(bytes) {
            self.reject();
        }
    }

    /// Sets the result to "may do more than look", unless it is already set.
    fn reject(&self) {
        self.finding.0.get_or_init(|| false);
    }

    fn judge(&self) {
        self.finding.0.get_or_init(|| {
            !self.calls.is_ambiguous() && self.calls.all().all(|call| (self.is_look)(&call))
        });
    }
}
