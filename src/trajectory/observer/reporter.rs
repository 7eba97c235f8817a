//! From a reply's frames to its reading.

use std::time::Instant;

use bytes::Bytes;
use http::StatusCode;

use super::{Reading, ReplyEnd};
use crate::{
    layer::tap::{self, Tap},
    wire::{
        Format,
        reply::{CallAssembler, Finish, Flaw, Part, ReplyReader, Usage},
    },
};

pub(super) type OnReply = Box<dyn FnOnce(&Reading) + Send + Sync>;

/// Tells the observers once: when the reply is over, fails or is dropped.
#[derive(Default)]
pub(super) struct Reporter(Option<Box<OpenReply>>);

struct OpenReply {
    observers: Vec<OnReply>,
    reader: ReplyReader,
    status: Option<StatusCode>,
    usage: Usage,
    finish: Option<Finish>,
    content: Option<Content>,
}

struct Content {
    reasoning: String,
    /// Without their arguments, which can be whole files.
    calls: CallAssembler,
    /// The model's last output, or the request. A keep-alive is no output.
    silent_since: Instant,
}

impl Reporter {
    pub(super) fn new(format: Format, observers: Vec<OnReply>, keeps_content: bool) -> Self {
        Self(Some(Box::new(OpenReply {
            observers,
            reader: ReplyReader::new(format).with_usage().with_identity(),
            status: None,
            usage: Usage::default(),
            finish: None,
            content: keeps_content.then(|| Content {
                reasoning: String::new(),
                calls: CallAssembler::default(),
                silent_since: Instant::now(),
            }),
        })))
    }

    /// Notes the status, and reports at once if the body holds no reply that can be read.
    pub(super) fn read_head<B>(&mut self, response: &mut http::Response<B>) {
        let Some(reply) = &mut self.0 else {
            return;
        };
        reply.status = Some(response.status());
        if !response.status().is_success() {
            self.report(ReplyEnd::Failed);
        } else if !tap::is_readable(response) {
            self.report(ReplyEnd::Unreadable);
        }
    }

    pub(super) fn report(&mut self, without_verdict: ReplyEnd) {
        if let Some(reply) = self.0.take() {
            reply.report(without_verdict);
        }
    }
}

impl OpenReply {
    fn read(&mut self, frame: &[u8]) {
        let mut has_output = false;
        self.reader.read(frame, |part| {
            has_output |= part.is_output();
            match (part, &mut self.content) {
                (Part::Usage(newer), _) => self.usage.update(newer),
                (Part::Finish(finish), _) => self.finish = Some(finish),
                (Part::Reasoning(text), Some(content)) => content.reasoning.push_str(&text),
                (Part::Call(fragment), Some(content)) => {
                    content.calls.place(&fragment);
                }
                _ => {}
            }
        });
        if has_output && let Some(content) = &mut self.content {
            content.silent_since = Instant::now();
        }
    }

    fn report(mut self, without_verdict: ReplyEnd) {
        let verdict = self.reader.verdict().cloned();
        let end = match verdict {
            None => without_verdict,
            Some(Err(Flaw::Error(_))) => ReplyEnd::Error,
            Some(Err(Flaw::Malformed | Flaw::TooLarge)) => ReplyEnd::Unreadable,
            Some(_) => ReplyEnd::Complete,
        };
        let mut reading = Reading {
            status: self.status,
            end,
            usage: self.usage,
            billed: self.reader.billed(),
            served_by: self.reader.take_identity().host,
            reasoning: String::new(),
            tool_names: Vec::new(),
            verdict,
            finish: self.finish,
            silence: None,
        };
        if let Some(content) = self.content {
            let calls = content.calls.named();
            reading.tool_names = calls.map(|call| call.name().into()).collect();
            reading.reasoning = content.reasoning;
            reading.silence = Some(content.silent_since.elapsed());
        }
        for on_reply in self.observers {
            on_reply(&reading);
        }
    }
}

impl Tap for Reporter {
    fn frame(&mut self, frame: Bytes) -> Bytes {
        if let Some(reply) = &mut self.0 {
            reply.read(&frame);
            if reply.reader.is_over() {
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
