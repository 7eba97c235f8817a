//! Whether a bootstrap request looks like Minimal's, in words.

use dsh_mimic::Decision;

/// For a status bar.
pub(crate) fn label(bootstrap: &Decision) -> String {
    match bootstrap.unknown_tags().first() {
        Some(tag) => format!("not exact: add {tag:.40} to context_tags"),
        None if bootstrap.looks_exact() => "exact".into(),
        None => "not exact".into(),
    }
}

pub(crate) fn sentence(bootstrap: &Decision) -> String {
    let tags = bootstrap.unknown_tags();
    if bootstrap.looks_exact() {
        "request 1 looks exact".into()
    } else if tags.is_empty() {
        "request 1 is not exact: your settings change its prompt or its tools".into()
    } else {
        format!(
            "request 1 is not exact: <{}> stands beside the task. If the agent put that there, \
             withhold it with `context_tags = {tags:?}`",
            tags.join("> and <")
        )
    }
}

/// Whether a request tells how exact its conversation's bootstrap is. A turn that waits for work
/// may bring a block that the first did not have.
pub(crate) fn is_shown_by(decision: &Decision) -> bool {
    decision.reason() == dsh_mimic::Reason::FirstRequest || !decision.unknown_tags().is_empty()
}
