//! What a mock demands of requests, and the checks that are the same in every format.

use std::fmt;

use crate::{dialect::Dialect, prompt::Prompt, recorded::RecordedRequest, refusal::Refusal};

const MISSING_SESSION: &str = "Error from provider (Console Go): Request is missing \
    x-opencode-session and cannot be routed efficiently. Please see \
    https://opencode.ai/docs/go/#where-can-i-use-it";

/// Which assistant messages need a string `reasoning_content` or, in Messages, a thinking block.
///
/// Either rule applies only when thinking is on. If the request has no tools, both ask it only of
/// tool calls after the last user message. In Responses neither looks further back than that.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ReasoningRule {
    /// Every one, as DeepSeek's documentation says.
    #[default]
    Stated,
    /// Those after the last user message, except one whose tool calls this server
    /// issued. Users report that this is what DeepSeek enforces.
    Measured,
}

#[derive(Default)]
pub(crate) struct Rules {
    pub(crate) dialect: Dialect,
    pub(crate) reasoning: ReasoningRule,
    pub(crate) key: Option<String>,
    pub(crate) context_limit: Option<u64>,
    pub(crate) caches: bool,
    pub(crate) fixed_ids: bool,
}

impl Rules {
    pub(crate) fn check_headers(
        &self,
        request: &RecordedRequest,
        takes_api_key: bool,
    ) -> Result<(), Refusal> {
        let api_key = if takes_api_key {
            request.header("x-api-key")
        } else {
            None
        };
        let bearer = bearer(request);
        if self.key.is_some() && ![api_key, bearer].contains(&self.key.as_deref()) {
            return Err(self.wrong_key(api_key.or(bearer).unwrap_or_default()));
        }
        let session = request.header("x-opencode-session");
        if self.dialect == Dialect::OpenCodeGo && session.is_none_or(str::is_empty) {
            return Err(Refusal::gateway(400, MISSING_SESSION).with_type("MissingSessionID"));
        }
        Ok(())
    }

    pub(crate) fn check_length(&self, prompt: &Prompt) -> Result<(), Refusal> {
        let (messages, completion) = (prompt.tokens(), prompt.reserved);
        let total = messages + completion;
        match self.context_limit {
            Some(limit) if total > limit => Err(Refusal::upstream(format!(
                "This model's maximum context length is {limit} tokens. However, you requested \
                 {total} tokens ({messages} in the messages, {completion} in the completion). \
                 Please reduce the length of the messages or completion."
            ))),
            _ => Ok(()),
        }
    }

    fn wrong_key(&self, given: &str) -> Refusal {
        let message = match self.dialect {
            Dialect::DeepSeek => {
                let start = given.char_indices().nth_back(3);
                let tail = start.map_or("", |(at, _)| &given[at..]);
                format!("Authentication Fails, Your api key: ****{tail} is invalid")
            }
            Dialect::OpenCodeGo => "Invalid API key.".to_owned(),
        };
        Refusal::gateway(401, message)
    }
}

fn bearer(request: &RecordedRequest) -> Option<&str> {
    let (scheme, key) = request.header("authorization")?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(key)
}

impl fmt::Debug for Rules {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Rules")
            .field("dialect", &self.dialect)
            .field("reasoning", &self.reasoning)
            .field("needs_key", &self.key.is_some())
            .field("context_limit", &self.context_limit)
            .field("caches", &self.caches)
            .field("fixed_ids", &self.fixed_ids)
            .finish()
    }
}
