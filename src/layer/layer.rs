use std::{
    fmt,
    sync::{Arc, Once},
};

use super::Mimic;
use crate::{Decision, Policy};

type Observer = Arc<dyn Fn(&Decision) + Send + Sync>;

/// Sends each conversation's first request in the Minimal shape, then gives the caller's tools
/// back. See the [module docs](crate::layer).
#[derive(Clone)]
pub struct MimicLayer {
    pub(crate) policy: Arc<Policy>,
    pub(super) is_stateless: bool,
    pub(super) observer: Option<Observer>,
    pub(super) missing_layer_warning: Arc<Once>,
}

impl Default for MimicLayer {
    fn default() -> Self {
        Self::new(Policy::default())
    }
}

impl MimicLayer {
    /// A layer that applies `policy` to requests that carry a conversation.
    pub fn new(policy: Policy) -> Self {
        Self {
            policy: Arc::new(policy),
            is_stateless: false,
            observer: None,
            missing_layer_warning: Arc::new(Once::new()),
        }
    }

    /// Takes the stage from each request's history alone, as a proxy must.
    ///
    /// Such a layer re-anchors once after a compaction that leaves no assistant message, and can't
    /// tell a conversation that it never bootstrapped. It neither reads nor moves a handle's stage.
    pub fn stateless(mut self) -> Self {
        self.is_stateless = true;
        self
    }

    /// Calls `observer` with each decision, before the request goes out.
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
            .field("is_stateless", &self.is_stateless)
            .finish_non_exhaustive()
    }
}
