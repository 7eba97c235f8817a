//! One try's reply on its way to the caller.

use std::time::Instant;

use bytes::Bytes;

use super::record::TryRecord;
use crate::{
    layer::{
        tap::Tap,
        watch::{Promotion, Terms},
    },
    wire::reply::{Outlet, Screen},
};

pub(super) struct Delivery {
    pub(super) screen: Screen,
    pub(super) outlet: Outlet,
    is_bootstrap: bool,
    promotion: Option<Promotion>,
    record: TryRecord,
}

impl Delivery {
    pub(super) fn new(terms: Terms, mut outlet: Outlet, record: TryRecord) -> Self {
        Self {
            screen: Screen::new(terms.format, terms.screening, &mut outlet),
            outlet,
            is_bootstrap: terms.is_bootstrap,
            promotion: terms.promotion,
            record,
        }
    }

    /// Whether this is a bootstrap reply that is not yet known to stand.
    #[cfg_attr(not(feature = "reqwest-middleware"), expect(dead_code))]
    pub(super) fn is_open_bootstrap(&self) -> bool {
        self.is_bootstrap && !self.screen.is_accepted()
    }

    fn take_ready(&mut self) -> Bytes {
        if let Some(answer) = self.screen.accepted_answer()
            && let Some(promotion) = self.promotion.take()
        {
            promotion.decide(answer);
        }
        self.outlet.take_ready()
    }
}

impl Tap for Delivery {
    fn frame(&mut self, frame: Bytes) -> Bytes {
        let known_prose = self.screen.prose_size();
        self.screen.read(&frame, &mut self.outlet);
        if self.screen.prose_size() > known_prose {
            let mut record = self.record.lock();
            record.has_output = true;
            record.progress += 1;
        }
        self.take_ready()
    }

    fn may_alter(&self) -> bool {
        true
    }

    fn is_done(&self) -> bool {
        self.screen.end().is_some()
    }

    fn idle(&mut self) -> Option<Bytes> {
        self.outlet.keep_alive(Instant::now())
    }

    fn flush(&mut self) -> Bytes {
        self.screen.finish(&mut self.outlet);
        self.take_ready()
    }
}
