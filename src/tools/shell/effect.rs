//! What a command may change in the shell that runs it, as far as its text tells.

use tree_sitter::Node;

use crate::tools::syntax::{self, UNKNOWN};

/// Builtins and keywords that may leave something behind in the shell. No other program can.
const CHANGES_STATE: &str = ". alias bind builtin coproc declare disown enable eval exec export fc \
    getopts hash let local mapfile popd pushd read readarray readonly set shift shopt source trap \
    typeset ulimit umask unalias unset";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Effect {
    None,
    Folder,
    /// Variables, functions, options, descriptors or jobs. Also whatever can't be read.
    More,
}

impl Effect {
    pub(super) fn of(command: &str) -> Self {
        let Some((script, tree)) = syntax::parse(command) else {
            return Self::More;
        };
        if tree.root_node().has_error() {
            return Self::More;
        }
        let (mut effect, mut pending) = (Self::None, vec![tree.root_node()]);
        while let Some(node) = pending.pop() {
            effect = effect.max(Self::of_node(node, &script));
            let is_another_process = matches!(
                node.kind(),
                "subshell" | "command_substitution" | "process_substitution"
            );
            if !is_another_process {
                pending.extend(node.children(&mut node.walk()));
            }
        }
        effect
    }

    fn of_node(node: Node<'_>, script: &str) -> Self {
        let source = script.get(node.byte_range()).unwrap_or_default();
        let changes_state = match node.kind() {
            "command" => return Self::of_command(node, script),
            // Before a command's name, it lasts for that command only.
            "variable_assignment" => node.parent().is_none_or(|outer| outer.kind() != "command"),
            "expansion" | "arithmetic_expansion" => {
                ["=", "++", "--"].iter().any(|sign| source.contains(sign))
            }
            "test_command" => source.contains("=~"),
            "&"
            | "(("
            | "c_style_for_statement"
            | "declaration_command"
            | "for_statement"
            | "function_definition"
            | "unset_command" => true,
            _ => false,
        };
        if changes_state {
            Self::More
        } else {
            Self::None
        }
    }

    fn of_command(node: Node<'_>, script: &str) -> Self {
        let mut cursor = node.walk();
        let words = node.child_by_field_name("name").into_iter();
        let words = words.chain(node.children_by_field_name("argument", &mut cursor));
        let mut words = words
            .map(|word| syntax::word(word, script))
            .skip_while(|word| matches!(word.as_str(), "time" | "command" | "-p" | "--"));
        // With no name, its assignments stay.
        let Some(name) = words.next() else {
            return Self::More;
        };
        let is_plain = |c: char| c != UNKNOWN && !"={*?".contains(c);
        match name.as_str() {
            "cd" => Self::Folder,
            "printf" if words.next().is_some_and(|first| first.starts_with("-v")) => Self::More,
            name if CHANGES_STATE.split(' ').any(|builtin| builtin == name) => Self::More,
            name if !name.chars().all(is_plain) => Self::More,
            _ => Self::None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Effect;

    #[test]
    fn a_command_is_known_by_what_it_may_leave_behind() {
        let none = [
            "",
            "rm -f *.txt 2>&1 | tail",
            "A=1 make && echo $A ${B:-x} $((1+2))",
            "(cd a; x=1); echo $(cd b)",
            "cat >f <<'X'\ncd a; x=1\nX",
            "command -v git; [ -f a ]",
        ];
        let folder = ["cd a", "ls && 'cd' a", "if true; then time cd a; fi"];
        let more = [
            "x=1",
            "x=1 y=2",
            "x=1 >f",
            "x=$(ls)",
            "export A",
            "unset A",
            ". venv/bin/activate",
            "command source f",
            "f() { :; }",
            "for f in *; do :; done",
            "((x++))",
            ": ${x:=1}",
            "printf -v x 1",
            "$run a",
            "umask 077",
            "set -f",
            "serve &",
            "echo 'open",
        ];
        for (commands, effect) in [
            (&none[..], Effect::None),
            (&folder, Effect::Folder),
            (&more, Effect::More),
        ] {
            for command in commands {
                assert_eq!(Effect::of(command), effect, "{command}");
            }
        }
    }
}
