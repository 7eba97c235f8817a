//! What any part needs to change a request's body, or to read a reply's as it passes.

pub(crate) mod outgoing;
pub(crate) mod tap;

/// Gives a service with a field `inner` the three methods that tower's own have.
macro_rules! accessors {
    ($service:ident) => {
        impl<S> $service<S> {
            /// The service that this one wraps.
            pub fn get_ref(&self) -> &S {
                &self.inner
            }

            /// The service that this one wraps, mutably.
            pub fn get_mut(&mut self) -> &mut S {
                &mut self.inner
            }

            /// Gives up this service for the one that it wraps.
            pub fn into_inner(self) -> S {
                self.inner
            }
        }
    };
}

pub(crate) use accessors;
