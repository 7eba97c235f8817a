//! The replies still to give and the requests already seen.

use std::{
    collections::VecDeque,
    sync::{Mutex, MutexGuard, PoisonError},
};

use crate::{MockReply, RecordedRequest, refusal::Refusal};

type Responder = Box<dyn Fn(&RecordedRequest) -> MockReply + Send + Sync>;

pub(crate) struct Script {
    pub(crate) responder: Option<Responder>,
    pub(crate) recording: bool,
    // One lock for both lists, so concurrent requests are recorded in the order they took replies.
    lists: Mutex<Lists>,
}

#[derive(Default)]
struct Lists {
    replies: VecDeque<MockReply>,
    requests: Vec<RecordedRequest>,
}

impl Script {
    pub(crate) fn new() -> Self {
        Self {
            responder: None,
            recording: true,
            lists: Mutex::default(),
        }
    }

    pub(crate) fn push(&self, reply: MockReply) {
        self.lock().replies.push_back(reply);
    }

    pub(crate) fn requests(&self) -> Vec<RecordedRequest> {
        self.lock().requests.clone()
    }

    /// Records an accepted request and gives its reply, or records nothing if there is none.
    pub(crate) fn answer(&self, request: &RecordedRequest) -> Result<MockReply, Refusal> {
        let mut lists = self.lock();
        let scripted = lists.replies.pop_front();
        if self.recording && (scripted.is_some() || self.responder.is_some()) {
            lists.requests.push(request.clone());
        }
        // The responder is the user's code: it may be slow, or call back into the mock.
        drop(lists);
        scripted
            .or_else(|| Some(self.responder.as_ref()?(request)))
            .ok_or_else(|| {
                Refusal::gateway(400, "The mock's script ran out: no reply is left to give")
            })
    }

    pub(crate) fn record_refused(&self, request: RecordedRequest, refusal: &Refusal) {
        if self.recording {
            self.lock().requests.push(request.refused(&refusal.message));
        }
    }

    fn lock(&self) -> MutexGuard<'_, Lists> {
        self.lists.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
