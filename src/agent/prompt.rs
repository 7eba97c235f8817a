//! An agent's system prompt, and the warnings that the model does not get it.

use std::sync::{Arc, Once};

use crate::{
    Policy, Withheld,
    client::{Chat, Message, Reply},
};

#[derive(Clone)]
pub(super) struct Prompt {
    /// For every request.
    pub(super) standing: Option<Message>,
    /// For an empty chat.
    pub(super) opening: Option<Message>,
    withheld_warning: Arc<Once>,
    unused_warning: Arc<Once>,
}

impl Default for Prompt {
    fn default() -> Self {
        Self {
            standing: None,
            opening: None,
            withheld_warning: Arc::new(Once::new()),
            unused_warning: Arc::new(Once::new()),
        }
    }
}

impl Prompt {
    pub(super) fn open(&self, chat: &mut Chat) {
        if chat.messages().is_empty() {
            chat.messages_mut().extend(self.opening.clone());
        }
    }

    /// `reply` is the chat's latest.
    pub(super) fn warn_if_unread(&self, chat: &Chat, reply: &Reply, policy: &Policy) {
        if self
            .opening
            .as_ref()
            .is_some_and(|it| !chat.messages().contains(it))
        {
            self.unused_warning.call_once(|| {
                tracing::warn!(
                    "a chat lacks the text of `with_instructions`, which only an empty chat gets. \
                     `with_system_prompt` holds for every request"
                );
            });
        }
        let mut withheld = reply.decision().withheld().iter();
        if policy.never_gives_prompt_back()
            && withheld.any(|it| matches!(it, Withheld::SystemPrompt(_)))
        {
            self.withheld_warning.call_once(|| {
                tracing::warn!(
                    "the preset `{}` withholds the agent's system prompt from the model. Under \
                     `everyday` it is back from request 2 on",
                    policy.preset()
                );
            });
        }
    }
}
