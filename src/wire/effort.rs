//! How hard the model thinks.

use crate::names::named;

/// How hard the model thinks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Effort {
    /// Briefly.
    Low,
    /// DeepSeek's default.
    High,
    /// As long as it takes.
    Max,
}

named!(Effort, "effort", { Low => "low", High => "high", Max => "max" });
