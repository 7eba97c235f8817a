//! Which provider and model a request is for.

use crate::names::named;

/// Who serves a request.
///
/// The layers read it from the URL's host. For a gateway or a mock that stands in for a known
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

named!(Provider, "provider", {
    DeepSeek => "deepseek",
    OpenCodeGo => "opencode-go",
    OpenRouter => "openrouter",
    Custom => "custom",
});

impl Provider {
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
        [
            ("deepseek.com", Self::DeepSeek),
            ("opencode.ai", Self::OpenCodeGo),
            ("openrouter.ai", Self::OpenRouter),
        ]
        .into_iter()
        .find_map(|(domain, provider)| is_under(domain).then_some(provider))
        .unwrap_or(Self::Custom)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Route<'a> {
    pub(crate) provider: Provider,
    pub(crate) model: &'a str,
}

impl std::fmt::Display for Route<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}/{}", self.provider, self.model)
    }
}
