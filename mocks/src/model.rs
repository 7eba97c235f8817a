//! Which of DeepSeek's models a name stands for, where their rules differ.

/// Flash reads images, system messages in mid-conversation and tools found by a search.
/// Any name that isn't Flash's gets Pro's rules.
pub(crate) fn is_flash(model: &str) -> bool {
    let model = model.to_ascii_lowercase();
    model.contains("flash") || (model.starts_with("claude") && !model.starts_with("claude-opus"))
}
