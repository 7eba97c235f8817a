//! The rule for a valid reply.

use super::{ApiError, Finish, MAX_PAYLOAD, Origin, Part, deframe::Deframer};
use crate::wire::Format;

pub(crate) type Verdict = Result<Answer, Flaw>;

/// What a valid reply holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Answer {
    ToolCall,
    Message,
}

/// Why a reply is not valid. One that is cut gets no verdict at all.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Flaw {
    Error(ApiError),
    Empty,
    /// The output limit came before any visible text.
    OutOfTokens,
    /// A finish reason that is no ordinary ending.
    Stopped(String),
    Malformed,
    TooLarge,
}

#[derive(Debug)]
pub(crate) struct ReplyReader {
    format: Format,
    deframer: Deframer,
    has_reasoning: bool,
    has_text: bool,
    has_call: bool,
    has_refusal: bool,
    /// Read only on request.
    origin: Option<Origin>,
    verdict: Option<Verdict>,
    reads_usage: bool,
    is_over: bool,
}

impl ReplyReader {
    /// A reader that stops at the verdict.
    pub(crate) fn new(format: Format) -> Self {
        Self {
            format,
            deframer: Deframer::new(MAX_PAYLOAD),
            has_reasoning: false,
            has_text: false,
            has_call: false,
            has_refusal: false,
            origin: None,
            verdict: None,
            reads_usage: false,
            is_over: false,
        }
    }

    /// Reads on after the verdict, since some servers send usage last.
    pub(crate) fn with_usage(mut self) -> Self {
        self.reads_usage = true;
        self
    }

    /// Also reads a chat completion's id and model.
    pub(crate) fn with_origin(mut self) -> Self {
        self.origin = Some(Origin::default());
        self
    }

    pub(crate) fn take_origin(&mut self) -> Origin {
        self.origin.take().unwrap_or_default()
    }

    pub(crate) fn verdict(&self) -> Option<&Verdict> {
        self.verdict.as_ref()
    }

    /// Whether more frames would change nothing.
    pub(crate) fn is_over(&self) -> bool {
        self.is_over
    }

    /// Reads a frame and hands on each part that counts.
    pub(crate) fn read(&mut self, mut frame: &[u8], mut on_part: impl FnMut(Part<'_>)) {
        while !self.is_over {
            let payload = match self.deframer.next(&mut frame) {
                None => return,
                Some(Ok(payload)) => payload,
                Some(Err(_)) => return self.give_up(Flaw::TooLarge),
            };
            let Some(parts) = self.format.shape().read_parts(&payload) else {
                return self.give_up(Flaw::Malformed);
            };
            // Every chunk repeats the origin, so those after the first output are spared the parse.
            if !(self.has_reasoning || self.has_text || self.has_call)
                && let Some(origin) = &mut self.origin
            {
                origin.update(&payload.data);
            }
            for part in parts {
                self.take(part, &mut on_part);
            }
            self.is_over |= payload.is_whole || (self.verdict.is_some() && !self.reads_usage);
        }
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

    pub(super) fn give_up(&mut self, flaw: Flaw) {
        self.verdict.get_or_insert(Err(flaw));
        self.is_over = true;
    }

    fn judge(&mut self, part: &Part<'_>) -> Option<Verdict> {
        match part {
            Part::Text(text) => self.has_text |= !text.trim().is_empty(),
            Part::Call(fragment) => self.has_call |= fragment.name().is_some(),
            Part::Reasoning(_) => self.has_reasoning = true,
            Part::Refusal(_) => self.has_refusal = true,
            Part::Recap { .. } | Part::PassBack { .. } | Part::BlockEnd(_) | Part::Usage(_) => {}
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
            Finish::Stop | Finish::ToolCalls if self.has_call => Ok(Answer::ToolCall),
            _ if self.has_text => Ok(Answer::Message),
            Finish::Length => Err(Flaw::OutOfTokens),
            Finish::Stop | Finish::ToolCalls => Err(Flaw::Empty),
        }
    }
}
