//! Each preset and each option, in every format.

mod messages;
mod options;
mod presets;
mod responses;

use dsh_mimic::{
    Action, Conversation, FirstPrompt, LaterPrompt, MimicLayer, Policy, Preset, PromoteOn, Reason,
    Stage, Surface, ToolDefinition, Withheld,
};
use serde_json::{Value, json};

use crate::{api::*, support::*};

const RULES: &str = "Never push.\n- read: Read a file\n- bash: Run a command\n- Note: be brief";
const OWN: [&str; 3] = ["read", "bash", "str_replace_editor"];
const MINIMAL: [&str; 2] = ["bash", "str_replace_editor"];

fn opening(api: Api) -> Value {
    api.request(
        RULES,
        "fix it".into(),
        api.tools(&[
            ("read", "path"),
            ("bash", "command"),
            ("str_replace_editor", "path"),
        ]),
    )
}

/// Three requests of a tool loop: what the caller wrote, and what went out.
fn three_requests(api: Api, layer: &MimicLayer) -> [(Value, Value); 3] {
    three_requests_of(api, layer, Some(&Conversation::new()))
}

fn three_requests_of(
    api: Api,
    layer: &MimicLayer,
    conversation: Option<&Conversation>,
) -> [(Value, Value); 3] {
    let mut request = opening(api);
    [(); 3].map(|()| {
        let mut exchange = api.send(
            layer,
            &request,
            conversation,
            &api.calling(&[("bash", "{}")]),
        );
        exchange.read();
        let written = request.clone();
        api.add_call(&mut request, "bash", json!({"command": "ls"}));
        (written, exchange.json())
    })
}
