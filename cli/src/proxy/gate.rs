//! Lets in only callers that know a token, and swaps their credentials for the provider's key.

use axum::extract::Request;
use dsh_mimic::provider::Endpoint;
use http::{HeaderMap, HeaderValue, StatusCode, header};
use sha2::{Digest, Sha256};

use super::refusal::Refusal;

/// Requests under it go to the provider's base URL for Messages.
pub(crate) const MESSAGES_PATH: &str = "/anthropic";

/// The next segment of the path is how the caller's user agent must begin.
const ONLY_FOR: &str = "/only-for/";

/// A part of a base URL that keeps out every program but the agent.
///
/// It is for a variable that a maker's SDK reads too. The agent's commands inherit that, and the
/// token, so the user's own program would otherwise be served by mistake.
pub(crate) fn only_for(user_agent: &str) -> String {
    format!("{ONLY_FOR}{user_agent}")
}

const API_KEY: &str = "x-api-key";

/// A header with one of these in its name may hold a login, or say whose it is.
const CREDENTIAL_WORDS: [&str; 10] = [
    "account",
    "attestation",
    "auth",
    "cookie",
    "credential",
    "key",
    "openai-project",
    "organization",
    "secret",
    "token",
];

pub(crate) struct Gate {
    token: String,
    endpoint: Endpoint,
    messages_endpoint: Endpoint,
    credentials: HeaderMap,
    messages_credentials: HeaderMap,
}

impl Gate {
    pub(crate) fn new(token: &str, endpoint: &Endpoint, key: Option<&str>) -> anyhow::Result<Self> {
        let (mut credentials, mut messages_credentials) = (HeaderMap::new(), HeaderMap::new());
        if let Some(key) = key {
            credentials.insert(header::AUTHORIZATION, sensitive(&format!("Bearer {key}"))?);
            // Some providers' Messages read only the one header, and some only the other.
            messages_credentials.clone_from(&credentials);
            messages_credentials.insert(API_KEY, sensitive(key)?);
        }
        Ok(Self {
            token: token.into(),
            endpoint: endpoint.clone(),
            messages_endpoint: endpoint.clone().for_messages(),
            credentials,
            messages_credentials,
        })
    }

    /// Makes a request fit to be sent on, and says where to.
    ///
    /// The token may be the key, or the path's first segment: a program that is given only a base
    /// URL sends a key of its own, or none.
    pub(super) fn admit(&self, request: &mut Request) -> Result<&Endpoint, Refusal> {
        let target = request.uri().path_and_query().map_or("", |it| it.as_str());
        let first = request.uri().path().split('/').nth(1).unwrap_or_default();
        let in_path = self.is_token(first.as_bytes());
        let target = if in_path {
            &target[1 + first.len()..]
        } else {
            target
        };
        let target = self.check_caller(target, request.headers())?;
        if !in_path && !keys(request.headers()).any(|key| self.is_token(key)) {
            return Err(Refusal::new(
                StatusCode::UNAUTHORIZED,
                "this proxy serves only the agent that it was started for",
            ));
        }
        let (target, endpoint, credentials) = match target.strip_prefix(MESSAGES_PATH) {
            Some(rest) if rest.is_empty() || rest.starts_with(['/', '?']) => {
                (rest, &self.messages_endpoint, &self.messages_credentials)
            }
            _ => (target, &self.endpoint, &self.credentials),
        };
        *request.uri_mut() = format!("/{}", target.trim_start_matches('/'))
            .parse()
            .map_err(|_| Refusal::new(StatusCode::BAD_REQUEST, "the path can't be read"))?;
        drop_credentials(request.headers_mut());
        request.headers_mut().extend(credentials.clone());
        Ok(endpoint)
    }

    /// Returns the target without its [`only_for`] part.
    fn check_caller<'a>(&self, target: &'a str, headers: &HeaderMap) -> Result<&'a str, Refusal> {
        let Some(rest) = target.strip_prefix(ONLY_FOR) else {
            return Ok(target);
        };
        let (agent, target) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
        let caller = headers.get(header::USER_AGENT);
        let is_agent = caller.is_some_and(|name| name.as_bytes().starts_with(agent.as_bytes()));
        // A program that is built on the agent has its name, but a key of its own.
        if is_agent && keys(headers).all(|key| self.is_token(key)) {
            return Ok(target);
        }
        Err(Refusal::new(
            StatusCode::FORBIDDEN,
            "this request is not the coding agent's, so it was not sent to the agent's provider. \
             Your program inherited ANTHROPIC_BASE_URL or OPENAI_BASE_URL from `dsh-mimic run`. \
             Unset that variable for it, or start it outside the agent",
        ))
    }

    /// Hashes are compared, so that the time taken tells nothing of the token.
    fn is_token(&self, text: &[u8]) -> bool {
        Sha256::digest(text) == Sha256::digest(&self.token)
    }
}

/// The keys that a caller sent.
fn keys(headers: &HeaderMap) -> impl Iterator<Item = &[u8]> {
    let bearer = headers
        .get(header::AUTHORIZATION)
        .and_then(|value| value.as_bytes().strip_prefix(b"Bearer "));
    let api_key = headers.get(API_KEY).map(HeaderValue::as_bytes);
    bearer.into_iter().chain(api_key)
}

fn sensitive(text: &str) -> anyhow::Result<HeaderValue> {
    let mut value = HeaderValue::from_str(text)?;
    value.set_sensitive(true);
    Ok(value)
}

fn drop_credentials(headers: &mut HeaderMap) {
    let names: Vec<_> = headers.keys().cloned().collect();
    for name in names {
        if CREDENTIAL_WORDS
            .iter()
            .any(|word| name.as_str().contains(word))
        {
            headers.remove(name);
        }
    }
}
