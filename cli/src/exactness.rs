//! Whether a bootstrap request looks like Minimal's, in words.

use dsh_mimic::Decision;

/// For a status bar.
pub(crate) fn label(bootstrap: &Decision) -> String {
    match bootstrap.unknown_tags().first() {
        Some(tag) => format!("not exact: <{tag:.40}> beside the task"),
        None if bootstrap.looks_exact() => "exact".into(),
        None => "not exact".into(),
    }
}

pub(crate) fn sentence(bootstrap: &Decision) -> String {
    if bootstrap.looks_exact() {
        "request 1 looks exact".into()
    } else {
        format!("request 1 is not exact: {}", cause(bootstrap))
    }
}

/// Why a bootstrap request is not exact.
pub(crate) fn cause(bootstrap: &Decision) -> String {
    let tags = bootstrap.unknown_tags();
    if tags.is_empty() {
        return "your settings change its prompt or its tools".into();
    }
    format!(
        "<{}> stands beside the task. If that is the agent's own note, and nothing that you wrote or \
         chose, withhold it with `context_tags = {tags:?}`",
        tags.join("> and <")
    )
}

/// Whether a request tells how exact its conversation's bootstrap is. A turn that waits for work
/// may bring a block that the first did not have.
pub(crate) fn is_shown_by(decision: &Decision) -> bool {
    decision.reason() == dsh_mimic::Reason::FirstRequest || !decision.unknown_tags().is_empty()
}
