use std::{borrow::Cow, fmt, sync::Arc};

use futures_util::FutureExt;

use super::{Task, decisions::Decisions, held_chat::HeldChat, prompt::Prompt, shorten::Shortener};
use crate::{
    client::{Chat, Client, Message, Options},
    tools::Toolbox,
};

/// A model and its tools. It holds no conversation, so one agent can serve many chats at once.
///
/// Each chat has its own shell. For a tool of yours that keeps state, see [`per_chat`](super::per_chat).
#[derive(Clone)]
pub struct Agent {
    pub(super) client: Client,
    pub(super) options: Options,
    pub(super) toolbox: Toolbox,
    pub(super) prompt: Prompt,
    pub(super) max_steps: usize,
    pub(super) shortener: Option<Shortener>,
    pub(super) decisions: Decisions,
}

impl Agent {
    /// An agent that offers the toolbox's tools, in place of any in `options`.
    pub fn new(client: Client, options: Options, toolbox: Toolbox) -> Self {
        Self {
            client,
            options: options.with_tools(toolbox.catalog()),
            toolbox,
            prompt: Prompt::default(),
            max_steps: 100,
            shortener: None,
            decisions: Decisions::default(),
        }
    }

    /// The system prompt of every request. It goes before the chat's own messages, and is not saved
    /// with them, so a new text reaches old chats too.
    ///
    /// If you choose a preset that withholds it for good, such as `mimic`, that is logged once.
    pub fn with_system_prompt(mut self, prompt: impl Into<String>) -> Self {
        self.prompt.message = Some(Message::system(prompt));
        self
    }

    /// The most replies in one task. The last one's calls still run. The default is 100.
    pub fn with_max_steps(mut self, max_steps: usize) -> Self {
        self.max_steps = max_steps;
        self
    }

    /// What to do when the history is too long for the model, such as
    /// [`drop_old_turns`](super::drop_old_turns) or a summary. Without it the task fails.
    ///
    /// `shorten` gets the messages that were refused, and gives shorter ones or `None`. It is asked
    /// until they fit. They replace the chat's only when the model has answered them.
    pub fn with_shortener<F>(
        mut self,
        shorten: impl Fn(Vec<Message>) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Option<Vec<Message>>> + Send + 'static,
    {
        self.shortener = Some(Arc::new(move |messages| shorten(messages).boxed()));
        self
    }

    /// A task that starts with `input`: text, or a [`Message`] with an image.
    ///
    /// If you dropped this chat's last task before its message had a reply, a different `input` takes
    /// that message's place, and it comes back as `unsent`.
    pub fn run<'a>(&'a self, chat: &'a mut Chat, input: impl Into<Message>) -> Task<'a> {
        Task::new(
            Cow::Borrowed(self),
            HeldChat::Borrowed(chat),
            Some(input.into()),
        )
    }

    /// A task that goes on where a chat stopped, by a crash, an error, a limit or a cancel.
    ///
    /// If the model had finished, or had not begun, it ends at once and sends nothing. So it does at a
    /// waiting call, unless it has [the decision](Task::with_approval). A message that came back as
    /// `unsent` is not in the chat: give it to [`run`](Self::run) again. Until then, a chat with nothing
    /// else to do ends as [`Unanswered`](super::End::Unanswered).
    pub fn resume<'a>(&'a self, chat: &'a mut Chat) -> Task<'a> {
        Task::new(Cow::Borrowed(self), HeldChat::Borrowed(chat), None)
    }

    /// [`run`](Self::run) as a task that borrows nothing, so that it can be spawned. Its outcome or its
    /// error gives the chat back.
    pub fn run_owned(&self, chat: Chat, input: impl Into<Message>) -> Task<'static> {
        Task::new(
            Cow::Owned(self.clone()),
            HeldChat::Owned(chat),
            Some(input.into()),
        )
    }

    /// [`resume`](Self::resume) in the same way.
    pub fn resume_owned(&self, chat: Chat) -> Task<'static> {
        Task::new(Cow::Owned(self.clone()), HeldChat::Owned(chat), None)
    }
}

impl fmt::Debug for Agent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Agent")
            .field("client", &self.client)
            .field("toolbox", &self.toolbox)
            .field("max_steps", &self.max_steps)
            .finish_non_exhaustive()
    }
}
