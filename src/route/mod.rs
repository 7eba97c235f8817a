//! Which provider and model a request is for, and what is known of each.
//!
//! `table` has one row for each provider, with the columns that `facts` defines. `models` has one
//! row for each model.

pub(crate) mod facts;
pub(crate) mod models;
mod table;

use facts::Models;
pub use table::Provider;

use crate::wire::EffortField;

impl Provider {
    /// The URL that `/chat/completions` is appended to.
    pub fn base_url(self) -> Option<&'static str> {
        self.facts().base_url
    }

    /// The environment variable that holds the provider's key.
    pub fn key_variable(self) -> Option<&'static str> {
        self.facts().key_variable
    }

    /// The provider's id for the August build of DeepSeek V4 Pro, which the technique was measured on.
    pub fn default_model(self) -> &'static str {
        self.facts().default_model
    }

    /// For the command: the name of the earlier build that this id stands for here.
    #[doc(hidden)]
    pub fn older_build(self, model: &str) -> Option<&'static str> {
        // What follows a colon only chooses the route, as in `:nitro`.
        let model = model.split(':').next()?;
        let mut builds = self.facts().older_builds.iter();
        let (_, name) = builds.find(|(id, _)| id.eq_ignore_ascii_case(model))?;
        Some(name)
    }

    /// The header in which the provider wants one id for each conversation.
    pub(crate) fn session_header(self) -> Option<&'static str> {
        self.facts().session_header
    }

    pub(crate) fn of<B>(request: &http::Request<B>) -> Self {
        let named = request.extensions().get().copied();
        named.unwrap_or_else(|| Self::at(request.uri()))
    }

    pub(crate) fn at(uri: &http::Uri) -> Self {
        let host = uri.host().unwrap_or_default().to_ascii_lowercase();
        let is_under = |domain: &str| {
            let prefix = host.trim_end_matches('.').strip_suffix(domain);
            prefix.is_some_and(|prefix| prefix.is_empty() || prefix.ends_with('.'))
        };
        Self::all()
            .find(|provider| provider.facts().domain.is_some_and(is_under))
            .unwrap_or(Self::Custom)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Route<'a> {
    pub(crate) provider: Provider,
    pub(crate) model: &'a str,
}

impl Route<'_> {
    /// Whether DeepSeek's own server will read the request.
    pub(crate) fn has_deepseek_quirks(self) -> bool {
        match self.provider.facts().deepseek_quirks {
            Models::None => false,
            Models::NamedDeepSeek => self.names_deepseek(),
            Models::All => true,
        }
    }

    /// Whether it will, or might behind a gateway that the table doesn't know.
    #[cfg_attr(not(feature = "async-openai"), allow(dead_code))]
    pub(crate) fn may_reach_deepseek(self) -> bool {
        self.has_deepseek_quirks() || self.names_deepseek()
    }

    pub(crate) fn effort_field(self) -> EffortField {
        self.provider.facts().effort_field
    }

    /// The model's window, unless the server is one that may have been set up with a smaller one.
    pub(crate) fn window(self) -> Option<u32> {
        self.provider.base_url()?;
        models::KnownModel::window_of(self.model)
    }

    /// Whether the model is known to read text alone.
    pub(crate) fn is_blind(self) -> bool {
        self.model
            .to_ascii_lowercase()
            .contains(models::V4_PRO.name)
    }

    fn names_deepseek(self) -> bool {
        self.model.to_ascii_lowercase().contains("deepseek")
    }
}

impl std::fmt::Display for Route<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}/{}", self.provider, self.model)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_row_agrees_with_itself() {
        for provider in Provider::all() {
            assert_eq!(provider.as_str().parse().ok(), Some(provider));
            if let Some(url) = provider.base_url() {
                assert_eq!(Provider::at(&url.parse().unwrap()), provider);
            }
            if let Some(name) = provider.session_header() {
                assert_eq!(http::HeaderName::from_static(name), name);
            }
            let forms = provider.facts().error_forms.iter();
            for phrase in forms.flat_map(|form| form.phrases) {
                assert_eq!(*phrase, phrase.to_lowercase());
            }
        }
    }
}
