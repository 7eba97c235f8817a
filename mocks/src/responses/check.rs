//! What DeepSeek refuses in a Responses request it could read.

use super::{
    catalog::{self, Tool},
    input::{InputItem, Item, Part, Role},
    request::{OutputFormat, Request},
    turns,
};
use crate::{
    history::PassBack,
    ids::Ids,
    image,
    json::{TextOr, wrong_shape},
    model,
    refusal::{Refusal, refuse_if},
    rules::Rules,
    schema, settings, tools,
};

const NO_JSON_WORD: &str = "Response input messages must contain the word 'json' in some form to \
    use 'text.format' of type 'json_object'.";

pub(super) fn check(request: &Request, rules: &Rules, ids: &Ids) -> Result<(), Refusal> {
    let flash = model::is_flash(&request.model);
    let choice = catalog::choice(request.tool_choice.as_ref())?;
    let offered = catalog::offered(declared(request, flash).into_iter(), flash)?;

    has_input(request)?;
    for InputItem(item) in request.items() {
        parts(item, flash)?;
        if flash && let Item::ToolSearchOutput { tools, .. } = item {
            let unknown = tools.iter().any(|tool| matches!(tool, Tool::Ignored));
            refuse_if(unknown, "A tool search found a tool of an unknown type")?;
        }
    }
    let entries = turns::read(request.items(), flash)?;
    if request.thinks() {
        let pass_back = PassBack {
            // The documented rule for earlier turns is not this format's.
            every_turn: false,
            ..PassBack::new("reasoning_text", !offered.is_empty(), rules.reasoning, ids)
        };
        pass_back.check(&entries)?;
    }

    let format = request.text.as_ref().map(|text| &text.format);
    let has_format = !matches!(format, None | Some(OutputFormat::Text));
    tools::check(&offered, choice, request.thinks(), has_format)?;
    match format {
        Some(OutputFormat::JsonObject) => refuse_if(!mentions_json(request), NO_JSON_WORD)?,
        Some(OutputFormat::JsonSchema { schema, strict, .. }) => {
            schema::check_output(schema, *strict)?
        }
        Some(OutputFormat::Text) | None => {}
    }
    settings::sampling(request.temperature, request.top_p)?;
    settings::top_logprobs(request.top_logprobs)?;
    request
        .max_output_tokens
        .map_or(Ok(()), settings::max_tokens)
}

/// The request's tools and, for Flash, those that a search has found.
fn declared(request: &Request, flash: bool) -> Vec<&Tool> {
    let mut declared: Vec<_> = request.tools.iter().flatten().collect();
    for InputItem(item) in request.items() {
        if flash && let Item::ToolSearchOutput { tools, .. } = item {
            declared.extend(tools);
        }
    }
    declared
}

fn has_input(request: &Request) -> Result<(), Refusal> {
    match &request.input {
        Some(TextOr::Text(_)) => Ok(()),
        Some(TextOr::List(items)) => {
            refuse_if(items.is_empty(), "Input items array must not be empty")
        }
        None => refuse_if(
            request.instructions.as_deref().is_none_or(str::is_empty),
            "Either input or instructions must be provided",
        ),
    }
}

fn parts(item: &Item, flash: bool) -> Result<(), Refusal> {
    for part in item.content().into_iter().flat_map(TextOr::list) {
        match part {
            Part::OutputText { .. } if !matches!(item, Item::Message { .. }) => {
                return Err(wrong_shape(
                    "unknown variant `output_text` in a tool's output",
                ));
            }
            Part::InputImage {
                image_url, file_id, ..
            } if flash => {
                let from_assistant = matches!(
                    item,
                    Item::Message {
                        role: Role::Assistant,
                        ..
                    }
                );
                refuse_if(from_assistant, image::FROM_ASSISTANT)?;
                refuse_if(file_id.is_some(), image::FILE_ID)?;
                image::url(image_url.as_deref().unwrap_or_default())?;
            }
            _ => {}
        }
    }
    Ok(())
}

fn mentions_json(request: &Request) -> bool {
    let contents = request.items().iter().filter_map(|item| item.0.content());
    let texts = contents.flat_map(|content| {
        content
            .list()
            .iter()
            .filter_map(Part::text)
            .chain(content.text())
    });
    texts
        .chain(request.instructions.as_deref())
        .chain(request.input.as_ref().and_then(TextOr::text))
        .any(settings::mentions_json)
}
