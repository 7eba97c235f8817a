//! Any text is classified without a crash. Nothing is run.
#![no_main]

use dsh_mimic::tools::Guard;

libfuzzer_sys::fuzz_target!(|command: &str| {
    // The comment gets every input past the check that skips parsing.
    let _ = Guard::strict().check(&format!("# ls\n{command}"));
});
