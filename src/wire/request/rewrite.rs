//! The two rewrites: request 1's shape, and a later request's prompt.

use std::{borrow::Cow, collections::HashMap};

use super::{Message, Request, Role, join_text_parts, message::part_text};
use crate::wire::{
    ToolDefinition,
    json::{self, Raw, quote},
    reply::CallFragment,
    splice::{Splice, span},
    tool::CallMap,
};

/// Keys that the Minimal preset never sends and that no caller depends on.
pub(crate) const DROPPED_KEYS: [&str; 3] =
    ["prompt_cache_key", "prompt_cache_retention", "tool_choice"];
const LIMIT_KEYS: [&str; 2] = ["max_tokens", "max_completion_tokens"];

/// What to do to a request, in no format's terms.
#[derive(Debug)]
pub(crate) enum Rewrite<'a> {
    First(First<'a>),
    Later {
        prompt: &'a str,
        /// A user message to put straight after the prompt.
        replay: Option<String>,
    },
}

#[derive(Debug)]
pub(crate) struct First<'a> {
    pub(crate) prompt: Cow<'a, str>,
    pub(crate) tools: Tools<'a>,
    /// The positions, in order, of the only system messages that stay.
    pub(crate) kept_system: Vec<usize>,
    /// By a message's position, what is left of each of its texts; `None` is all of it.
    pub(crate) shortened: HashMap<usize, Vec<Option<String>>>,
    pub(crate) output_cap: Option<u32>,
    pub(crate) past_calls: Option<Box<dyn CallMap>>,
}

#[derive(Debug)]
pub(crate) enum Tools<'a> {
    Defined(&'a [ToolDefinition]),
    /// Entries of the caller's own catalog.
    Own(Vec<Raw<'a>>),
}

impl Rewrite<'_> {
    /// The body to send, or `None` when it is the caller's own.
    pub(crate) fn apply(&self, request: &Request<'_>) -> Option<String> {
        match self {
            Self::First(first) => Some(first.apply(request)),
            Self::Later { prompt, replay } => later(request, prompt, replay.as_deref()),
        }
    }
}

fn text_message(role: &str, text: &str) -> String {
    format!(r#"{{"role":"{role}","content":{}}}"#, quote(text))
}

impl First<'_> {
    fn apply(&self, request: &Request<'_>) -> String {
        let format = request.format;
        let tools = match &self.tools {
            Tools::Defined(tools) => json::list(tools.iter().map(|tool| format.write_tool(tool))),
            Tools::Own(tools) => json::list(tools.iter().map(|tool| tool.0)),
        };
        let mut ours = vec![("messages", self.messages(request)), ("tools", tools)];
        ours.extend(format.prompt_key().map(|key| (key, quote(&self.prompt))));
        ours.extend(
            self.output_cap
                .map(|cap| lowered_limits(request, cap))
                .unwrap_or_default(),
        );
        let value_of = |name: &str| {
            let replaced = ours.iter().find(|(key, _)| *key == name);
            replaced.map(|(_, value)| value.as_str())
        };

        let order = format.key_order();
        let ordered = order.iter().filter_map(|&name| {
            let value = value_of(name).or_else(|| Some(request.root.member(name)?.value.0))?;
            Some((Cow::Owned(quote(name)), value))
        });
        let others = request.root.members.iter().filter_map(|member| {
            let name = member.key.text()?;
            let is_placed = order
                .iter()
                .chain(&DROPPED_KEYS)
                .any(|known| *known == name);
            (!is_placed).then(|| {
                (
                    member.key.0.into(),
                    value_of(&name).unwrap_or(member.value.0),
                )
            })
        });
        let mut body = json::object(ordered.chain(others));
        json::compact(&mut body);
        body
    }

    fn messages(&self, request: &Request<'_>) -> String {
        let system = request
            .format
            .prompt_key()
            .is_none()
            .then(|| text_message("system", &self.prompt).into());
        let rest = request
            .messages
            .iter()
            .enumerate()
            .filter_map(|(at, message)| {
                let mut splice = Splice::new(message.source);
                match message.role {
                    Role::System if self.kept_system.binary_search(&at).is_err() => return None,
                    Role::User => {
                        if let Some(content) = user_content(message, self.shortened.get(&at)) {
                            splice.set(&message.fields, "content", content);
                        }
                    }
                    Role::Assistant if self.past_calls.is_some() => {
                        for call in request.calls(message) {
                            self.rename(&mut splice, call);
                        }
                    }
                    _ => {}
                }
                Some(splice.into_text())
            });
        json::list(system.into_iter().chain(rest))
    }

    fn rename(&self, splice: &mut Splice<'_>, call: CallFragment<'_>) -> Option<()> {
        let (name, arguments) = (call.name?, call.arguments?);
        let text = arguments.text();
        let renamed = self
            .past_calls
            .as_ref()?
            .map(&name.text()?, text.as_deref().unwrap_or(arguments.0))?;
        splice.replace(name.0, quote(&renamed.name));
        splice.replace(
            arguments.0,
            if text.is_some() {
                quote(&renamed.arguments)
            } else {
                renamed.arguments
            },
        );
        Some(())
    }
}

