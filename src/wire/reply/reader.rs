//! The rule for a valid reply.

use super::{ApiError, Finish, Part, Payload, Piece, ReplyIdentity, Splitter, prices::billed_in};
use crate::wire::Format;

/// Whether a reply that has ended is valid.
pub(crate) type Verdict = Result<Answer, Flaw>;

/// What a valid reply holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Answer {
    ToolCall,
    Message,
}

/// Why a reply is not valid. A reply that is cut off gets no verdict at all.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Flaw {
    Error(ApiError),
    Empty,
    /// The output limit came before any visible text.
    OutOfTokens,
    /// An unusual finish reason, such as `content_filter`.
    Stopped(String),
    Malformed,
    TooLarge,
}

/// Reads a reply's frames to its verdict.
#[derive(Debug)]
pub(crate) struct ReplyReader {
    splitter: Splitter,
    judge: Judge,
}

impl ReplyReader {
    /// A reader that stops at the verdict.
    pub(crate) fn new(format: Format) -> Self {
        Self {
            splitter: Splitter::default(),
            judge: Judge::new(format),
        }
    }

    /// Reads on after the verdict, since some servers send usage last.
    #[cfg_attr(not(feature = "client"), allow(dead_code))]
    pub(crate) fn with_usage(mut self) -> Self {
        self.judge = self.judge.with_usage();
        self
    }

    /// Also reads who made the reply, and what the provider billed for it.
    #[cfg_attr(not(feature = "client"), allow(dead_code))]
    pub(crate) fn with_identity(mut self) -> Self {
        self.judge.identity = Some(ReplyIdentity::default());
        self
    }

    #[cfg_attr(not(feature = "client"), allow(dead_code))]
    pub(crate) fn take_identity(&mut self) -> ReplyIdentity {
        self.judge.identity.take().unwrap_or_default()
    }

    #[cfg_attr(not(feature = "trajectory"), allow(dead_code))]
    pub(crate) fn billed(&self) -> Option<f64> {
        self.judge.billed
    }

    pub(crate) fn verdict(&self) -> Option<&Verdict> {
        self.judge.verdict()
    }

    /// Whether more frames would change nothing.
    pub(crate) fn is_over(&self) -> bool {
        self.judge.is_over
    }

    /// Reads a frame, and passes each part to `on_part`. After the verdict, only usage and
    /// pass-back fields are passed.
    pub(crate) fn read(&mut self, frame: &[u8], mut on_part: impl FnMut(Part<'_>)) {
        self.splitter.split(frame, |piece| match piece {
            Piece::Event(_, payload) => self.judge.read(&payload, &mut on_part),
            Piece::Filler(_) => {}
            Piece::Unread(_) => self.judge.give_up(Flaw::TooLarge),
        });
    }
}

/// Judges a reply event by event.
#[derive(Debug)]
pub(super) struct Judge {
    format: Format,
    has_reasoning: bool,
    has_text: bool,
    has_call: bool,
    has_refusal: bool,
    /// `None` unless `with_identity` asked for it.
    identity: Option<ReplyIdentity>,
    billed: Option<f64>,
    verdict: Option<Verdict>,
    reads_usage: bool,
    is_over: bool,
}

impl Judge {
    pub(super) fn new(format: Format) -> Self {
        Self {
            format,
            has_reasoning: false,
            has_text: false,
            has_call: false,
            has_refusal: false,
            identity: None,
            billed: None,
            verdict: None,
            reads_usage: false,
            is_over: false,
        }
    }

    pub(super) fn with_usage(mut self) -> Self {
        self.reads_usage = true;
        self
    }

    pub(super) fn verdict(&self) -> Option<&Verdict> {
        self.verdict.as_ref()
    }

    pub(super) fn is_over(&self) -> bool {
        self.is_over
    }

    pub(super) fn read(&mut self, payload: &Payload, on_part: &mut impl FnMut(Part<'_>)) {
        if self.is_over {
            return;
        }
        let Some(parts) = self.format.api().read_parts(payload) else {
            return self.give_up(Flaw::Malformed);
        };
        // Every chunk repeats the identity, so stop parsing it once output has begun.
        if !(self.has_reasoning || self.has_text || self.has_call)
            && let Some(identity) = &mut self.identity
        {
            identity.update(&payload.data);
        }
        for part in parts {
            if self.identity.is_some() && matches!(part, Part::Usage(_)) {
                self.billed = billed_in(&payload.data).or(self.billed);
            }
            self.take(part, on_part);
        }
        self.is_over |= payload.is_whole || (self.verdict.is_some() && !self.reads_usage);
    }

    fn take(&mut self, part: Part<'_>, on_part: &mut impl FnMut(Part<'_>)) {
        self.is_over |= matches!(part, Part::Done | Part::Error(_));
        if let Part::Recap { reasoning, text } = part {
            if !self.has_reasoning && !reasoning.is_empty() {
                self.take(Part::Reasoning(reasoning.into()), on_part);
            }
            if !self.has_text && !text.trim().is_empty() {
                self.take(Part::Text(text.into()), on_part);
            }
        } else if self.verdict.is_none() {
            self.verdict = self.judge(&part);
            on_part(part);
        } else if matches!(part, Part::Usage(_) | Part::PassBack { .. }) {
            on_part(part);
        }
    }

    fn give_up(&mut self, flaw: Flaw) {
        self.verdict.get_or_insert(Err(flaw));
        self.is_over = true;
    }

    fn judge(&mut self, part: &Part<'_>) -> Option<Verdict> {
        match part {
            Part::Text(text) => self.has_text |= !text.trim().is_empty(),
            Part::Call(fragment) => self.has_call |= fragment.name().is_some(),
            Part::Reasoning(_) => self.has_reasoning = true,
            Part::Refusal(_) => self.has_refusal = true,
            Part::UnreadCall
            | Part::Recap { .. }
            | Part::PassBack { .. }
            | Part::BlockEnd(_)
            | Part::Usage(_) => {}
            Part::Error(error) => return Some(Err(Flaw::Error(error.clone()))),
            Part::Finish(finish) => return Some(self.judge_ending(finish)),
            Part::Done => return Some(self.judge_ending(&Finish::Stop)),
        }
        None
    }

    fn judge_ending(&self, finish: &Finish) -> Verdict {
        match finish {
            Finish::Other(reason) => Err(Flaw::Stopped(reason.clone())),
            _ if self.has_refusal => Err(Flaw::Stopped("refusal".into())),
            Finish::Stop | Finish::StopSequence | Finish::ToolCalls if self.has_call => {
                Ok(Answer::ToolCall)
            }
            _ if self.has_text => Ok(Answer::Message),
            Finish::Length => Err(Flaw::OutOfTokens),
            Finish::Stop | Finish::StopSequence | Finish::ToolCalls => Err(Flaw::Empty),
        }
    }
}
