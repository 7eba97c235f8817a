//! What DeepSeek refuses in a Messages request it could read.

use super::request::{Request, Tool, ToolChoice};
use crate::{
    history::{self, PassBack, Wording},
    ids::Ids,
    json::wrong_shape,
    model,
    refusal::{Refusal, refuse_if},
    rules::Rules,
    settings::{self, MAX_TOKENS},
    tools::{self, Choice, Offered},
};

const WORDING: Wording = Wording {
    repeated_call: "`tool_use` ids must be unique",
    unanswered_call: "Each `tool_use` block must have a `tool_result` block in the next message",
    stray_result: "Each `tool_result` block must have a `tool_use` block in the previous message",
};

pub(super) fn check(request: &Request, rules: &Rules, ids: &Ids) -> Result<(), Refusal> {
    let flash = model::is_flash(&request.model);
    if let Some(max) = request.max_tokens {
        // This format caps a limit that is too high.
        settings::max_tokens(MAX_TOKENS.min(max.into()))?;
    }
    settings::sampling(request.temperature, request.top_p)?;
    settings::stops(request.stop_sequences.as_deref().unwrap_or_default())?;

    let declared = request.tools.as_deref().unwrap_or_default();
    let offered = offered(declared, flash)?;
    let choice = choice(request.tool_choice.as_ref(), declared);
    // Web search alone is a catalog too, so a named choice can miss it.
    let misses = !declared.is_empty() && offered.is_empty() && matches!(choice, Choice::Named(_));
    refuse_if(
        misses,
        "Invalid value for 'tool_call': no function of that name was specified",
    )?;
    tools::check(&offered, choice, request.thinks(), false)?;

    refuse_if(
        request.messages.is_empty(),
        "messages: at least one message is required",
    )?;
    let mut entries = Vec::new();
    for message in &request.messages {
        message.check(&offered, flash)?;
        entries.extend(message.entries(flash));
    }
    history::pairing(&entries, &WORDING)?;
    if request.thinks() {
        PassBack::new(
            "content[].thinking",
            !declared.is_empty(),
            rules.reasoning,
            ids,
        )
        .check(&entries)?;
    }
    Ok(())
}

fn offered(declared: &[Tool], flash: bool) -> Result<Vec<Offered<'_>>, Refusal> {
    let (mut offered, mut all_deferred) = (Vec::new(), true);
    for (index, tool) in declared.iter().enumerate() {
        let path = format!("tools[{index}]");
        if let Some(kind) = &tool.kind {
            refuse_if(
                !kind.starts_with("web_search"),
                &format!("{path}: server tools are not supported"),
            )?;
            continue;
        }
        let missing = |field| wrong_shape(format!("{path}: missing field `{field}`"));
        let name = tool.name.as_deref().ok_or_else(|| missing("name"))?;
        let schema = tool
            .input_schema
            .as_ref()
            .ok_or_else(|| missing("input_schema"))?;
        tools::check_name(name, &path)?;
        all_deferred &= tool.defer_loading == Some(true);
        offered.push(Offered::new(name, Some(schema)));
    }
    refuse_if(
        flash && all_deferred && !offered.is_empty(),
        "tools: at least one tool must have defer_loading=false.",
    )?;
    Ok(offered)
}

/// `any`, and a choice of web search, act as `auto`.
fn choice<'a>(choice: Option<&'a ToolChoice>, declared: &[Tool]) -> Choice<'a> {
    let is_search = |name: &str| {
        let mut searches = declared.iter().filter(|tool| tool.kind.is_some());
        searches.any(|tool| tool.name.as_deref().unwrap_or("web_search") == name)
    };
    match choice {
        Some(ToolChoice::None) => Choice::None,
        Some(ToolChoice::Tool { name, .. }) if !is_search(name) => Choice::Named(name),
        _ => Choice::Auto,
    }
}
