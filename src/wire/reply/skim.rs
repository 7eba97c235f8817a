//! A reply's usage and ending, for little more than one search through its bytes.

use memchr::memmem::Finder;

use super::{BOM, MAX_PAYLOAD, Part, ReplyReader, Usage, reader::Verdict};
use crate::wire::Format;

/// Little follows a reply's ending, so it is sought only this far from the end of a frame.
const ENDING_REACH: usize = 1 << 10;
/// The room that is kept for the next split event after a large one.
const USUAL_EVENT: usize = 2 << 10;

/// Shows a reader only the stream events that may hold a usage or an ending. A reply that is not
/// streamed is read whole.
pub(crate) struct Skimmer {
    reader: ReplyReader,
    usage: Usage,
    usage_marker: Finder<'static>,
    end_markers: Vec<Finder<'static>>,
    is_stream: Option<bool>,
    /// The start of an event that the last frame left unfinished.
    unfinished: Vec<u8>,
}

impl Skimmer {
    pub(crate) fn new(format: Format) -> Self {
        Self {
            reader: ReplyReader::new(format).with_usage(),
            usage: Usage::default(),
            usage_marker: Finder::new("\"usage\""),
            end_markers: format.words().end_markers.iter().map(Finder::new).collect(),
            is_stream: None,
            unfinished: Vec::new(),
        }
    }

    pub(crate) fn usage(&self) -> Usage {
        self.usage
    }

    /// It tells how the reply ended, but not what it held, since the output was skipped.
    pub(crate) fn verdict(&self) -> Option<&Verdict> {
        self.reader.verdict()
    }

    pub(crate) fn is_over(&self) -> bool {
        self.reader.is_over()
    }

    pub(crate) fn skim(&mut self, mut frame: &[u8]) {
        if self.is_stream.is_none() {
            let is_padding = |byte: &u8| byte.is_ascii_whitespace() || BOM.contains(byte);
            let Some(start) = frame.iter().position(|byte| !is_padding(byte)) else {
                return;
            };
            frame = &frame[start..];
            self.is_stream = Some(frame[0] != b'{');
        }
        if self.is_stream == Some(false) {
            return self.read(frame);
        }
        let frame = self.finish_event(frame);
        let (events, rest) = frame.split_at(last_event_end(frame).unwrap_or(0));
        self.sift(events);
        self.unfinished.extend_from_slice(rest);
        if self.unfinished.len() > MAX_PAYLOAD {
            self.reader.give_up(super::Flaw::TooLarge);
        }
    }

    /// Sifts the unfinished event if `frame` ends it, and gives what is left of the frame.
    fn finish_event<'a>(&mut self, frame: &'a [u8]) -> &'a [u8] {
        let Some(&last) = self.unfinished.last() else {
            return frame;
        };
        let end = match frame.first() {
            Some(&first) if is_blank_line(last, first) => Some(1),
            _ => first_event_end(frame),
        };
        let Some(end) = end else {
            return frame;
        };
        let mut event = std::mem::take(&mut self.unfinished);
        event.extend_from_slice(&frame[..end]);
        self.sift(&event);
        event.clear();
        event.shrink_to(USUAL_EVENT);
        self.unfinished = event;
        &frame[end..]
    }

    fn sift(&mut self, events: &[u8]) {
        let near_end = events.len().saturating_sub(ENDING_REACH);
        let last_events = last_event_end(&events[..near_end]).unwrap_or(0);
        let mut marks: Vec<_> = find_marks(&self.usage_marker, events, 0).collect();
        for marker in &self.end_markers {
            marks.extend(find_marks(marker, events, last_events));
        }
        marks.sort_unstable();

        let mut end = 0;
        for mark in marks {
            if mark >= end {
                let start = last_event_end(&events[..mark]).unwrap_or(0);
                end = first_event_end(&events[mark..]).map_or(events.len(), |at| mark + at);
                self.read(&events[start..end]);
            }
        }
    }

    fn read(&mut self, bytes: &[u8]) {
        self.reader.read(bytes, |part| {
            if let Part::Usage(usage) = part {
                self.usage.update(usage);
            }
        });
    }
}

/// Where the marker ends, each time that it is not a key with an empty value. Plain events are
/// full of those, such as `"usage":null`.
fn find_marks(marker: &Finder<'_>, events: &[u8], from: usize) -> impl Iterator<Item = usize> {
    let is_empty = |after: &[u8]| {
        let value = after.strip_prefix(b":").map(<[u8]>::trim_ascii_start);
        matches!(value, Some([b'n', ..] | [b'"', b'"', ..]))
    };
    let offset = from + marker.needle().len();
    let ends = marker.find_iter(&events[from..]).map(move |at| at + offset);
    ends.filter(move |&end| !is_empty(&events[end..]))
}

/// Whether two bytes in a row are two line ends. A CRLF is one.
fn is_blank_line(first: u8, second: u8) -> bool {
    matches!((first, second), (b'\n', b'\n' | b'\r') | (b'\r', b'\r'))
}

fn event_ends(bytes: &[u8]) -> impl DoubleEndedIterator<Item = usize> {
    memchr::memchr2_iter(b'\n', b'\r', bytes)
        .filter(|&at| at > 0 && is_blank_line(bytes[at - 1], bytes[at]))
        .map(|at| at + 1)
}

fn first_event_end(bytes: &[u8]) -> Option<usize> {
    event_ends(bytes).next()
}

fn last_event_end(bytes: &[u8]) -> Option<usize> {
    event_ends(bytes).next_back()
}
