//! Notes a reply's reasoning, and keeps from async-openai what breaks its reader.

use std::{future::poll_fn, pin::Pin};

use bytes::Bytes;
use http::Response;
use http_body::Body as _;
use reqwest::Body;

use super::{failure::Failure, memory::Place};
use crate::{
    layer::tap::{self, Tap},
    wire::{
        Format,
        json::Object,
        reply::{BOM, Payload, Piece, ReplyReader, Splitter, Transcript},
    },
};

pub(super) struct ReplyFilter {
    splitter: Splitter,
    events: EventFilter,
}

struct EventFilter {
    /// Responses has typed events for its failures, so only chat's need another form.
    is_chat: bool,
    reader: ReplyReader,
    notes: Option<(Transcript, Place)>,
    has_begun: bool,
    has_output: bool,
    failure: Option<Failure>,
    /// What the caller gets next.
    kept: Vec<u8>,
}

impl ReplyFilter {
    pub(super) fn new(format: Format, place: Option<Place>) -> Self {
        Self {
            splitter: Splitter::default(),
            events: EventFilter {
                is_chat: matches!(format, Format::Chat),
                reader: ReplyReader::new(format),
                notes: place.map(|place| (Transcript::default(), place)),
                has_begun: false,
                has_output: false,
                failure: None,
                kept: Vec::new(),
            },
        }
    }

    /// Waits for a chat reply's first output, since a failure can have a status only until then.
    pub(super) async fn apply(
        mut self,
        response: Response<Body>,
    ) -> reqwest::Result<Response<Body>> {
        let (head, mut body) = response.into_parts();
        while self.events.is_chat && !self.events.has_output && !self.events.reader.is_over() {
            let Some(frame) = poll_fn(|cx| Pin::new(&mut body).poll_frame(cx)).await else {
                body = Body::default();
                break;
            };
            if let Some(data) = frame?.data_ref() {
                self.read(data);
            }
        }
        if let Some(failure) = self.events.failure {
            return Ok(failure.into_response(head));
        }
        Ok(tap::attach(Response::from_parts(head, body), self).map(Body::wrap))
    }

    fn read(&mut self, frame: &[u8]) {
        self.splitter.split(frame, |piece| self.events.read(&piece));
    }

    fn take_kept(&mut self) -> Bytes {
        std::mem::take(&mut self.events.kept).into()
    }
}

impl Tap for ReplyFilter {
    fn frame(&mut self, frame: Bytes) -> Bytes {
        self.read(&frame);
        self.take_kept()
    }

    fn may_alter(&self) -> bool {
        true
    }

    fn idle(&mut self) -> Option<Bytes> {
        Some(self.take_kept()).filter(|kept| !kept.is_empty())
    }

    fn flush(&mut self) -> Bytes {
        self.splitter.stop(|piece| self.events.read(&piece));
        self.take_kept()
    }
}

impl EventFilter {
    fn read(&mut self, piece: &Piece<'_>) {
        let (Piece::Event(bytes, _) | Piece::Filler(bytes) | Piece::Unread(bytes)) = piece;
        let failure = self.judge(bytes);
        match (piece, failure) {
            (Piece::Event(_, payload), Some(failure)) => {
                self.keep(&payload.with_data(&failure.to_json()));
                self.failure = Some(failure);
            }
            (Piece::Event(_, payload), None) if is_cost_frame(payload) => {}
            _ => self.keep(bytes),
        }
    }

    /// Returns the failure in which these bytes end the reply.
    fn judge(&mut self, bytes: &[u8]) -> Option<Failure> {
        if self.reader.is_over() {
            return None;
        }
        self.reader.read(bytes, |part| {
            self.has_output |= part.is_output();
            if let Some((transcript, _)) = &mut self.notes {
                transcript.add(&part);
            }
        });
        if let Some((transcript, place)) = self.notes.take_if(|_| self.reader.is_over()) {
            place.remember(transcript);
        }
        match self.reader.verdict() {
            Some(Err(flaw)) if self.is_chat => Failure::of_flaw(flaw),
            _ => None,
        }
    }

    fn keep(&mut self, mut bytes: &[u8]) {
        if !std::mem::replace(&mut self.has_begun, true) {
            bytes = bytes.strip_prefix(BOM).unwrap_or(bytes);
        }
        self.kept.extend_from_slice(bytes);
    }
}

/// OpenCode Go's note of what a reply cost. It lacks the fields that the typed chunk requires.
fn is_cost_frame(payload: &Payload) -> bool {
    !payload.is_whole
        && payload.data.contains("cost\"")
        && Object::parse(&payload.data).is_some_and(|chunk| {
            chunk.get("cost").is_some()
                && ["id", "error", "response"]
                    .iter()
                    .all(|key| chunk.get(key).is_none())
                && chunk.items("choices").is_empty()
        })
}
