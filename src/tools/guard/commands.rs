//! The simple commands in a script, as the words that bash would see.

use std::ops::ControlFlow;

use tree_sitter::{Node, ParseOptions, ParseState, Parser};

/// Stands for text that only running the script would tell.
pub(super) const UNKNOWN: char = '\u{fffd}';

/// The parser's checkpoints that one script may use. Broken scripts can take quadratic time.
const MAX_PARSE_STEPS: u32 = 2_000;

pub(super) struct Command {
    pub(super) words: Vec<String>,
    /// Where the command starts, and where the subshell that holds it ends.
    pub(super) start: usize,
    pub(super) scope_end: usize,
    /// Whether a pipe or a redirection feeds it.
    pub(super) has_input: bool,
}

/// Every command in source order, those inside substitutions and loops too.
pub(super) fn parse(script: &str) -> Option<Vec<Command>> {
    // The grammar's C scanner reads out of bounds on some characters. Only ASCII matters here.
    let script = &script.replace(|c: char| !c.is_ascii(), "_");
    let mut parser = Parser::new();
    parser
        .set_language(&tree_sitter_bash::LANGUAGE.into())
        .ok()?;
    let mut steps = 0;
    let mut within_budget = |_: &ParseState| {
        steps += 1;
        if steps > MAX_PARSE_STEPS {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    };
    let options = ParseOptions::new().progress_callback(&mut within_budget);
    let mut read = |at: usize, _| script.as_bytes().get(at..).unwrap_or_default();
    let tree = parser.parse_with_options(&mut read, None, Some(options))?;

    let mut commands: Vec<Command> = Vec::new();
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
                commands.push(Command {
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

/// A word without its quotes.
fn word(node: Node<'_>, script: &str) -> String {
    let source = script.get(node.byte_range()).unwrap_or_default();
    let inside = |open: usize| {
        source
            .get(open..source.len().saturating_sub(1))
            .unwrap_or_default()
    };
    match node.kind() {
        "word" | "number" => source.replace('\\', ""),
        "string" if !source.contains(['$', '`']) => inside(1).replace("\\\"", "\""),
        "string_content" => source.into(),
        "raw_string" => inside(1).into(),
        "ansi_c_string" => inside(2).into(),
        "command_name" | "concatenation" | "string" => node
            .named_children(&mut node.walk())
            .map(|part| word(part, script))
            .collect(),
        _ => UNKNOWN.into(),
    }
}
