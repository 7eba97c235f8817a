//! What can't be read passes as it is, and what is read and rewritten is still JSON.
#![no_main]

use std::sync::LazyLock;

use dsh_mimic::{FirstPrompt, MimicLayer, Policy, Preset, Reason};
use dsh_mimic_fuzz::{URLS, exchange};
use serde_json::value::RawValue;

static LAYERS: LazyLock<[MimicLayer; 3]> = LazyLock::new(|| {
    let trimmed = Policy::new(Preset::Anchor)
        .with_first_prompt(FirstPrompt::Trimmed)
        .with_output_cap(9);
    [
        Policy::default().with_any_catalog(true),
        trimmed,
        Policy::new(Preset::Minimal),
    ]
    .map(MimicLayer::new)
});

libfuzzer_sys::fuzz_target!(|body: &[u8]| {
    let is_json = |bytes| serde_json::from_slice::<Box<RawValue>>(bytes).is_ok();
    let outcomes: Vec<_> = LAYERS
        .iter()
        .flat_map(|layer| URLS.map(|url| exchange(layer, url, body, &[b""], 1)))
        .collect();
    for outcome in &outcomes {
        if outcome.decision.reason() == Reason::Unreadable {
            assert_eq!(outcome.sent[0], body);
        } else {
            assert!(is_json(body) && is_json(&outcome.sent[0]));
        }
    }
});
