//! What the layer does with a reply as it passes.

use std::time::Instant;

use bytes::Bytes;

use crate::{
    PromoteOn,
    conversation::Ticket,
    plumbing::tap::Tap,
    wire::{
        CallMap, Format,
        reply::{ReplyReader, Translator},
    },
};

/// Boxed, so that a future or a body with nothing to watch stays small.
#[derive(Debug, Default)]
pub(super) struct Watch {
    /// Taken at the verdict, so that it is reported once and nothing is parsed after it.
    promotion: Option<Box<Promotion>>,
    translator: Option<Box<Translator>>,
}

#[derive(Debug)]
struct Promotion {
    reader: ReplyReader,
    rule: PromoteOn,
    ticket: Ticket,
}

impl Watch {
    pub(super) fn promote(&mut self, format: Format, rule: PromoteOn, ticket: Ticket) {
        let reader = ReplyReader::new(format);
        self.promotion = Some(Box::new(Promotion {
            reader,
            rule,
            ticket,
        }));
    }

    pub(super) fn translate(&mut self, format: Format, map: Box<dyn CallMap>) {
        self.translator = Some(Box::new(Translator::new(format, map)));
    }

    pub(super) fn reads_reply(&self) -> bool {
        self.promotion.is_some() || self.may_alter()
    }
}

impl Tap for Watch {
    fn frame(&mut self, frame: Bytes) -> Bytes {
        let decided = self.promotion.take_if(|promotion| {
            promotion.reader.read(&frame, |_| {});
            promotion.reader.is_over()
        });
        if let Some(promotion) = decided {
            match promotion.reader.verdict() {
                Some(&Ok(answer)) if promotion.rule.is_met_by(answer) => promotion.ticket.promote(),
                _ => tracing::debug!("the reply does not promote"),
            }
        }
        match &mut self.translator {
            Some(translator) => translator.translate(frame),
            None => frame,
        }
    }

    fn may_alter(&self) -> bool {
        self.translator.is_some()
    }

    fn idle(&mut self) -> Option<Bytes> {
        let translator = self.translator.as_mut()?;
        translator.keep_alive(Instant::now()).map(Bytes::from)
    }

    fn flush(&mut self) -> Bytes {
        self.translator
            .as_mut()
            .map(|translator| translator.flush())
            .unwrap_or_default()
            .into()
    }
}