impl Request<'_> {
    /// Whether an output cap would change anything.
    pub(crate) fn is_lowered_by(&self, cap: u32) -> bool {
        !lowered_limits(self, cap).is_empty()
    }
}

/// The limits that `cap` lowers, or a new one if the caller set none.
fn lowered_limits(request: &Request<'_>, cap: u32) -> Vec<(&'static str, String)> {
    let set = LIMIT_KEYS.map(|key| Some((key, request.root.get(key)?)));
    if set.iter().all(Option::is_none) {
        return vec![(LIMIT_KEYS[0], cap.to_string())];
    }
    // llama.cpp takes a negative limit as none.
    let is_higher = |limit: Raw<'_>| {
        limit
            .0
            .parse()
            .is_ok_and(|limit: f64| limit > cap.into() || limit < 0.0)
    };
    let higher = set
        .into_iter()
        .flatten()
        .filter(|&(_, limit)| is_higher(limit));
    higher.map(|(key, _)| (key, cap.to_string())).collect()
}

/// A user message's content with its texts shortened, and as one string if it is all text.
fn user_content(message: &Message<'_>, shortened: Option<&Vec<Option<String>>>) -> Option<String> {
    let content = message.content()?;
    let Some(shortened) = shortened else {
        return join_text_parts(content);
    };
    if content.escaped().is_some() {
        return shortened.first()?.as_deref().map(quote);
    }
    let mut texts = shortened.iter();
    let parts = json::list(content.items().into_iter().filter_map(|part| {
        let mut splice = Splice::new(part.0);
        if let Some(text) = part_text(part)
            && let Some(Some(left)) = texts.next()
        {
            splice.replace(text.0, quote(Some(left).filter(|left| !left.is_empty())?));
        }
        Some(splice.into_text())
    }));
    Some(join_text_parts(Raw(&parts)).unwrap_or(parts))
}

fn later(request: &Request<'_>, prompt: &str, replay: Option<&str>) -> Option<String> {
    let mut splice = Splice::new(request.source);
    let mut leading = Vec::new();
    match request.format.prompt_key() {
        Some(key) => splice.set(&request.root, key, quote(prompt)),
        None => leading.push(text_message("system", prompt)),
    }
    leading.extend(replay.map(|text| text_message("user", text)));

    let bounds = |message: &Message<'_>| span(request.source, message.source);
    let start = bounds(request.messages.first()?).start;
    let run = request.leading_system();
    match (run.last(), request.messages.get(run.len())) {
        (_, Some(next)) if leading.is_empty() => {
            splice.replace_range(start..bounds(next).start, "")
        }
        (Some(last), _) => splice.replace_range(start..bounds(last).end, leading.join(",")),
        (None, _) => splice.replace_range(start..start, leading.join(",") + ","),
    }
    splice.finish()
}
