//! Reads one try, and holds back whatever the caller must not see if the try is discarded.
//!
//! Reasoning and text pass as they come, unless they may turn out to be leaked markup. In a
//! bootstrap reply that may only look, text and calls are held to its end. See [`FilterState`].

use http::StatusCode;

use super::{
    DiscardRules, JoinedReply, ReplyFailure, SecondTryCause,
    content::{EventSummary, TryContent},
};
use crate::wire::{
    Format,
    reply::{Answer, BOM, Flaw, Payload, Piece, Splitter, Usage, reader::Judge},
};

/// The most bytes of held events and prose that are kept for one try. Past this limit the try is
/// accepted, or redone if it is a bootstrap reply that may only look.
const MAX_KEPT: usize = 16 << 20;

/// How a try ended, if it was not accepted.
#[derive(Clone, Debug)]
pub(crate) enum TryEnd {
    Discarded(SecondTryCause),
    /// It can't be delivered, and asking again would not help.
    Failed(ReplyFailure),
}

/// Splits one try's frames into events, and filters them into a [`JoinedReply`].
#[derive(Debug)]
pub(crate) struct TryFilter {
    splitter: Splitter,
    events: TryEventFilter,
}

impl TryFilter {
    pub(crate) fn new(
        format: Format,
        discard_rules: DiscardRules,
        joined_reply: &mut JoinedReply,
    ) -> Self {
        joined_reply.begin_try();
        Self {
            splitter: Splitter::default(),
            events: TryEventFilter {
                format,
                judge: Judge::new(format).with_usage(),
                content: TryContent::new(discard_rules),
                state: FilterState::Undecided,
                held: Vec::new(),
                held_size: 0,
                is_block_open: false,
                has_event: false,
            },
        }
    }

    pub(crate) fn read(&mut self, frame: &[u8], joined_reply: &mut JoinedReply) {
        self.splitter
            .split(frame, |piece| self.events.take(piece, joined_reply));
        joined_reply.note_frame(self.splitter.is_stream());
    }

    /// No more frames will come.
    pub(crate) fn finish(&mut self, joined_reply: &mut JoinedReply) {
        self.events.finish(joined_reply);
        self.splitter
            .stop(|piece| self.events.take(piece, joined_reply));
    }

    pub(crate) fn is_accepted(&self) -> bool {
        matches!(self.events.state, FilterState::Accepted)
    }

    /// The kind of answer, once the try is accepted and has ended as a valid reply.
    pub(crate) fn accepted_answer(&self) -> Option<Answer> {
        let answer = self.events.judge.verdict()?.as_ref().ok()?;
        self.is_accepted().then_some(*answer)
    }

    pub(crate) fn end(&self) -> Option<&TryEnd> {
        match &self.events.state {
            FilterState::Ended(end) => Some(end),
            FilterState::Undecided | FilterState::Accepted | FilterState::BrokenOff => None,
        }
    }

    pub(crate) fn usage(&self) -> Usage {
        self.events.content.usage
    }

    /// The bytes of reasoning and text so far, whether held or sent.
    pub(crate) fn prose_size(&self) -> usize {
        self.events.content.prose_size
    }
}

/// Decides for each event whether to pass it on, hold it or drop it.
#[derive(Debug)]
struct TryEventFilter {
    format: Format,
    judge: Judge,
    content: TryContent,
    state: FilterState,
    /// The events held back, with the blank lines after them, in order.
    held: Vec<Vec<u8>>,
    held_size: usize,
    /// Whether the caller has received prose of a block that is still open. Outside such a block,
    /// an event with no prose is held, since it may open a block that would stay empty.
    is_block_open: bool,
    has_event: bool,
}

/// A try starts as `Undecided`, and moves to one of the other states.
#[derive(Debug)]
enum FilterState {
    /// The try may still be discarded. Prose that is safe to show passes, and the rest is held.
    Undecided,
    /// The try will not be discarded, and everything passes.
    Accepted,
    /// A bootstrap reply failed or was cut off. Its held events are dropped, and the caller gets
    /// only the provider's error, if there was one.
    BrokenOff,
    /// The try is discarded or has failed. Its held events are dropped, and nothing more passes.
    Ended(TryEnd),
}

impl TryEventFilter {
    fn take(&mut self, piece: Piece<'_>, joined_reply: &mut JoinedReply) {
        if matches!(self.state, FilterState::BrokenOff | FilterState::Ended(_)) {
            return;
        }
        match piece {
            Piece::Event(bytes, payload) => self.take_event(bytes, &payload, joined_reply),
            Piece::Filler(bytes) => self.take_filler(bytes, joined_reply),
            Piece::Unread(bytes) => {
                self.give_up_holding(joined_reply);
                if matches!(self.state, FilterState::Accepted) {
                    joined_reply.write(bytes);
                }
            }
        }
    }

    fn take_filler(&mut self, bytes: &[u8], joined_reply: &mut JoinedReply) {
        // After an earlier try, events are rewritten with their own line ends, and keep-alives
        // replace the provider's comments.
        if joined_reply.is_joined() {
            return;
        }
        let is_blank = bytes
            .strip_prefix(BOM)
            .unwrap_or(bytes)
            .trim_ascii()
            .is_empty();
        // Hold leading blank lines: the first byte commits the HTTP status, which an error may
        // still need to set.
        let would_begin =
            is_blank && !joined_reply.has_begun() && matches!(self.state, FilterState::Undecided);
        if self.held.is_empty() && !would_begin {
            joined_reply.write(bytes);
        } else if is_blank {
            self.hold(bytes, joined_reply);
        }
    }

