//! The models that a policy applies to.

use std::sync::LazyLock;

use globset::{GlobBuilder, GlobMatcher};

use crate::{
    Provider, SettingError,
    route::{Route, models::AUGUST_BUILD},
};

#[derive(Clone)]
pub(super) struct Targets(Vec<GlobMatcher>);

impl Targets {
    pub(super) fn new(patterns: impl IntoIterator<Item: AsRef<str>>) -> Result<Self, SettingError> {
        let matchers = patterns.into_iter().map(|pattern| {
            let pattern = pattern.as_ref().trim();
            let glob = GlobBuilder::new(pattern).case_insensitive(true).build();
            glob.map(|glob| glob.compile_matcher())
                .map_err(|error| SettingError(format!("target `{pattern}`: {}", error.kind())))
        });
        matchers.collect::<Result<_, _>>().map(Self)
    }

    pub(super) fn patterns(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|matcher| matcher.glob().glob())
    }

    /// A pattern with a slash starts with the provider, even where model names have slashes.
    pub(super) fn contains(&self, route: Route<'_>) -> bool {
        let qualified = route.to_string();
        self.0.iter().any(|matcher| {
            let is_qualified = matcher.glob().glob().contains('/');
            matcher.is_match(if is_qualified {
                &qualified
            } else {
                route.model
            })
        })
    }
}

impl Default for Targets {
    fn default() -> Self {
        // Compiling the globs is most of the cost of making a policy.
        static DEFAULT: LazyLock<Targets> = LazyLock::new(|| {
            let own =
                Provider::all().map(|provider| format!("{provider}/{}", provider.default_model()));
            Targets::new(own.chain(AUGUST_BUILD.map(String::from)))
                .expect("the default targets are globs")
        });
        DEFAULT.clone()
    }
}

impl std::fmt::Debug for Targets {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list().entries(self.patterns()).finish()
    }
}
