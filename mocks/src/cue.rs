//! Which requests a scripted reply answers, and how many.

use std::{fmt, sync::Arc};

use crate::recorded::RecordedRequest;

type Matcher = dyn Fn(&RecordedRequest) -> bool + Send + Sync;

#[derive(Clone)]
pub(crate) struct Cue {
    matchers: Vec<Arc<Matcher>>,
    /// `None` for any number.
    pub(crate) times: Option<usize>,
}

impl Cue {
    pub(crate) fn once() -> Self {
        Self {
            matchers: Vec::new(),
            times: Some(1),
        }
    }

    pub(crate) fn add(&mut self, matcher: Box<Matcher>) {
        self.matchers.push(matcher.into());
    }

    pub(crate) fn takes_any(&self) -> bool {
        self.matchers.is_empty()
    }

    pub(crate) fn matches(&self, request: &RecordedRequest) -> bool {
        self.matchers.iter().all(|matcher| matcher(request))
    }
}

impl fmt::Debug for Cue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cue")
            .field("matchers", &self.matchers.len())
            .field("times", &self.times)
            .finish()
    }
}
