//! What is particular to a Messages request.

use crate::wire::{
    ToolDefinition,
    json::{Object, Raw, quote},
    reply::CallFragment,
};

pub(crate) const KEY_ORDER: &[&str] = &[
    "model",
    "stream",
    "messages",
    "max_tokens",
    "thinking",
    "output_config",
    "system",
    "tools",
];

pub(crate) fn constrains_reply(root: &Object<'_>) -> bool {
    let is_auto = |choice: Raw<'_>| {
        choice
            .object()
            .is_some_and(|choice| choice.has_type("auto"))
    };
    let shape = root
        .object("output_config")
        .and_then(|config| config.get("format"));
    root.get("tool_choice")
        .is_some_and(|choice| !is_auto(choice))
        || shape.or(root.get("output_format")).is_some()
}

pub(crate) fn write_tool(tool: &ToolDefinition) -> String {
    format!(
        r#"{{"name":{},"description":{},"input_schema":{}}}"#,
        quote(tool.name()),
        quote(tool.description()),
        tool.parameters(),
    )
}

fn blocks<'a>(message: &Object<'a>, kind: &str) -> impl Iterator<Item = Object<'a>> {
    let all = message.items("content").into_iter().filter_map(Raw::object);
    all.filter(move |block| block.has_type(kind))
}

pub(crate) fn calls<'a>(message: &Object<'a>) -> Vec<CallFragment<'a>> {
    blocks(message, "tool_use")
        .map(|block| super::reply::read_call(&block, None))
        .collect()
}

pub(crate) fn holds_tool_block(message: &Object<'_>) -> bool {
    blocks(message, "tool_result")
        .chain(blocks(message, "tool_use"))
        .next()
        .is_some()
}
