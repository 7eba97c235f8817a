use std::fmt;

use bytes::Bytes;
use hyper::{HeaderMap, Method, Uri, http::request::Parts};
use serde_json::Value;

use crate::{cache::Lookup, format::Format, prompt};

/// A request as the mock received it. Clones share the body.
///
/// Its `Debug` output leaves out header values, the query and the body, so it shows no key.
#[derive(Clone)]
pub struct RecordedRequest {
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
    refusal: Option<String>,
    pub(crate) prompt_tokens: u64,
    /// `None` if the mock simulates no cache.
    pub(crate) cache: Option<Lookup>,
}

impl RecordedRequest {
    pub(crate) fn new(head: Parts, body: Bytes, caches: bool) -> Self {
        Self {
            method: head.method,
            uri: head.uri,
            headers: head.headers,
            prompt_tokens: prompt::tokens(body.len()),
            cache: caches.then(Lookup::default),
            body,
            refusal: None,
        }
    }

    pub(crate) fn refused(mut self, message: &str) -> Self {
        self.refusal = Some(message.to_owned());
        self
    }

    /// The path without its query.
    pub(crate) fn route(&self) -> &str {
        self.uri.path()
    }

    /// The method, such as `POST`.
    pub fn method(&self) -> &str {
        self.method.as_str()
    }

    /// The path, with its query if it had one.
    pub fn path(&self) -> &str {
        self.uri.path_and_query().map_or("", |path| path.as_str())
    }

    /// The first value of a header, if that is UTF-8. The name's case doesn't matter.
    pub fn header(&self, name: impl AsRef<str>) -> Option<&str> {
        str::from_utf8(self.headers.get(name.as_ref())?.as_bytes()).ok()
    }

    /// The body, byte for byte. It is empty if it was refused for its size.
    pub fn body(&self) -> &[u8] {
        &self.body
    }

    /// The body as JSON, or `Null` if it can't be read as JSON.
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }

    /// The names of the tools on offer, in order, in any format. Tools with no name are left out.
    ///
    /// A Responses namespace gives each tool in it, as `namespace::name`.
    pub fn tool_names(&self) -> Vec<String> {
        let body = self.json();
        let mut names = Vec::new();
        for tool in body["tools"].as_array().into_iter().flatten() {
            let Some(name) = tool.get("function").unwrap_or(tool)["name"].as_str() else {
                continue;
            };
            if tool["type"] == "namespace" {
                let members = tool["tools"].as_array().into_iter().flatten();
                let members = members.filter_map(|member| member["name"].as_str());
                names.extend(members.map(|member| format!("{name}::{member}")));
            } else {
                names.push(name.to_owned());
            }
        }
        names
    }

    /// The system text that opens the prompt, in any format. Parts are joined by a blank line.
    pub fn system_prompt(&self) -> String {
        let format = Format::of(self.route());
        format.map_or(String::new(), |format| {
            prompt::system_text(format, &self.json())
        })
    }

    /// The user's text and the tool results since the model last spoke, in any format.
    /// They are joined by a blank line.
    pub fn new_input(&self) -> String {
        let format = Format::of(self.route());
        format.map_or(String::new(), |format| {
            prompt::new_input(format, &self.json())
        })
    }

    /// The prompt's length: a token for every four bytes of the body or, if the mock has a prefix
    /// cache or a context limit, of what the model reads.
    pub fn prompt_tokens(&self) -> u64 {
        self.prompt_tokens
    }

    /// How many of the prompt's tokens the simulated cache held: a multiple of 128.
    pub fn cached_tokens(&self) -> u64 {
        self.cache.map_or(0, |cache| cache.hit_tokens)
    }

    /// Whether the prompt fails to start with the whole of the latest prompt of any conversation.
    ///
    /// It is exact, however short the prompts are. The mock's first prompt breaks nothing, but the
    /// start of a second conversation counts as a break, and so does a rewind or a fork.
    ///
    /// # Panics
    ///
    /// Without [`with_prefix_cache`](crate::MockBuilder::with_prefix_cache), so that a test of the
    /// cache can't pass by accident.
    #[track_caller]
    pub fn broke_cache(&self) -> bool {
        self.cache
            .expect("`broke_cache` needs a mock built `with_prefix_cache`")
            .broke
    }

    /// The error message, if the mock refused the request or had no reply left.
    ///
    /// A scripted [`MockReply::error`](crate::MockReply::error) is not a refusal.
    pub fn refusal(&self) -> Option<&str> {
        self.refusal.as_deref()
    }
}

// A 401's message holds the end of the key, so it is left out too.
impl fmt::Debug for RecordedRequest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RecordedRequest")
            .field("method", &self.method)
            .field("path", &self.route())
            .field("headers", &self.headers.keys().collect::<Vec<_>>())
            .field("body_len", &self.body.len())
            .field("refused", &self.refusal.is_some())
            .finish()
    }
}
