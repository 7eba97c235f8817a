//! Reads one try, and holds back what must not be seen if it is discarded.

use http::StatusCode;

use super::{
    Failure, Outlet, Screening, SecondTryCause,
    content::{Content, EventSays},
};
use crate::wire::{
    Format,
    reply::{Answer, BOM, Flaw, Payload, Piece, Splitter, Usage, reader::Judge},
};

/// The most that is kept of one try: its held events, and its prose. Past it the try is delivered,
/// or redone if it was written without the caller's rules.
const MAX_KEPT: usize = 16 << 20;

/// How a try ends that is not delivered.
#[derive(Clone, Debug)]
pub(crate) enum TryEnd {
    Discarded(SecondTryCause),
    /// It can't be delivered, and asking again would not help.
    Failed(Failure),
}

#[derive(Debug)]
pub(crate) struct Screen {
    splitter: Splitter,
    gate: Gate,
}

impl Screen {
    pub(crate) fn new(format: Format, screening: Screening, outlet: &mut Outlet) -> Self {
        outlet.begin_try();
        Self {
            splitter: Splitter::default(),
            gate: Gate {
                format,
                judge: Judge::new(format).with_usage(),
                content: Content::new(screening),
                state: State::Undecided,
                held: Vec::new(),
                held_size: 0,
                is_block_open: false,
                has_event: false,
            },
        }
    }

    pub(crate) fn read(&mut self, frame: &[u8], outlet: &mut Outlet) {
        self.splitter
            .split(frame, |piece| self.gate.take(piece, outlet));
        outlet.note_frame(self.splitter.is_stream());
    }

    /// No more frames will come.
    pub(crate) fn finish(&mut self, outlet: &mut Outlet) {
        self.gate.finish(outlet);
        self.splitter.stop(|piece| self.gate.take(piece, outlet));
    }

    pub(crate) fn is_accepted(&self) -> bool {
        matches!(self.gate.state, State::Accepted)
    }

    /// What a valid reply holds, once it is both accepted and judged.
    pub(crate) fn accepted_answer(&self) -> Option<Answer> {
        let answer = self.gate.judge.verdict()?.as_ref().ok()?;
        self.is_accepted().then_some(*answer)
    }

    pub(crate) fn end(&self) -> Option<&TryEnd> {
        match &self.gate.state {
            State::Ended(end) => Some(end),
            State::Undecided | State::Accepted | State::BrokenOff => None,
        }
    }

    pub(crate) fn usage(&self) -> Usage {
        self.gate.content.usage
    }

    /// How many bytes the model has written as prose, held or not.
    pub(crate) fn prose_size(&self) -> usize {
        self.gate.content.prose_size
    }
}

#[derive(Debug)]
struct Gate {
    format: Format,
    judge: Judge,
    content: Content,
    state: State,
    /// Events and the blank lines after them, in their order.
    held: Vec<Vec<u8>>,
    held_size: usize,
    /// Whether the caller has had prose of a block that is not closed. Otherwise what says nothing
    /// waits for prose, since it may open a block that would stay empty.
    is_block_open: bool,
    has_event: bool,
}

#[derive(Debug)]
enum State {
    /// Prose passes as far as it may be seen, and the rest is held.
    Undecided,
    /// The try stands, and everything passes.
    Accepted,
    /// Nothing more passes, and the caller's reply ends as the provider's does.
    BrokenOff,
    Ended(TryEnd),
}

impl Gate {
    fn take(&mut self, piece: Piece<'_>, outlet: &mut Outlet) {
        if matches!(self.state, State::BrokenOff | State::Ended(_)) {
            return;
        }
        match piece {
            Piece::Event(bytes, payload) => self.take_event(bytes, &payload, outlet),
            Piece::Filler(bytes) => self.take_filler(bytes, outlet),
            Piece::Unread(bytes) => {
                self.stop_keeping(outlet);
                if matches!(self.state, State::Accepted) {
                    outlet.write(bytes);
                }
            }
        }
    }

    fn take_filler(&mut self, bytes: &[u8], outlet: &mut Outlet) {
        // A joined try's events are written anew, and keep-alives stand in for its comments.
        if outlet.is_joined() {
            return;
        }
        let is_blank = bytes
            .strip_prefix(BOM)
            .unwrap_or(bytes)
            .trim_ascii()
            .is_empty();
        // The first byte sends the status ahead, after which an error can't have its own.
        let would_begin = is_blank && !outlet.has_begun() && matches!(self.state, State::Undecided);
        if self.held.is_empty() && !would_begin {
            outlet.write(bytes);
        } else if is_blank {
            self.hold(bytes, outlet);
        }
    }