    fn take_event(&mut self, bytes: &[u8], payload: &Payload, joined_reply: &mut JoinedReply) {
        let is_first = !std::mem::replace(&mut self.has_event, true);
        let is_undecided = matches!(self.state, FilterState::Undecided);
        let had_verdict = self.judge.verdict().is_some();
        let mut summary = EventSummary::default();
        self.judge.read(payload, &mut |part| {
            self.content.add(&part, is_undecided, &mut summary);
        });
        if payload.is_whole && joined_reply.needs_stream() {
            return self.fail("its body is not the reply that was asked for", joined_reply);
        }
        let may_only_look = self.content.may_only_look();
        if !is_undecided {
            // A bootstrap reply is accepted only at its end. A call after that was never checked,
            // so drop it.
            if !(may_only_look && self.format.may_hold_call(bytes)) {
                joined_reply.deliver(bytes, payload);
            }
            return;
        }

        if may_only_look && self.format.has_arguments(bytes) {
            self.content.note_call();
        }
        let has_verdict = self.judge.verdict().is_some();
        let stands = || {
            summary.has_call_or_refusal || (has_verdict && !had_verdict && self.cause().is_none())
        };
        if !may_only_look && stands() {
            self.accept(joined_reply);
            joined_reply.deliver(bytes, payload);
        } else if has_verdict {
            self.hold(bytes, joined_reply);
            // The usage may come after the verdict, and calls after an event that can't be read.
            let is_malformed = self.judge.verdict() == Some(&Err(Flaw::Malformed));
            if payload.is_whole || (self.judge.is_over() && !is_malformed) {
                self.finish(joined_reply);
            }
        } else if (is_first || summary.has_prose || self.is_block_open) && !self.content.must_wait()
        {
            self.release(joined_reply);
            joined_reply.deliver(bytes, payload);
            self.is_block_open = (self.is_block_open || summary.has_prose) && !summary.closes_block;
            self.check_size(joined_reply);
        } else {
            self.hold(bytes, joined_reply);
        }
    }

    fn cause(&self) -> Option<SecondTryCause> {
        self.content.cause(self.judge.verdict()?)
    }

    fn finish(&mut self, joined_reply: &mut JoinedReply) {
        if !matches!(self.state, FilterState::Undecided) {
            return;
        }
        let has_broken_off = matches!(self.judge.verdict(), None | Some(Err(Flaw::Error(_))));
        if has_broken_off && self.content.needs_redo() {
            self.deliver_only_error(joined_reply);
        } else if let Some(cause) = self.cause() {
            self.end(TryEnd::Discarded(cause), joined_reply);
        } else if joined_reply.is_joined() && !self.has_event {
            self.fail("its body is not the reply that was asked for", joined_reply);
        } else {
            self.accept(joined_reply);
        }
    }

    /// Drops the held events, and passes on only the provider's error. Some agents run a call as
    /// soon as it is complete, even if an error follows.
    fn deliver_only_error(&mut self, joined_reply: &mut JoinedReply) {
        let last = std::mem::take(&mut self.held).pop();
        if let (Some(error_event), Some(_)) = (last, self.judge.verdict()) {
            if self.format.may_hold_call(&error_event) {
                return self.fail("its reply failed", joined_reply);
            }
            self.held.push(error_event);
            self.release(joined_reply);
        }
        self.state = FilterState::BrokenOff;
    }

    /// Ends the try in a failure. The message is the provider's own error if there is one, or else
    /// `cause`.
    fn fail(&mut self, cause: &str, joined_reply: &mut JoinedReply) {
        let (status, cause) = match self.judge.verdict() {
            Some(Err(Flaw::Error(error))) => (error.status, error.message.as_str()),
            _ => (None, cause),
        };
        let status = status.and_then(|status| StatusCode::from_u16(status).ok());
        let status = status.unwrap_or(StatusCode::BAD_GATEWAY);
        let failure = if self.content.may_only_look() {
            ReplyFailure::of_bootstrap(status, cause)
        } else {
            ReplyFailure::of_second_try(status, cause)
        };
        self.end(TryEnd::Failed(failure), joined_reply);
    }

    fn end(&mut self, end: TryEnd, joined_reply: &mut JoinedReply) {
        self.held = Vec::new();
        joined_reply.close_try();
        self.state = FilterState::Ended(end);
    }

    fn hold(&mut self, bytes: &[u8], joined_reply: &mut JoinedReply) {
        self.held.push(bytes.to_vec());
        self.held_size += bytes.len() + size_of::<Vec<u8>>();
        self.check_size(joined_reply);
    }

    fn check_size(&mut self, joined_reply: &mut JoinedReply) {
        if self.held_size + self.content.prose_size > MAX_KEPT {
            self.give_up_holding(joined_reply);
        }
    }

    /// The try is too large to judge: discards it if it may only look, and accepts it otherwise.
    fn give_up_holding(&mut self, joined_reply: &mut JoinedReply) {
        if matches!(self.state, FilterState::Undecided) && self.content.may_only_look() {
            self.end(
                TryEnd::Discarded(self.content.cause_when_unjudged()),
                joined_reply,
            );
        } else {
            self.accept(joined_reply);
        }
    }

    fn accept(&mut self, joined_reply: &mut JoinedReply) {
        self.release(joined_reply);
        self.content.forget_prose();
        self.state = FilterState::Accepted;
    }

    fn release(&mut self, joined_reply: &mut JoinedReply) {
        for bytes in std::mem::take(&mut self.held) {
            match Payload::decode(&bytes) {
                Some(payload) => joined_reply.deliver(&bytes, &payload),
                None => joined_reply.write(&bytes),
            }
        }
        self.held_size = 0;
    }
}
