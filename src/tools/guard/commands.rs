//! The simple commands in a script, as the words that bash would see.

use crate::tools::syntax::{self, word};

pub(super) struct SimpleCommand {
    pub(super) words: Vec<String>,
    /// Where the command starts, and where the subshell that holds it ends.
    pub(super) start: usize,
    pub(super) scope_end: usize,
    /// Whether a pipe or a redirection feeds it.
    pub(super) has_input: bool,
}

/// Every command in source order, those inside substitutions and loops too.
pub(super) fn parse(script: &str) -> Option<Vec<SimpleCommand>> {
    let (script, tree) = syntax::parse(script)?;
    let script = &script;
    let mut commands: Vec<SimpleCommand> = Vec::new();
    let mut cursor = tree.walk();
    let mut pending = vec![(tree.root_node(), usize::MAX)];
    let mut last_command_end = 0;
    while let Some((node, mut scope_end)) = pending.pop() {
        let mut words_of = |field| -> Vec<_> {
            node.children_by_field_name(field, &mut cursor)
                .map(|child| word(child, script))
                .collect()
        };
        match node.kind() {
            "subshell" | "command_substitution" | "process_substitution" => {
                scope_end = node.end_byte()
            }
            "command" => {
                last_command_end = node.end_byte();
                commands.push(SimpleCommand {
                    words: [words_of("name"), words_of("argument")].concat(),
                    start: node.start_byte(),
                    scope_end,
                    has_input: script[..node.start_byte()]
                        .trim_end()
                        .strip_suffix('|')
                        .is_some_and(|before| !before.ends_with('|')),
                });
            }
            // The grammar files the words after `2>/dev/null` under the redirection.
            "file_redirect" if node.start_byte() >= last_command_end => {
                if let Some(command) = commands.last_mut() {
                    command.has_input |= script[node.byte_range()].starts_with('<');
                    command
                        .words
                        .extend(words_of("destination").into_iter().skip(1));
                }
            }
            _ => {}
        }
        let first_child = pending.len();
        pending.extend(
            node.named_children(&mut cursor)
                .map(|child| (child, scope_end)),
        );
        pending[first_child..].reverse();
    }
    Some(commands)
}
