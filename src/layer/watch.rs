//! What the layer does with a reply as it passes.

use bytes::Bytes;

use super::tap::Tap;
use crate::{
    conversation::Ticket,
    wire::{Format, reply::ReplyReader},
};

#[derive(Debug, Default)]
pub(super) struct Watch {
    /// Taken at the verdict, so that it is reported once and nothing is parsed after it.
    promotion: Option<(ReplyReader, Ticket)>,
}

impl Watch {
    pub(super) fn promote_with(&mut self, format: Format, ticket: Ticket) {
        self.promotion = Some((ReplyReader::new(format), ticket));
    }

    pub(super) fn reads_reply(&self) -> bool {
        self.promotion.is_some()
    }
}

impl Tap for Watch {
    fn frame(&mut self, frame: Bytes) -> Bytes {
        let decided = self.promotion.take_if(|(reader, _)| {
            reader.read(&frame, |_| {});
            reader.is_over()
        });
        if let Some((reader, ticket)) = decided {
            match reader.verdict() {
                Some(Ok(_)) => ticket.promote(),
                _ => tracing::debug!("the reply does not promote"),
            }
        }
        frame
    }
}
