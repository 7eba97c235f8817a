//! An address and its key.

use std::{fmt, net::IpAddr};

use http::{HeaderValue, Uri};
use secrecy::{ExposeSecret, SecretString};

use crate::{Provider, SettingError};

/// A provider, its base URL and its key. `Debug` shows neither the key nor the URL's query.
///
/// ```
/// use dsh_mimic::{Provider, provider::Endpoint};
///
/// let gateway = Endpoint::at("http://127.0.0.1:8080/v1")?.with_provider(Provider::DeepSeek);
/// assert!(!format!("{:?}", gateway.with_key("sk-secret")?).contains("sk-secret"));
/// # Ok::<(), dsh_mimic::SettingError>(())
/// ```
#[derive(Clone)]
pub struct Endpoint {
    provider: Provider,
    /// With no query and no final slash.
    base: String,
    query: Option<String>,
    key: Option<SecretString>,
}

impl Endpoint {
    /// A known provider at its own address, with no key yet.
    ///
    /// # Errors
    ///
    /// The provider is [`Provider::Custom`], which has no address.
    pub fn of(provider: Provider) -> Result<Self, SettingError> {
        let missing = || SettingError(format!("the provider `{provider}` needs a base URL"));
        Self::at(provider.base_url().ok_or_else(missing)?)
    }

    /// Any base URL, with no key yet. Its host names the provider.
    ///
    /// # Errors
    ///
    /// It is no `http` or `https` URL with a valid host and port, or it holds a password.
    pub fn at(base_url: &str) -> Result<Self, SettingError> {
        let invalid = |cause: &dyn fmt::Display| SettingError(format!("invalid base URL: {cause}"));
        let uri: Uri = base_url.trim().parse().map_err(|error| invalid(&error))?;
        let (Some(scheme @ ("http" | "https")), Some(authority)) =
            (uri.scheme_str(), uri.authority())
        else {
            return Err(invalid(&"it must start with http:// or https://"));
        };
        if authority.as_str().contains('@') {
            return Err(invalid(
                &"it holds a user name or password; give the key apart",
            ));
        }
        if authority.host().is_empty() {
            return Err(invalid(&"it has no host"));
        }
        // Left unread, a mistyped port would become the scheme's default one.
        let has_port = authority.as_str().trim_end_matches(':') != authority.host();
        if has_port && authority.port_u16().is_none() {
            return Err(invalid(&"its port must be a number up to 65535"));
        }
        Ok(Self {
            provider: Provider::at(&uri),
            base: format!("{scheme}://{authority}{}", uri.path().trim_end_matches('/')),
            query: uri.query().map(str::to_owned),
            key: None,
        })
    }

    /// Treats the address as this provider's, for a gateway or a mock that stands in for it.
    pub fn with_provider(mut self, provider: Provider) -> Self {
        self.provider = provider;
        self
    }

    /// Sends this key as a bearer token. Spaces and line ends around it are dropped.
    ///
    /// # Errors
    ///
    /// It is blank, or holds a character that no header can.
    pub fn with_key(mut self, key: impl AsRef<str>) -> Result<Self, SettingError> {
        let key = key.as_ref().trim();
        if key.is_empty() || HeaderValue::from_str(key).is_err() {
            return Err(SettingError(
                "the key is blank or holds a control character".into(),
            ));
        }
        self.key = Some(key.into());
        Ok(self)
    }

    /// Takes the key from the provider's [variable](Provider::key_variable). A custom provider has
    /// none, and is left as it is.
    ///
    /// # Errors
    ///
    /// The variable is not set, or holds no usable key. The message names it.
    pub fn with_key_from_env(self) -> Result<Self, SettingError> {
        let Some(variable) = self.provider.key_variable() else {
            return Ok(self);
        };
        let provider = self.provider;
        let key = std::env::var(variable)
            .map_err(|_| SettingError(format!("no key for {provider}: set {variable}")))?;
        self.with_key(key)
            .map_err(|error| SettingError(format!("{variable}: {error}")))
    }

