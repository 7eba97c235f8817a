//! Reading, translating and joining replies give one result, however the replies are framed.
//! A form feed parts one try's reply from the next.
#![no_main]

use std::sync::LazyLock;

use dsh_mimic::{MimicLayer, Policy, Preset};
use dsh_mimic_fuzz::{URLS, exchange};
use serde_json::json;

static LAYERS: LazyLock<[MimicLayer; 2]> =
    LazyLock::new(|| [Preset::Mimic, Preset::Everyday].map(|it| MimicLayer::new(Policy::new(it))));

/// Its one tool reads as a shell in every format.
static REQUEST: LazyLock<String> = LazyLock::new(|| {
    let schema = json!({"properties": {"cmd": {"type": "string"}, "timeout": {}}, "required": ["description"]});
    let tool = json!({"type": "function", "name": "shell", "input_schema": schema, "parameters": schema, "function": {"name": "shell", "parameters": schema}});
    json!({"model": "deepseek-v4-pro", "messages": [{"role": "user"}], "input": "hi", "tools": [tool]}).to_string()
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let replies: Vec<_> = input.split(|&byte| byte == b'\x0c').collect();
    for url in URLS {
        for layer in &*LAYERS {
            let [at_once, in_frames] = [usize::MAX, 1 + input.len() % 13].map(|size| {
                let outcome = exchange(layer, url, REQUEST.as_bytes(), &replies, size);
                assert!(outcome.sent.len() <= 4);
                (
                    outcome.conversation.stage(),
                    outcome.sent.len(),
                    outcome.delivered,
                )
            });
            assert_eq!(at_once, in_frames);
        }
    }
});
