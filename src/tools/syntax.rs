//! Reads a bash script without running it.

use std::ops::ControlFlow;

use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

/// Stands for text that only running the script would tell.
pub(super) const UNKNOWN: char = '\u{fffd}';

/// The parser's checkpoints that one script may use. Broken scripts can take quadratic time.
const MAX_PARSE_STEPS: u32 = 2_000;

/// The script as the tree's ranges index it, and the tree.
pub(super) fn parse(script: &str) -> Option<(String, Tree)> {
    // The grammar's C scanner reads out of bounds on some characters. Only ASCII matters here.
    let script = script.replace(|c: char| !c.is_ascii(), "_");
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

    Some((script, tree))
}

/// A word without its quotes.
pub(super) fn word(node: Node<'_>, script: &str) -> String {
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
