//! The columns of the provider table.

use super::{Provider, models::V4_PRO};
use crate::wire::EffortField;

pub(crate) struct Facts {
    /// A host at or under it is this provider's.
    pub(super) domain: Option<&'static str>,
    pub(super) base_url: Option<&'static str>,
    /// How a base URL's ending changes to give the base that `/v1/messages` is under. The first
    /// ending that fits counts.
    pub(crate) messages_endings: &'static [(&'static str, &'static str)],
    /// Its id for the August build of V4 Pro.
    pub(super) default_model: &'static str,
    pub(super) key_variable: Option<&'static str>,
    /// Where other programs keep the same key.
    pub(super) other_key_variables: &'static [&'static str],
    /// Its ids for earlier builds of V4 Pro, each with the build's name.
    pub(super) older_builds: &'static [(&'static str, &'static str)],
    /// The models whose requests are fitted to DeepSeek's rules.
    pub(super) deepseek_quirks: Models,
    /// The header, in lower case, in which it wants one id for each conversation.
    pub(super) session_header: Option<&'static str>,
    /// Whether thinking is set by `reasoning: {…}`, or by `thinking` and `reasoning_effort`.
    pub(crate) effort_field: EffortField,
    /// Whether it refuses JSON mode where the prompt lacks the word "json".
    #[cfg_attr(not(feature = "client"), allow(dead_code))]
    pub(crate) json_mode_needs_word: bool,
    /// Its errors whose status does not tell their cause.
    pub(super) error_forms: &'static [ErrorForm],
}

impl Facts {
    pub(super) const NONE: Self = Self {
        domain: None,
        base_url: None,
        messages_endings: &[("/v1", "")],
        default_model: V4_PRO.name,
        key_variable: None,
        other_key_variables: &[],
        older_builds: &[],
        deepseek_quirks: Models::None,
        session_header: None,
        effort_field: EffortField::Flat,
        json_mode_needs_word: false,
        error_forms: &[],
    };

    /// Every variable that may hold the provider's key.
    #[cfg_attr(not(feature = "shell"), allow(dead_code))]
    pub(crate) fn key_variables(&self) -> impl Iterator<Item = &'static str> {
        let others = self.other_key_variables.iter().copied();
        self.key_variable.into_iter().chain(others)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Models {
    None,
    /// Those with "deepseek" in their name.
    NamedDeepSeek,
    All,
}

/// An error has this form if it has one of the labels, or its message one of the phrases.
pub(super) struct ErrorForm {
    pub(super) fault: Fault,
    /// Values of the error's `type`, `code` or `metadata.reason`.
    pub(super) labels: &'static [&'static str],
    /// In lower case.
    pub(super) phrases: &'static [&'static str],
}

/// What an error form means.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Fault {
    NoBalance,
    /// The balance is held for requests in flight, and comes back as they end.
    BalanceHeld,
    UnknownModel,
    RegionOptIn,
    ContextTooLong,
    Filtered,
}

impl Fault {
    /// Every provider's forms are tried, since a gateway passes on the errors of those behind it.
    pub(crate) fn is_told_by(self, labels: &[String], message: &str) -> bool {
        let message = message.to_lowercase();
        Provider::all()
            .flat_map(|provider| provider.facts().error_forms)
            .filter(|form| form.fault == self)
            .any(|form| {
                labels.iter().any(|label| form.labels.contains(&&**label))
                    || form.phrases.iter().any(|phrase| message.contains(phrase))
            })
    }
}
