use super::SecondTry;

/// Asks again after a dead reply or a first answer. See the [module docs](crate::second_try).
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct SecondTryLayer;

impl SecondTryLayer {
    /// A layer that does what the policy of the bootstrap layer inside it asks for.
    pub fn new() -> Self {
        Self
    }
}

impl<S> tower_layer::Layer<S> for SecondTryLayer {
    type Service = SecondTry<S>;

    fn layer(&self, inner: S) -> SecondTry<S> {
        SecondTry::new(inner, true)
    }
}
