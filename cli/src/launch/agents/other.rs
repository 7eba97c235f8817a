//! Any other program: the variables that OpenAI's and Anthropic's clients read.

use std::ffi::{OsStr, OsString};

use tokio::process::Command;

use super::launcher::Link;

pub(in crate::launch) fn point(link: &Link<'_>, arguments: &[OsString], command: &mut Command) {
    command.args(arguments).env_remove("ANTHROPIC_AUTH_TOKEN");
    for (maker, url) in [("OPENAI", link.url()), ("ANTHROPIC", link.messages_url())] {
        command
            .env(format!("{maker}_BASE_URL"), url)
            // The clients refuse to start with no key.
            .env(format!("{maker}_API_KEY"), link.token)
            .env(format!("{maker}_MODEL"), &link.model.name);
    }
}

pub(in crate::launch) fn notice(program: &OsStr) -> String {
    format!(
        "`{}` is an unknown program, so it gets OPENAI_BASE_URL, OPENAI_API_KEY, OPENAI_MODEL, \
         ANTHROPIC_BASE_URL, ANTHROPIC_API_KEY and ANTHROPIC_MODEL.\n  \
         To set others in their place, name every one that it needs: \
         --env 'NAME={{url}}' --env 'NAME={{token}}' --env 'NAME={{model}}'",
        program.display()
    )
}
