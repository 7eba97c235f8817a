//! The three rules, through the layer.

use dsh_mimic::{Conversation, MimicLayer, Policy, Preset};
use dsh_mimic_judge::Format;
use proptest::prelude::*;

use crate::{assert_same, generate::dialogue, prompt, request::*, seeded, sent};

pub const PERSONA: &str = "You are a helpful software engineer assistant.";
pub const PAIR: &str = include_str!("../../../../protocol/pair.json");
const SHELL_ONLY: &str = include_str!("../../../../protocol/shell-only.json");
const PRESETS: [Preset; 5] = [
    Preset::Mimic,
    Preset::Anchor,
    Preset::AnchorRestore,
    Preset::Minimal,
    Preset::Native,
];

/// The prompt of each request. The bytes are the same with a handle and without.
fn prompts(preset: Preset, format: Format, requests: &[Request]) -> Vec<String> {
    let layer = MimicLayer::new(Policy::new(preset));
    let [with_handle, by_history] = [Some(Conversation::new()), None].map(|handle| {
        let send = |request: &Request| sent(&layer, handle.as_ref(), format, &request.body(format));
        Vec::from_iter(requests.iter().map(send))
    });
    assert_eq!(with_handle, by_history, "{preset} {format:?}");
    by_history.iter().map(|body| prompt(format, body)).collect()
}

/// The items that this format has a spelling for.
fn as_written(request: &Request, format: Format) -> Request {
    let mut request = request.clone();
    let is_written = |item: &Item| format == Format::Responses || !matches!(item, Item::Context);
    request.items.retain(is_written);
    request
}

fn surface(preset: Preset, request: &Request) -> Tools {
    match (preset, request.tools) {
        (
            Preset::Minimal,
            Tools::Own {
                has_editor: false, ..
            },
        ) => Tools::Minimal(SHELL_ONLY),
        _ => Tools::Minimal(PAIR),
    }
}

/// The caller's own prompt, as the model would have read it.
fn own_prompt(request: &Request, format: Format) -> String {
    let leading = request.items.iter().map_while(|item| match item {
        Item::Instruction(_, text) => Some(text),
        _ => None,
    });
    let mut parts = Vec::from_iter(request.system.iter().flat_map(Text::parts).cloned());
    parts.extend(leading.flat_map(Text::parts).cloned());
    parts.retain(|part| format != Format::Messages || !part.is_empty());
    parts.join("\n\n")
}

/// A later request with its preset's change, as docs/reference/presets.md gives it.
pub fn changed_by(preset: Preset, format: Format, request: &Request) -> Request {
    let mut request = as_written(request, format);
    let own = own_prompt(&request, format);
    if preset == Preset::Native || (preset == Preset::AnchorRestore && !own.is_empty()) {
        return request;
    }
    request.system = Some(PERSONA.into());
    request.has_billing_header = false;
    request.items = request
        .items
        .into_iter()
        .skip_while(Item::is_instruction)
        .collect();
    if preset == Preset::Anchor && !own.is_empty() {
        request.items.insert(0, Item::User(Text::Plain(own)));
    }
    if preset == Preset::Minimal {
        request.items.retain(|item| !item.is_instruction());
        request.tools = surface(preset, &request);
        request.shell = Shell {
            name: "bash",
            argument: "command",
        };
    }
    request
}

proptest! {
    #![proptest_config(seeded(50))]

    #[test]
    fn request_1_is_minimals_prompt(dialogue in dialogue()) {
        for format in Format::ALL {
            let mut task = dialogue.task.parts().to_vec();
            task.retain(|part| format != Format::Messages || !part.is_empty());
            for preset in PRESETS.into_iter().filter(|&preset| preset != Preset::Native) {
                let minimal = Request {
                    system: Some(PERSONA.into()),
                    items: vec![Item::User(Text::Plain(task.join("\n\n")))],
                    tools: surface(preset, &dialogue.first),
                    ..dialogue.first.clone()
                };
                assert_same(
                    &prompts(preset, format, std::slice::from_ref(&dialogue.first))[0],
                    &prompt(Format::Chat, minimal.mended(Format::Chat)),
                    format_args!("{preset} {format:?}"),
                );
            }
        }
    }

    #[test]
    fn a_later_request_differs_only_as_its_preset_says(dialogue in dialogue()) {
        let requests = dialogue.requests();
        for format in Format::ALL {
            for preset in PRESETS {
                let prompts = prompts(preset, format, &requests);
                for (got, request) in prompts.iter().zip(&requests).skip(usize::from(preset != Preset::Native)) {
                    let expected = prompt(format, changed_by(preset, format, request).mended(format));
                    assert_same(got, &expected, format_args!("{preset} {format:?}"));
                }
            }
        }
    }

    #[test]
    fn from_request_2_each_prompt_extends_the_last(dialogue in dialogue()) {
        for format in Format::ALL {
            let requests = dialogue.requests();
            for preset in PRESETS {
                for pair in prompts(preset, format, &requests)[1..].windows(2) {
                    let start = String::from_iter(pair[1].chars().take(pair[0].chars().count()));
                    assert_same(&start, &pair[0], format_args!("{preset} {format:?}"));
                    prop_assert!(pair[1].len() > pair[0].len());
                }
            }
        }
    }
}

/// DeepSeek Harness Minimal's request 1 on Windows is the persona, the task and this tool.
#[test]
fn a_powershell_host_gets_minimals_prompt_for_windows() {
    use serde_json::{Value, json};
    let pwsh: Value = include_str!("../../../../protocol/pwsh-only.json")
        .parse()
        .unwrap();
    let persona =
        json!({"role": "system", "content": "You are a helpful software engineer assistant."});
    let (model, task) = (
        dsh_mimic_judge::MODEL,
        json!({"role": "user", "content": "repair the project"}),
    );
    let harness = json!({"model": model, "messages": [persona, task], "tools": pwsh});
    let expected = prompt(Format::Chat, harness.to_string());

    let schema = json!({"type": "object", "properties": {"command": {"type": "string"}}});
    let function = json!({"type": "function", "name": "PowerShell", "parameters": schema});
    for format in Format::ALL {
        let body = match format {
            Format::Chat => {
                json!({"model": model, "messages": [{"role": "system", "content": "Rules."}, task],
                "tools": [{"type": "function", "function": {"name": "PowerShell", "parameters": schema}}]})
            }
            Format::Messages => json!({"model": model, "system": "Rules.", "messages": [task],
                "tools": [{"name": "PowerShell", "input_schema": schema}]}),
            Format::Responses => {
                json!({"model": model, "instructions": "Rules.", "input": [task], "tools": [function]})
            }
        };
        let sent = sent(
            &MimicLayer::new(Policy::new(Preset::Mimic)),
            Some(&Conversation::new()),
            format,
            &body.to_string(),
        );
        assert_same(&prompt(format, sent), &expected, format.path());
    }
}
