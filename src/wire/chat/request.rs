//! What is particular to a chat completions request.

use crate::wire::{
    ToolDefinition,
    json::{Object, Raw, quote},
    reply::CallFragment,
};

pub(crate) const KEY_ORDER: &[&str] = &[
    "model",
    "messages",
    "stream",
    "stream_options",
    "thinking",
    "reasoning_effort",
    "tools",
    "max_tokens",
];

pub(crate) fn constrains_reply(root: &Object<'_>) -> bool {
    let forces_tool = root.get("tool_choice").is_some() && !root.has_word("tool_choice", "auto");
    let forces_shape = root
        .get("response_format")
        .is_some_and(|shape| !shape.object().is_some_and(|shape| shape.has_type("text")));
    forces_tool || forces_shape
}

pub(crate) fn write_tool(tool: &ToolDefinition) -> String {
    let strict = tool.strict.map(|flag| format!(r#","strict":{flag}"#));
    format!(
        r#"{{"type":"function","function":{{"name":{},"description":{},"parameters":{}{}}}}}"#,
        quote(tool.name()),
        quote(tool.description()),
        tool.parameters(),
        strict.unwrap_or_default(),
    )
}

pub(crate) fn calls<'a>(message: &Object<'a>) -> Vec<CallFragment<'a>> {
    let calls = message
        .items("tool_calls")
        .into_iter()
        .filter_map(Raw::object);
    calls
        .map(|call| {
            let function = call.object("function").unwrap_or_default();
            CallFragment {
                index: None,
                id: call.get("id"),
                name: function.get("name"),
                arguments: function.get("arguments"),
            }
        })
        .collect()
}
