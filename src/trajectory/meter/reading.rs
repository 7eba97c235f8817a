//! From a reply's frames to its reading.

use bytes::Bytes;

use crate::{
    layer::tap::{self, Tap},
    wire::{
        Format,
        reply::{Flaw, Part, ReplyReader, Usage},
    },
};

pub(super) type Report = Box<dyn FnOnce(Reading) + Send + Sync>;

/// What a [`Meter`](super::Meter) saw of one reply.
#[derive(Clone, Copy, Debug)]
pub struct Reading {
    usage: Usage,
    end: ReplyEnd,
}

impl Reading {
    /// The last counts that the provider gave. A reply that ends early often has none.
    pub fn usage(&self) -> Usage {
        self.usage
    }

    /// How the reply ended.
    pub fn end(&self) -> ReplyEnd {
        self.end
    }
}

/// How a reply ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ReplyEnd {
    /// The provider ended it, for any finish reason.
    Complete,
    /// The provider sent an error in the body.
    Error,
    /// The body broke or closed before the reply's end.
    Cut,
    /// The body was dropped before the reply's end.
    Abandoned,
    /// It was compressed, malformed or too large, so its end is not known.
    Unreadable,
}

impl ReplyEnd {
    /// Its name in lower case.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Complete => "complete",
            Self::Error => "error",
            Self::Cut => "cut",
            Self::Abandoned => "abandoned",
            Self::Unreadable => "unreadable",
        }
    }
}

/// Reports once: when the reply is over, fails or is dropped.
#[derive(Default)]
pub(super) struct Reporter(Option<Box<Pending>>);

struct Pending {
    reader: ReplyReader,
    usage: Usage,
    report: Report,
}

impl Reporter {
    pub(super) fn new<B>(format: Format, report: Report, response: &mut http::Response<B>) -> Self {
        if !response.status().is_success() {
            return Self::default();
        }
        let mut reporter = Self(Some(Box::new(Pending {
            reader: ReplyReader::new(format).with_usage(),
            usage: Usage::default(),
            report,
        })));
        if !tap::is_readable(response) {
            reporter.report(ReplyEnd::Unreadable);
        }
        reporter
    }

    fn report(&mut self, without_verdict: ReplyEnd) {
        let Some(pending) = self.0.take() else {
            return;
        };
        let end = match pending.reader.verdict() {
            None => without_verdict,
            Some(Err(Flaw::Error(_))) => ReplyEnd::Error,
            Some(Err(Flaw::Malformed | Flaw::TooLarge)) => ReplyEnd::Unreadable,
            Some(_) => ReplyEnd::Complete,
        };
        let usage = pending.usage;
        (pending.report)(Reading { usage, end });
    }
}

impl Tap for Reporter {
    fn frame(&mut self, frame: Bytes) -> Bytes {
        if let Some(Pending { reader, usage, .. }) = self.0.as_deref_mut() {
            reader.read(&frame, |part| {
                if let Part::Usage(newer) = part {
                    usage.update(newer);
                }
            });
            if reader.is_over() {
                self.report(ReplyEnd::Cut);
            }
        }
        frame
    }

    fn flush(&mut self) -> Bytes {
        self.report(ReplyEnd::Cut);
        Bytes::new()
    }
}

impl Drop for Reporter {
    fn drop(&mut self) {
        self.report(ReplyEnd::Abandoned);
    }
}
