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

impl Effort {
    /// The effort that DeepSeek uses for this value in a request. Its default is `High`.
    pub(crate) fn meant_by(word: Option<&str>) -> Self {
        match word.map(str::to_ascii_lowercase).as_deref() {
            Some("none" | "minimal" | "low") => Self::Low,
            Some("max" | "ultra") => Self::Max,
            _ => Self::High,
        }
    }

    /// The output limit that DeepSeek sets at this effort, for a request that has none.
    pub(crate) fn output_limit(self) -> u64 {
        match self {
            Self::Low | Self::High => 64 << 10,
            Self::Max => 128 << 10,
        }
    }
}

/// Where a provider reads a chat request's effort.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum EffortField {
    /// `reasoning_effort`
    Flat,
    /// `reasoning: {"effort": …}`
    Object,
}
