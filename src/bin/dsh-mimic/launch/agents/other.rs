//! Any other program: the variables that OpenAI's and Anthropic's clients read.

use std::ffi::OsString;

use tokio::process::Command;

use super::Link;

pub(super) fn point(link: &Link<'_>, arguments: &[OsString], command: &mut Command) {
    command
        .args(arguments)
        .env("OPENAI_BASE_URL", link.url())
        .env("ANTHROPIC_BASE_URL", link.messages_url())
        // The clients refuse to start with no key.
        .env("OPENAI_API_KEY", link.token)
        .env("ANTHROPIC_API_KEY", link.token)
        .env_remove("ANTHROPIC_AUTH_TOKEN")
        .env("OPENAI_MODEL", &link.model.name)
        .env("ANTHROPIC_MODEL", &link.model.name);
}
