//! The ways to start a mock.

use std::{fmt, io};

use crate::{
    dialect::Dialect,
    provider::MockProvider,
    recorded::RecordedRequest,
    reply::MockReply,
    rules::{ReasoningRule, Rules},
    script::Script,
};

impl MockProvider {
    /// Starts a mock of DeepSeek that needs no key and gives these replies in order.
    ///
    /// # Errors
    ///
    /// As [`MockBuilder::start`].
    pub async fn start(script: impl IntoIterator<Item = MockReply>) -> io::Result<Self> {
        Self::builder().with_script(script).start().await
    }

    /// Sets up a mock with another dialect, a key or a responder.
    pub fn builder() -> MockBuilder {
        MockBuilder {
            rules: Rules::default(),
            script: Script::new(),
        }
    }
}

/// Sets up a [`MockProvider`]. Made by [`MockProvider::builder`].
#[must_use = "a builder does nothing until it is started"]
pub struct MockBuilder {
    rules: Rules,
    script: Script,
}

impl MockBuilder {
    /// Chooses the provider to imitate. The default is DeepSeek.
    pub fn with_dialect(mut self, dialect: Dialect) -> Self {
        self.rules.dialect = dialect;
        self
    }

    /// Answers 401 unless a request has this key. By default none is needed.
    ///
    /// It comes as a bearer or, for Messages only, as `x-api-key`.
    pub fn with_key(mut self, key: impl Into<String>) -> Self {
        self.rules.key = Some(key.into());
        self
    }

    /// Chooses which assistant messages must carry their reasoning. The default is `Stated`.
    pub fn with_reasoning_rule(mut self, rule: ReasoningRule) -> Self {
        self.rules.reasoning = rule;
        self
    }

    /// Adds replies to the end of the script. Each accepted request takes the first that matches it.
    ///
    /// A request that finds no reply, and no responder, gets a 400 and counts as refused.
    pub fn with_script(self, script: impl IntoIterator<Item = MockReply>) -> Self {
        script.into_iter().for_each(|reply| self.script.push(reply));
        self
    }

    /// Makes the reply to each accepted request that finds none in the script.
    ///
    /// If it panics, the caller gets a 400, and the mock panics when it is verified or dropped.
    pub fn with_responder(
        mut self,
        responder: impl Fn(&RecordedRequest) -> MockReply + Send + Sync + 'static,
    ) -> Self {
        self.script.responder = Some(Box::new(responder));
        self
    }

    /// Simulates DeepSeek's prefix cache, and reports its hits in each reply's usage.
    ///
    /// A prompt is the effort, the system text, the tools and the messages, in that order, and a
    /// change loses all that follows it. The order of the tools, and of a schema's keys, counts.
    /// Call ids, sampling settings and `cache_control` don't. See [`RecordedRequest::broke_cache`].
    ///
    /// - Each model and user id has its own cache.
    /// - A hit needs a whole stored unit. Units end with a prompt, with its reply, and where two
    ///   prompts part. So after A+B, the prompt A+C misses, and then A+D hits A.
    /// - A scripted error or raw reply stores nothing.
    /// - Hits are rounded down to a multiple of 128 tokens.
    pub fn with_prefix_cache(mut self) -> Self {
        self.rules.caches = true;
        self
    }

    /// Gives DeepSeek's 400 to a request whose prompt and output limit add up to more tokens.
    ///
    /// A token is four bytes of what the model reads. By default there is no limit.
    /// The 400 is a refusal: see [`with_expected_refusals`](Self::with_expected_refusals).
    pub fn with_context_limit(mut self, tokens: u64) -> Self {
        self.rules.context_limit = Some(tokens);
        self
    }

    /// Makes the ids of calls and replies, and their timestamps, the same in every run.
    ///
    /// Two such mocks give the same ids, so one conversation should not span both.
    pub fn with_fixed_ids(mut self) -> Self {
        self.rules.fixed_ids = true;
        self
    }

    /// Has [`MockProvider::verify`] demand exactly this many refusals, in place of none.
    pub fn with_expected_refusals(mut self, count: usize) -> Self {
        self.script.expected_refusals = count;
        self
    }

    /// Runs [`MockProvider::verify`] when the mock is dropped, unless the test is already failing.
    pub fn with_verify_on_drop(mut self) -> Self {
        self.script.verifies_on_drop = true;
        self
    }

    /// Keeps no requests, so that memory stays flat under load.
    pub fn without_recording(mut self) -> Self {
        self.script.recording = false;
        self
    }

    /// Starts the server on a free port of 127.0.0.1.
    ///
    /// # Errors
    ///
    /// Fails if the system gives no listening socket.
    ///
    /// # Panics
    ///
    /// Needs a Tokio runtime with I/O and time enabled.
    pub async fn start(self) -> io::Result<MockProvider> {
        MockProvider::launch(self.rules, self.script)
    }
}

impl fmt::Debug for MockBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MockBuilder")
            .field("rules", &self.rules)
            .finish_non_exhaustive()
    }
}
