//! What is known of each provider. A new one is a variant and a row.

use super::facts::{ErrorForm, Facts, Fault, Models};
use crate::{names::named, wire::EffortField};

/// Who serves a request.
///
/// The layer reads it from the URL's host. For a gateway or a mock that stands in for a known
/// provider, put the value in the request's extensions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Provider {
    /// DeepSeek's own API.
    DeepSeek,
    /// The OpenCode Go gateway.
    OpenCodeGo,
    /// OpenRouter.
    OpenRouter,
    /// Any other host: a gateway, a self-hosted server, a mock.
    Custom,
}

/// A variant with no row does not compile.
macro_rules! table {
    ($($variant:ident, $name:literal => $facts:expr,)+) => {
        named!(Provider, "provider", { $($variant => $name),+ });

        impl Provider {
            /// Every provider. Later versions may have more.
            pub fn all() -> impl Iterator<Item = Self> {
                [$(Self::$variant),+].into_iter()
            }

            pub(crate) fn facts(self) -> &'static Facts {
                match self {
                    $(Self::$variant => &$facts,)+
                }
            }
        }
    };
}

table! {
    DeepSeek, "deepseek" => Facts {
        domain: Some("deepseek.com"),
        base_url: Some("https://api.deepseek.com"),
        messages_endings: &[
            ("/anthropic", "/anthropic"),
            ("/v1", "/anthropic"),
            ("/beta", "/anthropic"),
            ("", "/anthropic"),
        ],
        key_variable: Some("DEEPSEEK_API_KEY"),
        // OpenAI's and Anthropic's clients are pointed at it, and keep its key under their names.
        other_key_variables: &["OPENAI_API_KEY", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"],
        // It answers to `claude-*` names too.
        deepseek_quirks: Models::All,
        json_mode_needs_word: true,
        error_forms: &[
            ErrorForm {
                fault: Fault::ContextTooLong,
                labels: &[],
                phrases: &["maximum context length"],
            },
            ErrorForm {
                fault: Fault::Filtered,
                labels: &[],
                phrases: &["content exists risk"],
            },
        ],
        ..Facts::NONE
    },
    OpenCodeGo, "opencode-go" => Facts {
        domain: Some("opencode.ai"),
        base_url: Some("https://opencode.ai/inference/go/openai/v1"),
        messages_endings: &[("/openai/v1", "/anthropic"), ("/v1", "")],
        key_variable: Some("OPENCODE_API_KEY"),
        deepseek_quirks: Models::NamedDeepSeek,
        session_header: Some("x-opencode-session"),
        error_forms: &[
            ErrorForm {
                fault: Fault::NoBalance,
                labels: &["CreditsError", "MonthlyLimitError", "UserLimitError"],
                phrases: &[],
            },
            ErrorForm {
                fault: Fault::UnknownModel,
                labels: &["ModelError"],
                phrases: &[],
            },
            ErrorForm {
                fault: Fault::RegionOptIn,
                labels: &["RegionError"],
                phrases: &["explicit opt in", "requires global regions"],
            },
        ],
        ..Facts::NONE
    },
    OpenRouter, "openrouter" => Facts {
        domain: Some("openrouter.ai"),
        base_url: Some("https://openrouter.ai/api/v1"),
        default_model: "deepseek/deepseek-v4-pro-0813",
        older_builds: &[
            ("deepseek/deepseek-v4-pro", "the April preview"),
            ("deepseek/deepseek-v4-pro-20260423", "the April preview"),
        ],
        key_variable: Some("OPENROUTER_API_KEY"),
        effort_field: EffortField::Object,
        error_forms: &[
            ErrorForm {
                fault: Fault::Filtered,
                labels: &["content_filter", "content_policy_violation"],
                phrases: &["requires moderation"],
            },
            ErrorForm {
                fault: Fault::BalanceHeld,
                labels: &["in_flight_budget_exhausted"],
                phrases: &[],
            },
        ],
        ..Facts::NONE
    },
    Custom, "custom" => Facts {
        error_forms: &[ErrorForm {
            fault: Fault::ContextTooLong,
            // OpenAI's, which gateways copy, and llama.cpp's.
            labels: &["context_length_exceeded", "exceed_context_size_error"],
            phrases: &[],
        }],
        ..Facts::NONE
    },
}
