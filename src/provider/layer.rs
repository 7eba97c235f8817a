use tower_layer::Layer;

use super::Fit;
use crate::{MimicLayer, layer::Mimic, second_try::SecondTry};

/// Fits requests to DeepSeek and OpenCode Go. See the [module docs](crate::provider).
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ProviderLayer;

impl ProviderLayer {
    /// A layer that takes the provider from each request's extensions, else from its host.
    pub fn new() -> Self {
        Self
    }
}

impl<S> Layer<S> for ProviderLayer {
    type Service = Fit<S>;

    fn layer(&self, inner: S) -> Fit<S> {
        Fit { inner }
    }
}

/// Both layers over `inner`, in their order: `mimic`, and a [`ProviderLayer`] inside it. It gives no
/// second tries.
pub fn stack<S>(mimic: &MimicLayer, inner: S) -> Mimic<Fit<S>> {
    mimic.layer(ProviderLayer::new().layer(inner))
}

/// All three layers over `inner`: [second tries](crate::second_try), if `mimic`'s policy asks for
/// any, around [`stack`]. To be called, `inner` must be `Clone`.
pub fn stack_with_second_tries<S>(mimic: &MimicLayer, inner: S) -> SecondTry<Mimic<Fit<S>>> {
    SecondTry::new(stack(mimic, inner), mimic.policy.wants_second_tries())
}
