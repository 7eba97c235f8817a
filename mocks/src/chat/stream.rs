//! A completion as server-sent events.
//!
//! Chunks are joined from text, not serialized: that keeps DeepSeek's key order, and
//! keeps the mock much faster than the clients that are measured against it.

use std::{iter, sync::Arc};

use bytes::Bytes;
use serde_json::json;

use super::whole::{FINGERPRINT, usage_json};
use crate::{
    completion::Completion, dialect::Dialect, fragments::Fragments, json::quote, playback::Events,
};

const DONE: &str = "data: [DONE]\n\n";

pub(crate) fn events(completion: &Completion, dialect: Dialect) -> Events {
    let chunks = Chunks::new(completion);
    let turn = &completion.turn;
    let (role, no_reasoning) = if completion.asked.thinking {
        (
            r#"{"role":"assistant","content":null,"reasoning_content":""}"#,
            r#","reasoning_content":null}"#,
        )
    } else {
        (r#"{"role":"assistant","content":""}"#, "}")
    };

    let reasoning = chunks.each(
        Fragments::words(&turn.reasoning),
        r#"{"content":null,"reasoning_content":"#.to_owned(),
        "}",
    );
    let text = chunks.each(
        Fragments::words(&turn.text),
        r#"{"content":"#.to_owned(),
        no_reasoning,
    );
    let calls = completion.calls().enumerate().map(|(index, (id, call))| {
        let start = format!(r#"{{"tool_calls":[{{"index":{index},"#);
        let opening = chunks.delta(&format!(
            r#"{start}"id":"{id}","type":"function","function":{{"name":{},"arguments":""}}}}]}}"#,
            quote(&call.name),
        ));
        let before = start + r#""function":{"arguments":"#;
        let arguments = chunks.each(Fragments::arguments(&call.arguments), before, "}}]}");
        iter::once(opening).chain(arguments)
    });
    let calls = calls.collect::<Vec<_>>().into_iter().flatten();
    let finish = format!(
        r#"{}{{"content":""{no_reasoning},"logprobs":null,"finish_reason":{}}}],"usage":{}}}"#,
        chunks.head,
        quote(completion.finish_reason()),
        usage_json(completion),
    );

    Box::new(
        iter::once(chunks.delta(role))
            .chain(reasoning)
            .chain(text)
            .chain(calls)
            .chain([(finish + "\n\n").into()])
            .chain(ending(completion, dialect)),
    )
}

/// How many events [`events`] gives, without rendering the fragments.
pub(crate) fn event_count(completion: &Completion, dialect: Dialect) -> usize {
    const ROLE_AND_FINISH: usize = 2;
    completion.fragments as usize + ROLE_AND_FINISH + ending(completion, dialect).len()
}

fn ending(completion: &Completion, dialect: Dialect) -> Vec<Bytes> {
    match dialect {
        Dialect::DeepSeek => vec![DONE.into()],
        Dialect::OpenCodeGo => {
            let usage = completion.usage();
            let before = json!({
                "choices": [],
                "x-opencode-type": "inference-cost",
                "cost": "0",
                "normalizedUsage": {
                    "inputTokens": usage.cache_miss(),
                    "outputTokens": usage.completion,
                    "cacheReadTokens": usage.cache_hit,
                },
            });
            let after = "data: {\"choices\":[],\"cost\":\"0\"}\n\n";
            vec![
                format!("data: {before}\n\n").into(),
                DONE.into(),
                after.into(),
            ]
        }
    }
}

/// The text on each side of the delta, which is the same in every chunk before the finish.
struct Chunks {
    head: Arc<str>,
    tail: &'static str,
}

impl Chunks {
    fn new(completion: &Completion) -> Self {
        let head = format!(
            concat!(
                r#"data: {{"id":"{}","object":"chat.completion.chunk","created":{},"model":{},"#,
                r#""system_fingerprint":"{}","choices":[{{"index":0,"delta":"#,
            ),
            completion.id,
            completion.created,
            quote(&completion.asked.model),
            FINGERPRINT,
        );
        let tail = if completion.asked.include_usage {
            ",\"logprobs\":null,\"finish_reason\":null}],\"usage\":null}\n\n"
        } else {
            ",\"logprobs\":null,\"finish_reason\":null}]}\n\n"
        };
        Self {
            head: head.into(),
            tail,
        }
    }

    fn delta(&self, delta: &str) -> Bytes {
        [&self.head, delta, self.tail].concat().into()
    }

    /// A chunk for each fragment, whose delta is the quoted fragment between `before` and `after`.
    fn each(
        &self,
        fragments: Fragments,
        before: String,
        after: &'static str,
    ) -> impl Iterator<Item = Bytes> + use<> {
        let (head, tail) = (Arc::clone(&self.head), self.tail);
        fragments.map(move |piece| {
            [&*head, &before, &quote(piece), after, tail]
                .concat()
                .into()
        })
    }
}
