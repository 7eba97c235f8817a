//! Why a request gets no scripted reply.

use crate::{dialect::Dialect, playback::Payload};

pub(crate) struct Refusal {
    status: u16,
    pub(crate) message: String,
    refused_by: RefusedBy,
}

enum RefusedBy {
    /// Whoever the caller connected to, with an error type if the status doesn't imply it.
    Gateway(Option<&'static str>),
    /// DeepSeek, whose envelope a gateway passes on.
    Upstream,
}

impl Refusal {
    pub(crate) fn gateway(status: u16, message: impl Into<String>) -> Self {
        Self {
            status,
            message: message.into(),
            refused_by: RefusedBy::Gateway(None),
        }
    }

    pub(crate) fn upstream(message: impl Into<String>) -> Self {
        Self {
            status: 400,
            message: message.into(),
            refused_by: RefusedBy::Upstream,
        }
    }

    pub(crate) fn with_type(mut self, kind: &'static str) -> Self {
        self.refused_by = RefusedBy::Gateway(Some(kind));
        self
    }

    /// The message, fit for a test's log: a 401's holds the end of the key.
    pub(crate) fn without_key(&self) -> &str {
        if self.status == 401 {
            "The key is wrong or missing"
        } else {
            &self.message
        }
    }

    pub(crate) fn render(&self, dialect: Dialect) -> Payload {
        match self.refused_by {
            RefusedBy::Gateway(kind) => dialect.error(self.status, kind, &self.message),
            RefusedBy::Upstream => Dialect::DeepSeek.error(self.status, None, &self.message),
        }
    }
}

/// DeepSeek's 400 with this message, if a rule is broken.
pub(crate) fn refuse_if(broken: bool, message: &str) -> Result<(), Refusal> {
    if broken {
        Err(Refusal::upstream(message))
    } else {
        Ok(())
    }
}
