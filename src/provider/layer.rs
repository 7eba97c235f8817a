use super::Fit;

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

impl<S> tower_layer::Layer<S> for ProviderLayer {
    type Service = Fit<S>;

    fn layer(&self, inner: S) -> Fit<S> {
        Fit { inner }
    }
}
