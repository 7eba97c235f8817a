//! The replies still to give, the requests already seen, and what went wrong.

mod report;

use std::{
    collections::BTreeMap,
    mem,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Mutex, MutexGuard, PoisonError},
};

use crate::{recorded::RecordedRequest, refusal::Refusal, reply::MockReply};
use report::Tally;

const RAN_OUT: &str = "The mock's script ran out: no reply is left to give";
const NO_MATCH: &str = "The mock's script has no reply that matches this request";

type Responder = Box<dyn Fn(&RecordedRequest) -> MockReply + Send + Sync>;

pub(crate) struct Script {
    pub(crate) responder: Option<Responder>,
    pub(crate) recording: bool,
    pub(crate) expected_refusals: usize,
    pub(crate) verifies_on_drop: bool,
    // One lock for all, so concurrent requests are recorded in the order they took replies.
    lists: Mutex<Lists>,
}

#[derive(Default)]
struct Lists {
    /// By their place in the script, from 1.
    replies: BTreeMap<usize, MockReply>,
    pushed: usize,
    requests: Vec<RecordedRequest>,
    seen: usize,
    refusals: Tally,
    panics: Tally,
}

impl Lists {
    /// Uses a reply once, if it is still there.
    fn take(&mut self, place: usize) -> Option<MockReply> {
        let reply = self.replies.get_mut(&place)?;
        match &mut reply.cue.times {
            Some(1) => return self.replies.remove(&place),
            Some(times) => *times -= 1,
            None => {}
        }
        Some(reply.clone())
    }
}

impl Script {
    pub(crate) fn new() -> Self {
        Self {
            responder: None,
            recording: true,
            expected_refusals: 0,
            verifies_on_drop: false,
            lists: Mutex::default(),
        }
    }

    pub(crate) fn push(&self, reply: MockReply) {
        let mut lists = self.lock();
        lists.pushed += 1;
        let place = lists.pushed;
        if reply.cue.times != Some(0) {
            lists.replies.insert(place, reply);
        }
    }

    pub(crate) fn requests(&self) -> Vec<RecordedRequest> {
        self.lock().requests.clone()
    }

    /// Records an accepted request and gives its reply, or records nothing if there is none.
    ///
    /// Matchers and the responder are the user's code, which may be slow or call back into the
    /// mock, so they run with no lock held.
    pub(crate) fn answer(&self, request: &RecordedRequest) -> Result<MockReply, Refusal> {
        let mut lists = self.lock();
        let mut from = 0;
        while let Some((&place, reply)) = lists.replies.range(from..).next() {
            from = place + 1;
            if !reply.cue.takes_any() {
                let cue = reply.cue.clone();
                drop(lists);
                let matches = self.guard("matcher", || cue.matches(request));
                let matches = matches.map_err(|message| Refusal::gateway(400, message))?;
                lists = self.lock();
                if !matches {
                    continue;
                }
            }
            if let Some(reply) = lists.take(place) {
                self.record(&mut lists, request);
                return Ok(reply);
            }
        }
        let Some(responder) = &self.responder else {
            let is_empty = lists.replies.is_empty();
            let message = if is_empty { RAN_OUT } else { NO_MATCH };
            return Err(Refusal::gateway(400, message));
        };
        self.record(&mut lists, request);
        drop(lists);
        let reply = self.guard("responder", || responder(request));
        Ok(reply.unwrap_or_else(|message| MockReply::error(400, message)))
    }

    /// Keeps a panic for the test's own thread, since the runtime would swallow it.
    fn guard<T>(&self, what: &str, run: impl FnOnce() -> T) -> Result<T, String> {
        catch_unwind(AssertUnwindSafe(run)).map_err(|payload| {
            let cause = report::panic_message(&*payload);
            let message = format!("The mock's {what} panicked: {cause}");
            self.lock().panics.add(message.clone());
            message
        })
    }

    fn record(&self, lists: &mut Lists, request: &RecordedRequest) {
        lists.seen += 1;
        if self.recording {
            lists.requests.push(request.clone());
        }
    }

    pub(crate) fn record_refused(&self, request: RecordedRequest, refusal: &Refusal) {
        let request = request.refused(&refusal.message);
        let mut lists = self.lock();
        self.record(&mut lists, &request);
        let (number, route) = (lists.seen, request.route());
        let line = format!("request {number}, to {route}: {}", refusal.without_key());
        lists.refusals.add(line);
    }

    /// The panics that no earlier report had, or nothing.
    pub(crate) fn take_panics(&self) -> String {
        let panics = mem::take(&mut self.lock().panics);
        if panics.count == 0 {
            return String::new();
        }
        panics.under("Panics")
    }

    /// The unused replies and unexpected refusals, or nothing.
    pub(crate) fn unmet(&self) -> String {
        let lists = self.lock();
        let mut unused = Tally::default();
        for (place, reply) in &lists.replies {
            if let Some(times) = reply.cue.times {
                let reply = report::describe(reply);
                unused.add(format!("reply {place}, {reply}: {times} more expected"));
            }
        }
        let mut text = String::new();
        if unused.count > 0 {
            text += &unused.under("Unused replies");
        }
        if lists.refusals.count != self.expected_refusals {
            let heading = format!("Refused requests ({} expected)", self.expected_refusals);
            text += &lists.refusals.under(&heading);
        }
        text
    }

    fn lock(&self) -> MutexGuard<'_, Lists> {
        self.lists.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
