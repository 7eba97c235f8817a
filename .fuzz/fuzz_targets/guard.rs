//! Any text is classified without a crash. Nothing is run.
#![no_main]

use dsh_mimic::tools::Guard;

libfuzzer_sys::fuzz_target!(|command: &str| {
    let guard = Guard::strict();
    // The comment gets every input past the check that skips parsing.
    let is_blocked = guard.check(&format!("# ls\n{command}")).is_err();
    assert_eq!(guard.counts().searches_blocked(), u64::from(is_blocked));
});
