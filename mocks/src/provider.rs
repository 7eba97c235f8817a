use std::{fmt, io, sync::Arc, thread};

use crate::{
    recorded::RecordedRequest,
    reply::MockReply,
    rules::Rules,
    script::Script,
    server::{Handler, Server},
};

/// A running mock provider. Dropping it stops the server and its connections.
///
/// The drop panics if a responder or matcher did, and [`verify`](Self::verify) hasn't said so.
#[must_use = "the server stops when this is dropped"]
pub struct MockProvider {
    server: Server,
    handler: Arc<Handler>,
}

impl MockProvider {
    pub(crate) fn launch(rules: Rules, script: Script) -> io::Result<Self> {
        let handler = Arc::new(Handler::new(rules, script));
        let server = Server::start(Arc::downgrade(&handler))?;
        Ok(Self { server, handler })
    }

    /// The base URL, `http://127.0.0.1:PORT`, with no trailing slash.
    pub fn url(&self) -> &str {
        self.server.url()
    }

    /// Adds a reply to the end of the script.
    pub fn push(&self, reply: MockReply) {
        self.handler.script.push(reply);
    }

    /// Every request so far, refused ones included, oldest first.
    pub fn requests(&self) -> Vec<RecordedRequest> {
        self.handler.script.requests()
    }

    /// How many reply bodies are still being written.
    ///
    /// A reply stops counting when it ends or the server sees its caller disconnect. That takes a
    /// moment, so poll this to test cancellation.
    pub fn open_replies(&self) -> usize {
        self.handler.open.count()
    }

    /// Checks that the test went as scripted. It works without recording too.
    ///
    /// # Panics
    ///
    /// With a list of the unused replies, the refused requests, and the panics of responders and
    /// matchers, if there are any. See
    /// [`with_expected_refusals`](crate::MockBuilder::with_expected_refusals).
    #[track_caller]
    pub fn verify(&self) {
        let script = &self.handler.script;
        fail_on(&(script.take_panics() + &script.unmet()));
    }
}

impl Drop for MockProvider {
    fn drop(&mut self) {
        // A second panic would abort the process, and hide the first.
        if thread::panicking() {
            return;
        }
        if self.handler.script.verifies_on_drop {
            self.verify();
        } else {
            fail_on(&self.handler.script.take_panics());
        }
    }
}

#[track_caller]
fn fail_on(report: &str) {
    assert!(
        report.is_empty(),
        "The mock provider's check failed.{report}"
    );
}

impl fmt::Debug for MockProvider {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MockProvider")
            .field("url", &self.url())
            .field("rules", &self.handler.rules)
            .finish_non_exhaustive()
    }
}
