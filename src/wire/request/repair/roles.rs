//! Gives each instruction a role that DeepSeek takes, and that keeps it where it came.

use super::Repairs;
use crate::wire::{
    json::quote,
    request::{ItemKind, Request},
};

/// V4 Pro moves every system message to the top of its prompt, ahead of the tools, so a later one
/// would make the whole cache miss. As a user's message it stays in place.
pub(super) fn mend_roles<'a>(request: &Request<'a>, repairs: &mut Repairs<'a>) {
    let Some(taken) = request.format.keys().instruction_roles else {
        return;
    };
    let leading = request.leading_instructions().len();
    let replaced = if repairs.context.has_new_prompt {
        leading
    } else {
        0
    };
    let items = request.items.iter().enumerate().skip(replaced);
    for (at, item) in items.filter(|(_, item)| item.kind == ItemKind::Instruction) {
        let fields = item.fields();
        let role = fields.text("role").unwrap_or_default();
        let role_read = if taken.contains(&&*role) {
            &*role
        } else {
            "system"
        };
        let would_move = role_read == "system" && at >= leading && !request.is_for_flash();
        let wanted = if would_move { "user" } else { role_read };
        if wanted != role {
            repairs.make("role").set(&fields, "role", quote(wanted));
        }
    }
}
