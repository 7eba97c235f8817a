//! An agent's system prompt, and the warning that the model does not get it.

use std::sync::{Arc, Once};

use crate::{
    Policy, Withheld,
    client::{Message, Reply},
};

#[derive(Clone)]
pub(super) struct Prompt {
    pub(super) message: Option<Message>,
    withheld_warning: Arc<Once>,
}

impl Default for Prompt {
    fn default() -> Self {
        Self {
            message: None,
            withheld_warning: Arc::new(Once::new()),
        }
    }
}

impl Prompt {
    pub(super) fn warn_if_withheld(&self, reply: &Reply, policy: &Policy) {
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
