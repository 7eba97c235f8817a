//! The crate as its users see it. One binary, since linking is most of the build.

#[cfg(feature = "reqwest")]
mod adapters;
#[cfg(feature = "client")]
mod client;
mod layer;
mod provider;
mod support;
#[cfg(all(unix, feature = "editor", feature = "shell"))]
mod tools;
