//! What the layer does with a reply as it passes.

use std::time::Instant;

use bytes::Bytes;

use super::terms::{Promotion, Terms};
use crate::{
    plumbing::tap::Tap,
    wire::{
        CallMap, Format,
        aliases::{Aliases, Restorer},
        reply::{ReplyReader, Translator},
    },
};

/// Boxed, so that a future or a body with nothing to watch stays small.
#[derive(Debug, Default)]
pub(super) struct Watch {
    /// Taken at the verdict, so that it is reported once and nothing is parsed after it.
    promotion: Option<Box<(ReplyReader, Promotion)>>,
    restorer: Option<Box<Restorer>>,
    translator: Option<Box<Translator>>,
    /// For the response's extensions.
    pub(super) terms: Option<Box<Terms>>,
}

impl Watch {
    pub(super) fn promote(&mut self, format: Format, promotion: Promotion) {
        self.promotion = Some(Box::new((ReplyReader::new(format), promotion)));
    }

    pub(super) fn translate(&mut self, format: Format, map: Box<dyn CallMap>) {
        self.translator = Some(Box::new(Translator::new(format, map)));
    }

    pub(super) fn restore(&mut self, aliases: Aliases) {
        self.restorer = Some(Box::new(Restorer::new(aliases)));
    }

    pub(super) fn reads_reply(&self) -> bool {
        self.promotion.is_some() || self.terms.is_some() || self.may_alter()
    }
}

impl Tap for Watch {
    fn frame(&mut self, frame: Bytes) -> Bytes {
        let decided = self.promotion.take_if(|waiting| {
            let (reader, _) = &mut **waiting;
            reader.read(&frame, |_| {});
            reader.is_over()
        });
        if let Some((reader, promotion)) = decided.map(|decided| *decided) {
            match reader.verdict() {
                Some(&Ok(answer)) => promotion.decide(answer),
                _ => tracing::debug!("the reply does not promote"),
            }
        }
        let frame = match &mut self.restorer {
            Some(restorer) => restorer.restore(&frame),
            None => frame,
        };
        match &mut self.translator {
            Some(translator) => translator.translate(frame),
            None => frame,
        }
    }

    fn may_alter(&self) -> bool {
        self.translator.is_some() || self.restorer.is_some()
    }

    fn idle(&mut self) -> Option<Bytes> {
        let translator = self.translator.as_mut()?;
        translator.keep_alive(Instant::now()).map(Bytes::from)
    }

    fn flush(&mut self) -> Bytes {
        let held = self.restorer.as_mut().map(|restorer| restorer.flush());
        let held = held.unwrap_or_default();
        match &mut self.translator {
            Some(translator) if held.is_empty() => translator.flush().into(),
            Some(translator) => [translator.translate(held).into(), translator.flush()]
                .concat()
                .into(),
            None => held,
        }
    }
}
