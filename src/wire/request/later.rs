//! Rewrites the system prompt of a request after promotion.

use super::{Item, Request, text_message};
use crate::wire::{
    json::quote,
    splice::{Splice, span},
};

#[derive(Debug)]
pub(crate) struct LaterRewrite {
    pub(crate) prompt: String,
    /// A user message to put straight after the prompt.
    pub(crate) replay: Option<String>,
}

impl LaterRewrite {
    pub(crate) fn splice<'a>(&self, request: &Request<'a>) -> Splice<'a> {
        let mut splice = Splice::new(request.source);
        let mut leading = Vec::new();
        match request.format.keys().prompt {
            Some(key) => splice.set(&request.root, key, quote(&self.prompt)),
            None => leading.push(text_message("system", &self.prompt)),
        }
        leading.extend(self.replay.iter().map(|text| text_message("user", text)));
        let leading = leading.join(",");

        let bounds = |item: &Item<'_>| span(request.source, item.source);
        let Some(first) = request.items.first() else {
            return Splice::new(request.source);
        };
        let start = bounds(first).start;
        let run = request.leading_instructions();
        match (run.last(), request.items.get(run.len())) {
            (_, Some(next)) if leading.is_empty() => {
                splice.replace_range(start..bounds(next).start, "");
            }
            (Some(last), _) => splice.replace_range(start..bounds(last).end, leading),
            (None, _) if request.has_bare_task() => {
                let task = first.source;
                splice.replace(
                    task,
                    format!(r#"[{leading},{{"role":"user","content":{task}}}]"#),
                );
            }
            (None, _) => splice.insert_before(first.source, leading + ","),
        }
        splice
    }
}
