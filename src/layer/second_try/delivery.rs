//! Runs one try's reply through its filter, and promotes the conversation if it is accepted.

use std::time::Instant;

use bytes::Bytes;

use super::record::TryRecord;
use crate::{
    layer::{
        tap::Tap,
        watch::{Promotion, RetryPlan},
    },
    wire::reply::{JoinedReply, TryFilter},
};

pub(super) struct TryDelivery {
    pub(super) filter: TryFilter,
    pub(super) joined_reply: JoinedReply,
    is_bootstrap: bool,
    promotion: Option<Promotion>,
    record: TryRecord,
}

impl TryDelivery {
    pub(super) fn new(
        retry_plan: RetryPlan,
        mut joined_reply: JoinedReply,
        record: TryRecord,
    ) -> Self {
        Self {
            filter: TryFilter::new(
                retry_plan.format,
                retry_plan.discard_rules,
                &mut joined_reply,
            ),
            joined_reply,
            is_bootstrap: retry_plan.is_bootstrap,
            promotion: retry_plan.promotion,
            record,
        }
    }

    /// Whether this is a bootstrap reply that has not been accepted yet.
    #[cfg_attr(not(feature = "reqwest-middleware"), expect(dead_code))]
    pub(super) fn is_open_bootstrap(&self) -> bool {
        self.is_bootstrap && !self.filter.is_accepted()
    }

    fn take_ready(&mut self) -> Bytes {
        if let Some(answer) = self.filter.accepted_answer()
            && let Some(promotion) = self.promotion.take()
        {
            promotion.decide(answer);
        }
        self.joined_reply.take_ready()
    }
}

impl Tap for TryDelivery {
    fn frame(&mut self, frame: Bytes) -> Bytes {
        let known_prose = self.filter.prose_size();
        self.filter.read(&frame, &mut self.joined_reply);
        if self.filter.prose_size() > known_prose {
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
        self.filter.end().is_some()
    }

    fn idle(&mut self) -> Option<Bytes> {
        self.joined_reply.keep_alive(Instant::now())
    }

    fn flush(&mut self) -> Bytes {
        self.filter.finish(&mut self.joined_reply);
        self.take_ready()
    }
}
