//! What the layer does with a reply as it passes.

use std::{mem, time::Instant};

use bytes::Bytes;
use http_body::Body;

use super::tap::{self, Tap, Tapped};
use crate::{
    Decision, PromoteOn,
    conversation::Ticket,
    wire::{
        CallMap, Format,
        aliases::Aliases,
        reply::{Answer, CallInspector, DiscardRules, NameRestorer, ReplyReader, Translator},
    },
};

/// A try's reply, with its calls translated and its tools' own names restored.
pub(super) type Watched<B> = Tapped<B, Watch>;

/// What to do with the reply to a try that has gone out.
#[derive(Debug)]
pub(super) struct AwaitedReply {
    pub(super) decision: Decision,
    watch: Watch,
    retry_plan: Option<Box<RetryPlan>>,
}

impl AwaitedReply {
    pub(super) fn new(decision: Decision, watch: Watch, retry_plan: Option<RetryPlan>) -> Self {
        Self {
            decision,
            watch,
            retry_plan: retry_plan.map(Box::new),
        }
    }

    pub(super) fn may_be_discarded(&self) -> bool {
        self.retry_plan.is_some()
    }

    /// The reply's format, if this is a bootstrap reply that may only look and so must not pass
    /// unread. Otherwise `None`.
    pub(super) fn guarded_format(&self) -> Option<Format> {
        let retry_plan = self.retry_plan.as_ref()?;
        retry_plan.discard_rules.is_look.map(|_| retry_plan.format)
    }

    /// Wraps the response's body in the watch. Also returns the retry plan, if there is one and the
    /// reply can be read.
    pub(super) fn receive<B: Body>(
        &mut self,
        mut response: http::Response<B>,
    ) -> (http::Response<Watched<B>>, Option<RetryPlan>) {
        response.extensions_mut().insert(self.decision.clone());
        let reads_reply = self.may_be_discarded() || self.watch.reads_reply();
        if !(reads_reply && tap::is_readable(&mut response)) {
            return (tap::attach(response, Watch::default()), None);
        }
        let retry_plan = self.retry_plan.take().map(|retry_plan| *retry_plan);
        (
            tap::attach(response, mem::take(&mut self.watch)),
            retry_plan,
        )
    }
}

/// When to discard a try's reply and send the request again, and what to do if it is accepted.
#[derive(Debug)]
pub(super) struct RetryPlan {
    pub(super) format: Format,
    pub(super) discard_rules: DiscardRules,
    pub(super) is_bootstrap: bool,
    /// It is here and not in the [`Watch`], since a discarded reply must not promote.
    pub(super) promotion: Option<Promotion>,
}

/// A pending promotion: the conversation is promoted if the reply meets `rule`.
#[derive(Debug)]
pub(super) struct Promotion {
    pub(super) rule: PromoteOn,
    pub(super) ticket: Ticket,
}

impl Promotion {
    pub(super) fn decide(self, answer: Answer) {
        if self.rule.is_met_by(answer) {
            self.ticket.promote();
        }
    }
}

/// The readers that a try's reply passes through, in the order of these fields. Each is boxed, so
/// that a future or a body with nothing to watch stays small.
#[derive(Debug, Default)]
pub(super) struct Watch {
    /// Taken once the reply has a verdict, so that it promotes once and no more is parsed for it.
    promotion: Option<Box<(ReplyReader, Promotion)>>,
    inspector: Option<Box<CallInspector>>,
    restorer: Option<Box<NameRestorer>>,
    translator: Option<Box<Translator>>,
}

impl Watch {
    pub(super) fn promote(&mut self, format: Format, promotion: Promotion) {
        self.promotion = Some(Box::new((ReplyReader::new(format), promotion)));
    }

    pub(super) fn inspect(&mut self, format: Format, discard_rules: &DiscardRules) {
        let inspector =
            |is_look| CallInspector::new(format, is_look, discard_rules.finding.clone());
        self.inspector = discard_rules.is_look.map(inspector).map(Box::new);
    }

    pub(super) fn translate(&mut self, format: Format, map: Box<dyn CallMap>) {
        self.translator = Some(Box::new(Translator::new(format, map)));
    }

    pub(super) fn restore(&mut self, aliases: Aliases) {
        self.restorer = Some(Box::new(NameRestorer::new(aliases)));
    }

    pub(super) fn reads_reply(&self) -> bool {
        self.promotion.is_some() || self.may_alter()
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
        if let Some(inspector) = &mut self.inspector {
            inspector.read(&frame);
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
        if let Some(mut inspector) = self.inspector.take() {
            inspector.finish();
        }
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
