//! The settings that DeepSeek refuses in every format.

use serde::Deserialize;

use crate::refusal::{Refusal, refuse_if};

pub(crate) const MAX_TOKENS: i64 = 393_216;
pub(crate) const EMPTY_STOP: &str = "Invalid 'stop': empty string.";
const MAX_STOPS: usize = 16;

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Effort {
    None,
    Minimal,
    Low,
    Medium,
    High,
    Xhigh,
    Ultra,
    Max,
}

#[derive(Deserialize)]
pub(crate) struct Thinking {
    #[serde(rename = "type")]
    mode: Mode,
    #[serde(rename = "budget_tokens")]
    _budget: Option<u64>,
}

#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Mode {
    Adaptive,
    Enabled,
    Disabled,
}

/// Thinking is on by default, and `thinking` outranks the effort.
pub(crate) fn thinks(thinking: Option<&Thinking>, effort: Option<Effort>) -> bool {
    match thinking {
        Some(thinking) => thinking.mode != Mode::Disabled,
        None => effort != Some(Effort::None),
    }
}

pub(crate) fn stops(stops: &[String]) -> Result<(), Refusal> {
    refuse_if(stops.len() > MAX_STOPS, "Stop string array too long")?;
    refuse_if(stops.iter().any(String::is_empty), EMPTY_STOP)
}

pub(crate) fn sampling(temperature: Option<f32>, top_p: Option<f32>) -> Result<(), Refusal> {
    refuse_if(
        temperature.is_some_and(|value| !(0.0..=2.0).contains(&value)),
        "Invalid temperature value, the valid range of temperature is [0, 2]",
    )?;
    refuse_if(
        top_p.is_some_and(|value| value <= 0.0 || value > 1.0),
        "Invalid top_p value, the valid range of top_p is (0, 1.0]",
    )
}

pub(crate) fn top_logprobs(count: Option<u8>) -> Result<(), Refusal> {
    refuse_if(
        count > Some(20),
        "Invalid top_logprobs value, the valid range of top_logprobs is [0, 20].",
    )
}

/// JSON mode needs the word somewhere in the conversation.
pub(crate) fn mentions_json(text: &str) -> bool {
    text.to_ascii_lowercase().contains("json")
}

pub(crate) fn max_tokens(max: i64) -> Result<(), Refusal> {
    if (1..=MAX_TOKENS).contains(&max) {
        return Ok(());
    }
    Err(Refusal::upstream(format!(
        "Invalid max_tokens value, the valid range of max_tokens is [1, {MAX_TOKENS}]"
    )))
}
