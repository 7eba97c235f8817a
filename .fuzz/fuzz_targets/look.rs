//! Any command line is judged, and a look stops being one when a change is added. Nothing is run.
#![no_main]

use std::sync::LazyLock;

use dsh_mimic::MimicLayer;
use dsh_mimic_fuzz::{URLS, exchange};
use serde_json::json;

static LAYER: LazyLock<MimicLayer> = LazyLock::new(MimicLayer::default);

fn looks(own_shell: &str, minimal_shell: &str, command: &str) -> bool {
    let schema = json!({"type": "object", "properties": {"command": {"type": "string"}}});
    let tool = json!({"type": "function", "function": {"name": own_shell, "parameters": schema}});
    let request = json!({"model": "deepseek-v4-pro", "messages": [{"role": "user", "content": "Go."}], "tools": [tool]});
    let function =
        json!({"name": minimal_shell, "arguments": json!({"command": command}).to_string()});
    let message = json!({"tool_calls": [{"id": "c", "function": function}]});
    let reply = json!({"choices": [{"message": message, "finish_reason": "tool_calls"}]});
    let (request, reply) = (request.to_string(), reply.to_string());
    let outcome = exchange(
        &LAYER,
        URLS[0],
        request.as_bytes(),
        &[reply.as_bytes()],
        usize::MAX,
    );
    outcome.sent.len() == 1
}

libfuzzer_sys::fuzz_target!(|command: &str| {
    for (own, minimal) in [("bash", "bash"), ("powershell", "pwsh")] {
        if looks(own, minimal, command) {
            for change in ["; rm x", "\nrm x", " > x", " $(rm x)"] {
                assert!(!looks(own, minimal, &format!("{command}{change}")));
            }
        }
    }
});