    /// The same provider at the base URL that its `/v1/messages` is under.
    ///
    /// ```
    /// use dsh_mimic::{Provider, provider::Endpoint};
    ///
    /// let request = Endpoint::of(Provider::DeepSeek)?.for_messages().post("/v1/messages").body(())?;
    /// assert_eq!(request.uri(), "https://api.deepseek.com/anthropic/v1/messages");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn for_messages(mut self) -> Self {
        let authority = self.base.find("://").map_or(0, |scheme| scheme + 3);
        for (ending, replacement) in self.provider.facts().messages_endings {
            if self.base[authority..].ends_with(ending) {
                self.base.truncate(self.base.len() - ending.len());
                self.base.push_str(replacement);
                break;
            }
        }
        self
    }

    /// The provider whose quirks and targets apply.
    pub fn provider(&self) -> Provider {
        self.provider
    }

    /// Whether the address is this machine's, which no proxy could reach: a loopback IP address,
    /// `localhost` or a name under it.
    ///
    /// ```
    /// use dsh_mimic::provider::Endpoint;
    ///
    /// assert!(Endpoint::at("http://gateway.localhost:8080")?.is_loopback());
    /// assert!(!Endpoint::at("http://localhost.example.com")?.is_loopback());
    /// # Ok::<(), dsh_mimic::SettingError>(())
    /// ```
    pub fn is_loopback(&self) -> bool {
        let uri = self.base.parse::<Uri>().unwrap_or_default();
        let host = uri.host().unwrap_or_default().to_ascii_lowercase();
        let host = host.trim_matches(['[', ']']).trim_end_matches('.');
        match host.parse::<IpAddr>() {
            Ok(address) => address.to_canonical().is_loopback(),
            Err(_) => host == "localhost" || host.ends_with(".localhost"),
        }
    }

    /// A POST to `path` under the base URL, with the key and the provider set.
    ///
    /// Add a JSON body to send it through the layer.
    pub fn post(&self, path: &str) -> http::request::Builder {
        let mut request = http::Request::post(self.url(path))
            .header(http::header::CONTENT_TYPE, "application/json")
            .extension(self.provider);
        let bearer = self
            .key()
            .map(|key| HeaderValue::try_from(format!("Bearer {key}")));
        if let Some(Ok(mut bearer)) = bearer {
            bearer.set_sensitive(true);
            request = request.header(http::header::AUTHORIZATION, bearer);
        }
        request
    }

    fn url(&self, path_and_query: &str) -> String {
        let url = format!("{}/{}", self.base, path_and_query.trim_start_matches('/'));
        match &self.query {
            Some(query) if url.contains('?') => format!("{url}&{query}"),
            Some(query) => format!("{url}?{query}"),
            None => url,
        }
    }

    fn key(&self) -> Option<&str> {
        self.key.as_ref().map(ExposeSecret::expose_secret)
    }

    /// Makes a provider's message fit to show, by hiding the key and cutting it to 2,000 characters.
    /// Providers quote the key that they refuse, and a gateway may answer with a whole web page.
    pub fn redact(&self, message: &mut String) {
        let pairs = self.query.iter().flat_map(|query| query.split('&'));
        let values = pairs.filter_map(|pair| Some(pair.split_once('=')?.1));
        // A shorter one is a placeholder, which any text may hold.
        for secret in self
            .key()
            .into_iter()
            .chain(values)
            .filter(|secret| secret.len() >= 6)
        {
            *message = message.replace(secret, "[key]");
        }
        if let Some((end, _)) = message.char_indices().nth(2_000) {
            message.replace_range(end.., "…");
        }
    }

    #[cfg_attr(not(feature = "client"), allow(dead_code))]
    pub(crate) fn missing_key_variable(&self) -> Option<&'static str> {
        self.provider.key_variable().filter(|_| self.key.is_none())
    }
}

impl fmt::Debug for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Endpoint")
            .field("provider", &self.provider)
            .field("base", &self.base)
            .field("has_key", &self.key.is_some())
            .finish()
    }
}
