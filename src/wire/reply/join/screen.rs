//! Reads one try, and holds back what must not be seen if it is discarded.

use http::StatusCode;

use super::{Failure, Outlet, SecondTryCause};
use crate::wire::{
    Format,
    reply::{
        Answer, Finish, Flaw, Part, Payload, Piece, Splitter, Usage, markup::MarkupFinder,
        reader::Judge,
    },
};

/// The most that is kept of one try: its held events, and its prose. Past it, the try is delivered.
const MAX_KEPT: usize = 16 << 20;

/// Which replies to discard.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Screening {
    pub(crate) dead_reply: bool,
    pub(crate) first_answer: bool,
}

/// How a try ends that is not delivered.
#[derive(Clone, Debug)]
pub(crate) enum TryEnd {
    Discarded(SecondTryCause),
    /// It is nothing that can go on from what the caller already has.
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
                screening,
                judge: Judge::new(format).with_usage(),
                content: Content::default(),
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
            State::Undecided | State::Accepted => None,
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
    screening: Screening,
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
    Undecided,
    Accepted,
    Ended(TryEnd),
}

impl Gate {
    fn take(&mut self, piece: Piece<'_>, outlet: &mut Outlet) {
        if matches!(self.state, State::Ended(_)) {
            return;
        }
        match piece {
            Piece::Event(bytes, payload) => self.take_event(bytes, &payload, outlet),
            // A joined try's events are written anew, and keep-alives stand in for its comments.
            Piece::Filler(_) if outlet.is_joined() => {}
            Piece::Filler(bytes) if self.held.is_empty() => outlet.write(bytes),
            Piece::Filler(bytes) if bytes.trim_ascii().is_empty() => self.hold(bytes, outlet),
            Piece::Filler(_) => {}
            Piece::Unread(bytes) => {
                self.accept(outlet);
                outlet.write(bytes);
            }
        }
    }

    fn take_event(&mut self, bytes: &[u8], payload: &Payload, outlet: &mut Outlet) {
        let is_first = !std::mem::replace(&mut self.has_event, true);
        let mut says = EventSays::default();
        self.judge
            .read(payload, &mut |part| self.content.add(&part, &mut says));
        if payload.is_whole && outlet.needs_stream() {
            return self.fail();
        }
        if matches!(self.state, State::Accepted) {
            return outlet.deliver(bytes, payload);
        }

        let has_verdict = self.judge.verdict().is_some();
        let is_too_large = self.held_size + self.content.prose_size > MAX_KEPT;
        if says.is_beyond_prose || is_too_large || (has_verdict && self.cause().is_none()) {
            self.accept(outlet);
            outlet.deliver(bytes, payload);
        } else if has_verdict {
            self.hold(bytes, outlet);
            // The usage may come after the verdict, and this try is billed too.
            if self.judge.is_over() {
                self.finish(outlet);
            }
        } else if (is_first || says.has_prose || self.is_block_open) && !self.withholds() {
            self.release(outlet);
            outlet.deliver(bytes, payload);
            self.is_block_open = (self.is_block_open || says.has_prose) && !says.closes_block;
        } else {
            self.hold(bytes, outlet);
        }
    }

    fn withholds(&self) -> bool {
        let Content {
            reasoning, text, ..
        } = &self.content;
        (self.screening.first_answer && self.content.has_text)
            || (self.screening.dead_reply && (reasoning.is_suspect() || text.is_suspect()))
    }

    /// Why the try is to be discarded, if its verdict is in and says so.
    fn cause(&self) -> Option<SecondTryCause> {
        let content = &self.content;
        let has_leak = content.text.ends_in_markup() || content.reasoning.ends_in_markup();
        let cause = match self.judge.verdict()? {
            Ok(Answer::Message) if content.is_cut => return None,
            Ok(Answer::Message) | Err(Flaw::Empty) if has_leak => SecondTryCause::LeakedMarkup,
            Ok(Answer::Message) => SecondTryCause::FirstAnswer,
            Err(Flaw::Empty) if content.has_reasoning => SecondTryCause::ReasoningOnly,
            Err(Flaw::Empty) => SecondTryCause::Empty,
            Ok(Answer::ToolCall) | Err(_) => return None,
        };
        let is_wanted = match cause {
            SecondTryCause::FirstAnswer => self.screening.first_answer,
            _ => self.screening.dead_reply,
        };
        is_wanted.then_some(cause)
    }

    fn finish(&mut self, outlet: &mut Outlet) {
        if !matches!(self.state, State::Undecided) {
            return;
        }
        if let Some(cause) = self.cause() {
            self.held = Vec::new();
            outlet.close_try();
            self.state = State::Ended(TryEnd::Discarded(cause));
        } else if outlet.is_joined() && !self.has_event {
            self.fail();
        } else {
            self.accept(outlet);
        }
    }

    fn fail(&mut self) {
        let (status, cause) = match self.judge.verdict() {
            Some(Err(Flaw::Error(error))) => (error.status, error.message.as_str()),
            _ => (None, "its body is not the reply that was asked for"),
        };
        let status = status.and_then(|status| StatusCode::from_u16(status).ok());
        let failure = Failure::of_second_try(status.unwrap_or(StatusCode::BAD_GATEWAY), cause);
        self.state = State::Ended(TryEnd::Failed(failure));
    }

    fn hold(&mut self, bytes: &[u8], outlet: &mut Outlet) {
        self.held.push(bytes.to_vec());
        self.held_size += bytes.len() + size_of::<Vec<u8>>();
        if self.held_size + self.content.prose_size > MAX_KEPT {
            self.accept(outlet);
        }
    }

    fn accept(&mut self, outlet: &mut Outlet) {
        self.release(outlet);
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

/// What a try has said so far.
#[derive(Debug, Default)]
struct Content {
    reasoning: MarkupFinder,
    text: MarkupFinder,
    has_reasoning: bool,
    has_text: bool,
    /// By the output limit.
    is_cut: bool,
    prose_size: usize,
    usage: Usage,
}

#[derive(Default)]
struct EventSays {
    has_prose: bool,
    closes_block: bool,
    /// A call or a refusal, after which no try is discarded.
    is_beyond_prose: bool,
}

impl Content {
    fn add(&mut self, part: &Part<'_>, says: &mut EventSays) {
        match part {
            Part::Reasoning(text) => {
                self.reasoning.push(text);
                self.prose_size += text.len();
                self.has_reasoning = true;
                says.has_prose = true;
            }
            Part::Text(text) => {
                self.text.push(text);
                self.prose_size += text.len();
                self.has_text |= !text.trim().is_empty();
                if self.has_text {
                    self.reasoning.end();
                    says.has_prose = true;
                }
            }
            Part::Call(_) | Part::UnreadCall | Part::Refusal(_) => says.is_beyond_prose = true,
            Part::BlockEnd(_) => says.closes_block = true,
            Part::Usage(usage) => self.usage.update(*usage),
            Part::Finish(finish) => self.is_cut = *finish == Finish::Length,
            Part::Recap { .. } | Part::PassBack { .. } | Part::Error(_) | Part::Done => {}
        }
    }
}
