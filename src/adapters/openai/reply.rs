//! Notes a reply's reasoning, and keeps from async-openai what breaks its reader.

use bytes::Bytes;

use super::memory::Place;
use crate::{
    layer::tap::Tap,
    wire::{
        Format,
        json::Object,
        reply::{BOM, Payload, Piece, ReplyReader, Splitter, Transcript},
    },
};

pub(super) struct ReplyFilter {
    notes: Option<(ReplyReader, Transcript, Place)>,
    splitter: Splitter,
    has_begun: bool,
}

impl ReplyFilter {
    pub(super) fn new(format: Format, place: Option<Place>) -> Self {
        Self {
            notes: place.map(|place| (ReplyReader::new(format), Transcript::default(), place)),
            splitter: Splitter::default(),
            has_begun: false,
        }
    }
}

impl Tap for ReplyFilter {
    fn frame(&mut self, frame: Bytes) -> Bytes {
        let ended = self.notes.take_if(|(reader, transcript, _)| {
            reader.read(&frame, |part| transcript.add(&part));
            reader.is_over()
        });
        if let Some((_, transcript, place)) = ended {
            place.remember(transcript);
        }
        let mut kept = Vec::with_capacity(frame.len());
        self.splitter
            .split(&frame, |piece| keep(&piece, &mut self.has_begun, &mut kept));
        kept.into()
    }

    fn may_alter(&self) -> bool {
        true
    }

    fn flush(&mut self) -> Bytes {
        let mut kept = Vec::new();
        self.splitter
            .stop(|piece| keep(&piece, &mut self.has_begun, &mut kept));
        kept.into()
    }
}

fn keep(piece: &Piece<'_>, has_begun: &mut bool, kept: &mut Vec<u8>) {
    let bytes = match piece {
        Piece::Event(_, payload) if is_cost_frame(payload) => return,
        Piece::Event(bytes, _) | Piece::Filler(bytes) | Piece::Unread(bytes) => *bytes,
    };
    let is_first = !std::mem::replace(has_begun, true);
    kept.extend_from_slice(
        bytes
            .strip_prefix(BOM)
            .filter(|_| is_first)
            .unwrap_or(bytes),
    );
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