    fn take_event(&mut self, bytes: &[u8], payload: &Payload, outlet: &mut Outlet) {
        let is_first = !std::mem::replace(&mut self.has_event, true);
        let is_undecided = matches!(self.state, State::Undecided);
        let had_verdict = self.judge.verdict().is_some();
        let mut says = EventSays::default();
        self.judge.read(payload, &mut |part| {
            self.content.add(&part, is_undecided, &mut says);
        });
        if payload.is_whole && outlet.needs_stream() {
            return self.fail("its body is not the reply that was asked for", outlet);
        }
        let may_only_look = self.content.may_only_look();
        if !is_undecided {
            // Such a try is accepted at its end, so a call after that has not been judged.
            if !(may_only_look && self.format.may_hold_call(bytes)) {
                outlet.deliver(bytes, payload);
            }
            return;
        }

        if may_only_look && self.format.has_arguments(bytes) {
            self.content.note_call();
        }
        let has_verdict = self.judge.verdict().is_some();
        let stands =
            || says.is_beyond_prose || (has_verdict && !had_verdict && self.cause().is_none());
        if !may_only_look && stands() {
            self.accept(outlet);
            outlet.deliver(bytes, payload);
        } else if has_verdict {
            self.hold(bytes, outlet);
            // The usage may come after the verdict, and calls after an event that can't be read.
            let is_malformed = self.judge.verdict() == Some(&Err(Flaw::Malformed));
            if payload.is_whole || (self.judge.is_over() && !is_malformed) {
                self.finish(outlet);
            }
        } else if (is_first || says.has_prose || self.is_block_open) && !self.content.must_wait() {
            self.release(outlet);
            outlet.deliver(bytes, payload);
            self.is_block_open = (self.is_block_open || says.has_prose) && !says.closes_block;
            self.check_size(outlet);
        } else {
            self.hold(bytes, outlet);
        }
    }

    fn cause(&self) -> Option<SecondTryCause> {
        self.content.cause(self.judge.verdict()?)
    }

    fn finish(&mut self, outlet: &mut Outlet) {
        if !matches!(self.state, State::Undecided) {
            return;
        }
        let has_broken_off = matches!(self.judge.verdict(), None | Some(Err(Flaw::Error(_))));
        if has_broken_off && self.content.lacks_rules() {
            self.pass_failure_alone(outlet);
        } else if let Some(cause) = self.cause() {
            self.end(TryEnd::Discarded(cause), outlet);
        } else if outlet.is_joined() && !self.has_event {
            self.fail("its body is not the reply that was asked for", outlet);
        } else {
            self.accept(outlet);
        }
    }

    /// Some agents run a call as soon as it is whole, so nothing that is held may go before a failure.
    fn pass_failure_alone(&mut self, outlet: &mut Outlet) {
        let last = std::mem::take(&mut self.held).pop();
        if let (Some(error_event), Some(_)) = (last, self.judge.verdict()) {
            if self.format.may_hold_call(&error_event) {
                return self.fail("its reply failed", outlet);
            }
            self.held.push(error_event);
            self.release(outlet);
        }
        self.state = State::BrokenOff;
    }

    /// The provider's own error, if there is one, goes before `cause`.
    fn fail(&mut self, cause: &str, outlet: &mut Outlet) {
        let (status, cause) = match self.judge.verdict() {
            Some(Err(Flaw::Error(error))) => (error.status, error.message.as_str()),
            _ => (None, cause),
        };
        let status = status.and_then(|status| StatusCode::from_u16(status).ok());
        let status = status.unwrap_or(StatusCode::BAD_GATEWAY);
        let failure = if self.content.may_only_look() {
            Failure::of_bootstrap(status, cause)
        } else {
            Failure::of_second_try(status, cause)
        };
        self.end(TryEnd::Failed(failure), outlet);
    }

    fn end(&mut self, end: TryEnd, outlet: &mut Outlet) {
        self.held = Vec::new();
        outlet.close_try();
        self.state = State::Ended(end);
    }

    fn hold(&mut self, bytes: &[u8], outlet: &mut Outlet) {
        self.held.push(bytes.to_vec());
        self.held_size += bytes.len() + size_of::<Vec<u8>>();
        self.check_size(outlet);
    }

    fn check_size(&mut self, outlet: &mut Outlet) {
        if self.held_size + self.content.prose_size > MAX_KEPT {
            self.stop_keeping(outlet);
        }
    }

    /// The try is too large to judge.
    fn stop_keeping(&mut self, outlet: &mut Outlet) {
        if matches!(self.state, State::Undecided) && self.content.may_only_look() {
            self.end(TryEnd::Discarded(self.content.cause_in_doubt()), outlet);
        } else {
            self.accept(outlet);
        }
    }

    fn accept(&mut self, outlet: &mut Outlet) {
        self.release(outlet);
        self.content.forget_prose();
        self.state = State::Accepted;
    }

    fn release(&mut self, outlet: &mut Outlet) {
        for bytes in std::mem::take(&mut self.held) {
            match Payload::decode(&bytes) {
                Some(payload) => outlet.deliver(&bytes, &payload),
                None => outlet.write(&bytes),
            }
        }
        self.held_size = 0;
    }
}
