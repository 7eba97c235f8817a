//! The crate as its users see it. One binary, since linking is most of the build.

#[cfg(feature = "reqwest")]
mod adapters;
#[cfg(all(feature = "agent", feature = "schemars"))]
mod agent;
mod api;
mod cache;
#[cfg(feature = "client")]
mod client;
mod faults;
mod hosts;
#[cfg(feature = "trajectory")]
mod journal;
mod layer;
#[cfg(feature = "trajectory")]
mod observer;
mod policy;
mod provider;
mod saved;
mod second_try;
#[allow(dead_code, reason = "each feature's tests use their own part")]
mod support;
#[cfg(all(feature = "editor", feature = "shell"))]
mod tools;
#[cfg(feature = "schemars")]
mod typed;
