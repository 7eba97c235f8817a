//! From a request and its reply to their records.

use std::time::Instant;

use bytes::Bytes;

use super::{Journal, entry::Entry, record::ReplyRecord};
use crate::{
    layer::tap::Tap,
    wire::{
        Format,
        reply::{Answer, Finish, Flaw, Part, ReplyReader, Transcript},
    },
};

const ABORTED: &str = "aborted";

/// Writes the request's record, and gives what will write its reply's.
pub(super) fn record_request(journal: &Journal, request: &http::Request<Bytes>) -> Recorder {
    let id = uuid::Uuid::new_v4().to_string();
    journal.write(Entry::request(id.clone(), request));
    Recorder(Format::of(request).map(|format| {
        Box::new(Pending {
            journal: journal.clone(),
            request: id,
            status: None,
            reader: ReplyReader::new(format).with_usage(),
            transcript: Transcript::default(),
            silent_since: Instant::now(),
        })
    }))
}

/// Writes a reply's record once: when the reply is over, fails or is dropped.
#[derive(Default)]
pub(super) struct Recorder(Option<Box<Pending>>);

struct Pending {
    journal: Journal,
    request: String,
    status: Option<u16>,
    reader: ReplyReader,
    transcript: Transcript,
    /// The model's last output, or the request. A keep-alive is no output.
    silent_since: Instant,
}

impl Recorder {
    pub(super) fn note_status(&mut self, status: http::StatusCode) {
        if let Some(pending) = &mut self.0 {
            pending.status = Some(status.as_u16());
        }
    }

    /// Nothing more will come. With no verdict by now, the reply is an error.
    pub(super) fn end(&mut self) {
        self.finish("error");
    }

    fn finish(&mut self, without_verdict: &str) {
        let Some(pending) = self.0.take() else {
            return;
        };
        let Pending {
            journal,
            request,
            status,
            reader,
            transcript,
            silent_since,
        } = *pending;
        let stop_reason = match reader.verdict() {
            None => without_verdict,
            Some(_) if transcript.finish == Some(Finish::Length) => "length",
            Some(Ok(Answer::ToolCall)) => "toolUse",
            // The provider ended what the model never began.
            Some(Err(Flaw::Empty))
                if transcript.finish.is_none() && transcript.reasoning.is_empty() =>
            {
                "error"
            }
            Some(Ok(Answer::Message) | Err(Flaw::Empty)) => "stop",
            Some(Err(Flaw::Stopped(reason))) => reason,
            Some(Err(_)) => "error",
        };
        journal.write(Entry::reply(ReplyRecord {
            request,
            status,
            stop_reason: stop_reason.into(),
            tools: transcript
                .calls
                .named()
                .map(|call| call.name().into())
                .collect(),
            reasoning: transcript.reasoning,
            tokens: transcript.usage.into(),
            silent_ms: (stop_reason == ABORTED).then(|| silent_since.elapsed().as_millis() as u64),
        }));
    }
}

impl Tap for Recorder {
    fn frame(&mut self, frame: Bytes) -> Bytes {
        if let Some(Pending {
            reader,
            transcript,
            silent_since,
            ..
        }) = self.0.as_deref_mut()
        {
            reader.read(&frame, |part| {
                if part.is_output() {
                    *silent_since = Instant::now();
                }
                if !matches!(part, Part::Text(_)) {
                    transcript.add(&part);
                }
            });
            if reader.is_over() {
                self.end();
            }
        }
        frame
    }

    fn flush(&mut self) -> Bytes {
        self.end();
        Bytes::new()
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        self.finish(ABORTED);
    }
}
