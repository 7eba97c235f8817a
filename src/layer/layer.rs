use std::{fmt, sync::Arc};

use super::Mimic;
use crate::{Decision, Policy};

type DecisionObserver = Arc<dyn Fn(&Decision) + Send + Sync>;

/// Bootstraps each conversation, asks again after a reply that it discards, and repairs requests for
/// the provider. See the [module docs](crate::layer).
#[derive(Clone)]
pub struct MimicLayer {
    pub(crate) policy: Arc<Policy>,
    /// Whether tools get aliases at every provider, and not only where DeepSeek needs them.
    pub(crate) renames_everywhere: bool,
    pub(super) observer: Option<DecisionObserver>,
}

impl Default for MimicLayer {
    fn default() -> Self {
        Self::new(Policy::default())
    }
}

impl MimicLayer {
    /// A layer with a policy other than the default.
    pub fn new(policy: Policy) -> Self {
        Self {
            policy: Arc::new(policy),
            renames_everywhere: false,
            observer: None,
        }
    }

    /// Calls `observer` with the decision for each try, before it goes out.
    pub fn with_observer(mut self, observer: impl Fn(&Decision) + Send + Sync + 'static) -> Self {
        self.observer = Some(Arc::new(observer));
        self
    }
}

impl<S> tower_layer::Layer<S> for MimicLayer {
    type Service = Mimic<S>;

    fn layer(&self, inner: S) -> Mimic<S> {
        Mimic {
            inner,
            layer: self.clone(),
        }
    }
}

impl fmt::Debug for MimicLayer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MimicLayer")
            .field("policy", &self.policy)
            .finish_non_exhaustive()
    }
}
