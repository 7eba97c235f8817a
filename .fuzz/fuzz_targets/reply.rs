//! The reply readers and the translator give one result, however a reply is framed.
#![no_main]

use std::sync::LazyLock;

use dsh_mimic::MimicLayer;
use dsh_mimic_fuzz::{URLS, exchange};
use serde_json::json;

static LAYER: LazyLock<MimicLayer> = LazyLock::new(MimicLayer::default);

/// Its one tool reads as a shell in every format.
static REQUEST: LazyLock<String> = LazyLock::new(|| {
    let schema = json!({"properties": {"cmd": {"type": "string"}, "timeout": {}}, "required": ["description"]});
    let tool = json!({"type": "function", "name": "shell", "input_schema": schema, "parameters": schema, "function": {"name": "shell", "parameters": schema}});
    json!({"model": "deepseek-v4-pro", "messages": [{"role": "user"}], "input": "hi", "tools": [tool]}).to_string()
});

libfuzzer_sys::fuzz_target!(|reply: &[u8]| {
    for url in URLS {
        let [at_once, in_frames] = [usize::MAX, 1 + reply.len() % 13].map(|size| {
            let outcome = exchange(&LAYER, url, REQUEST.as_bytes(), reply.chunks(size));
            (outcome.conversation.stage(), outcome.delivered)
        });
        assert_eq!(at_once, in_frames);
    }
});
