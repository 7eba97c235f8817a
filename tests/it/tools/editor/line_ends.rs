use proptest::{collection::vec, prelude::*, sample::select};

use super::*;
use crate::support::seeded;

#[tokio::test]
async fn in_a_mixed_file_lf_stands_for_the_line_end_that_is_there() {
    const MIXED: &str = "a\r\nb\r\nc\nd\ne\r\nf";
    let (_outer, root, workspace) = scratch();
    let path = root.join("file");
    let insert = |line: u32| json!({"command": "insert", "path": path, "insert_line": line, "new_str": "1\n2"});
    for (arguments, expected) in [
        (
            replace(&path, "a\nb", "1\n2\n3"),
            "1\r\n2\r\n3\r\nc\nd\ne\r\nf",
        ),
        (
            replace(&path, "b\nc\nd\ne\n", "1\n2\n3\n4\n"),
            "a\r\n1\r\n2\n3\n4\r\nf",
        ),
        (replace(&path, "\nb", ""), "a\r\nc\nd\ne\r\nf"),
        (replace(&path, "b", "1\n2"), "a\r\n1\r\n2\r\nc\nd\ne\r\nf"),
        (replace(&path, "c", "1\n2"), "a\r\nb\r\n1\n2\nd\ne\r\nf"),
        (replace(&path, "f", "1\n2"), "a\r\nb\r\nc\nd\ne\r\n1\r\n2"),
        (
            replace(&path, "a\r\nb\nc", "1\r\n2\n3"),
            "1\r\n2\r\n3\nd\ne\r\nf",
        ),
        (replace(&path, "a\r\n", "a\n"), "a\nb\r\nc\nd\ne\r\nf"),
        (insert(0), "1\r\n2\r\na\r\nb\r\nc\nd\ne\r\nf"),
        (insert(3), "a\r\nb\r\nc\n1\n2\nd\ne\r\nf"),
        (insert(6), "a\r\nb\r\nc\nd\ne\r\nf\r\n1\r\n2"),
    ] {
        fs::write(&path, MIXED).unwrap();
        call(&workspace, arguments.clone()).await;
        assert_eq!(fs::read_to_string(&path).unwrap(), expected, "{arguments}");
    }
}

#[tokio::test]
async fn lines_that_differ_only_in_their_ends_look_alike_and_are_ambiguous() {
    let (_outer, root, workspace) = scratch();
    let path = root.join("file");
    fs::write(&path, "a\r\nb\r\na\nb\n").unwrap();
    let output = call(&workspace, replace(&path, "a\nb", "x")).await;
    assert!(output.text().contains("see lines 1, 3"), "{output:?}");
    let view = call(&workspace, json!({"command": "view", "path": path})).await;
    assert!(
        view.text().contains("1  a\n     2  b\n     3  a\n"),
        "{view:?}"
    );
}

fn text(line_ends: &'static [&'static str]) -> impl Strategy<Value = String> {
    let word = select(&["a", "b c", "\t", "  ", "路", "😀", "$&", "\\n"][..]);
    vec(prop_oneof![2 => word, 1 => select(line_ends)], 0..12).prop_map(|pieces| pieces.concat())
}

fn surroundings() -> impl Strategy<Value = (String, String)> {
    let line_ends: [&'static [&'static str]; 3] = [&["\n"], &["\r\n"], &["\n", "\r\n", "\r"]];
    select(line_ends.to_vec()).prop_flat_map(|line_ends| (text(line_ends), text(line_ends)))
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn only_the_edited_span_changes(
        bom in select(&["", "\u{feff}"][..]),
        (before, after) in surroundings(),
        old in text(&["\n"]),
        new in text(&["\n"]),
        is_insert: bool,
    ) {
        let around = format!("{before}|{after}");
        let is_crlf = around.contains('\n') && !around.replace("\r\n", "").contains('\n');
        let as_saved = |text: &str| if is_crlf { text.replace('\n', "\r\n") } else { text.to_owned() };
        let old = format!("<{old}>");
        let (_outer, root, workspace) = scratch();
        let path = root.join("file");
        fs::write(&path, format!("{bom}{before}{}{after}", as_saved(&old))).unwrap();

        let (arguments, kept, expected) = if is_insert {
            let (lines, partial) = before.split_at(before.rfind('\n').map_or(0, |at| at + 1));
            let line = lines.matches('\n').count();
            let inserted = as_saved(&format!("{new}\n{partial}{old}"));
            (json!({"command": "insert", "path": path, "insert_line": line, "new_str": new}), lines, lines.to_owned() + &inserted)
        } else {
            (replace(&path, &old, &new), &*before, before.clone() + &as_saved(&new))
        };
        let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
        let output = runtime.block_on(call(&workspace, arguments));
        let saved = fs::read_to_string(path).unwrap();
        if is_crlf || !around.contains("\r\n") {
            prop_assert_eq!(saved, format!("{bom}{expected}{after}"), "{:?}", output);
        } else {
            // The new line ends follow their neighbours, as the table above shows.
            let span = saved.strip_prefix(&format!("{bom}{kept}")).and_then(|rest| rest.strip_suffix(&after));
            let span = span.map(|span| span.replace('\r', ""));
            prop_assert_eq!(span, Some(expected[kept.len()..].replace('\r', "")), "{:?}", output);
        }
    }
}
