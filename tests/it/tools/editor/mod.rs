mod cancels;
mod folders;
mod line_ends;
#[cfg(unix)]
mod links;
#[cfg(target_os = "linux")]
mod metadata;
mod spellings;

#[cfg(unix)]
use std::os::unix::fs::{PermissionsExt, symlink};
#[cfg(windows)]
use std::os::windows::fs::symlink_file as symlink;
use std::{collections::BTreeMap, fs, path::Path};

use base64::{Engine, prelude::BASE64_STANDARD};
use dsh_mimic::tools::{Editor, Output, Tool};
use serde::Deserialize;
use serde_json::{Value, json};

use super::*;

#[derive(Deserialize)]
struct Case {
    name: String,
    files_before: BTreeMap<String, Value>,
    arguments: Value,
    is_error: bool,
    contains: Vec<String>,
    lacks: Vec<String>,
    files_after: BTreeMap<String, Value>,
}

#[derive(Debug, PartialEq)]
enum Node {
    File(Vec<u8>),
    Link(PathBuf),
    EmptyFolder,
}

fn nodes(root: &Path, files: &BTreeMap<String, Value>) -> BTreeMap<PathBuf, Node> {
    let node = |file: &Value| match (
        file.as_str(),
        &file["base64"],
        &file["symlink"],
        &file["repeat"],
    ) {
        (Some(text), ..) => Node::File(text.into()),
        (_, Value::String(bytes), ..) => Node::File(BASE64_STANDARD.decode(bytes).unwrap()),
        (_, _, Value::String(target), _) => Node::Link(target.into()),
        (.., Value::String(text)) => {
            Node::File(text.repeat(file["times"].as_u64().unwrap() as usize).into())
        }
        _ => Node::EmptyFolder,
    };
    files
        .iter()
        .map(|(name, file)| (root.join(name), node(file)))
        .collect()
}

fn snapshot(folder: &Path) -> BTreeMap<PathBuf, Node> {
    let mut all = BTreeMap::new();
    for path in fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
    {
        let node = match path.read_link() {
            Ok(target) => Node::Link(target),
            Err(_) if path.is_file() => Node::File(fs::read(&path).unwrap()),
            Err(_) if snapshot(&path).is_empty() => Node::EmptyFolder,
            Err(_) => {
                all.extend(snapshot(&path));
                continue;
            }
        };
        all.insert(path, node);
    }
    all
}

#[tokio::test]
async fn every_editor_case_holds() {
    let cases: Vec<Case> =
        serde_json::from_str(include_str!("../../../cases/editor.json")).unwrap();
    for case in cases {
        // Making a link takes a privilege there.
        if cfg!(windows)
            && case
                .files_before
                .values()
                .any(|it| it.get("symlink").is_some())
        {
            continue;
        }
        let (outer, root, workspace) = scratch();
        for (path, node) in nodes(&root, &case.files_before) {
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            match node {
                Node::File(bytes) => fs::write(path, bytes),
                Node::Link(target) => symlink(target, path),
                Node::EmptyFolder => fs::create_dir(path),
            }
            .unwrap();
        }
        let slashed = |text: &str| text.replace(std::path::MAIN_SEPARATOR, "/");
        let fill = |text: &str| text.replace("{ROOT}", &slashed(root.to_str().unwrap()));
        let output = Editor::new(workspace)
            .call(&fill(&case.arguments.to_string()))
            .await;
        let (name, text) = (case.name, slashed(output.text()));
        assert_eq!(output.is_error(), case.is_error, "{name}: {text}");
        assert!(
            case.contains.iter().all(|part| text.contains(&fill(part))),
            "{name}: {text}"
        );
        assert!(
            !case.lacks.iter().any(|part| text.contains(&fill(part))),
            "{name}: {text}"
        );
        assert!(text.chars().count() <= 16_000, "{name}");
        assert_eq!(snapshot(&root), nodes(&root, &case.files_after), "{name}");
        assert_eq!(fs::read_dir(outer.path()).unwrap().count(), 1, "{name}");
    }
}

async fn call(workspace: &LocalWorkspace, arguments: Value) -> Output {
    Editor::new(workspace.clone())
        .call(&arguments.to_string())
        .await
}

fn replace(path: impl AsRef<Path>, old: &str, new: &str) -> Value {
    json!({"command": "str_replace", "path": path.as_ref(), "old_str": old, "new_str": new})
}

fn create(path: impl AsRef<Path>, text: &str) -> Value {
    json!({"command": "create", "path": path.as_ref(), "file_text": text})
}

#[cfg(unix)]
#[tokio::test]
async fn the_mode_stays_and_a_read_only_file_is_refused() {
    let (_outer, root, workspace) = scratch();
    for (mode, expected) in [(0o755, "b"), (0o600, "b"), (0o2775, "b"), (0o444, "a")] {
        let path = root.join(mode.to_string());
        fs::write(&path, "a").unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(mode)).unwrap();
        let before = path.metadata().unwrap().permissions();
        let output = call(&workspace, replace(&path, "a", "b")).await;
        assert_eq!(output.text().contains("read-only"), expected == "a");
        assert_eq!(fs::read_to_string(&path).unwrap(), expected);
        assert_eq!(path.metadata().unwrap().permissions(), before);
    }
}

#[cfg(unix)]
#[tokio::test]
async fn a_fifo_and_a_huge_file_are_refused_by_name() {
    let (_outer, root, workspace) = scratch();
    assert!(
        Command::new("mkfifo")
            .arg(root.join("pipe"))
            .status()
            .unwrap()
            .success()
    );
    fs::File::create(root.join("huge"))
        .unwrap()
        .set_len((64 << 20) + 1)
        .unwrap();
    for (name, says) in [("pipe", "FIFO"), ("huge", "64 MiB")] {
        let path = root.join(name);
        for arguments in [
            json!({"command": "view", "path": path}),
            replace(&path, "a", "b"),
        ] {
            let output = call(&workspace, arguments).await;
            assert!(
                output.is_error() && output.text().contains(says),
                "{output:?}"
            );
        }
    }
}

#[cfg(unix)]
#[tokio::test]
async fn a_write_that_fails_midway_leaves_nothing_changed_or_behind() {
    // A file size limit fails a write partway, as a full disk does.
    if !is_child_after("trap '' XFSZ; ulimit -f 8") {
        return;
    }
    let (_outer, root, workspace) = scratch();
    fs::write(root.join("file"), "a").unwrap();
    let (before, long) = (snapshot(&root), "x".repeat(100_000));
    assert!(
        call(&workspace, replace(root.join("file"), "a", &long))
            .await
            .is_error()
    );
    assert!(
        call(&workspace, create(root.join("new/deep/file"), &long))
            .await
            .is_error()
    );
    assert_eq!(snapshot(&root), before);
}

#[cfg(unix)]
#[tokio::test]
async fn parallel_edits_all_land_whatever_name_they_use() {
    let (_outer, root, _) = scratch();
    let lines = |word| {
        (0..40)
            .map(|n| format!("<{word} {n}>\n"))
            .collect::<String>()
    };
    fs::write(root.join("file"), lines("old")).unwrap();
    symlink("file", root.join("link")).unwrap();
    let edits = (0..40).map(async |n| {
        let path = root.join(["file", "link"][n % 2]);
        let arguments = replace(path, &format!("<old {n}>"), &format!("<new {n}>"));
        call(&LocalWorkspace::open(&root).unwrap(), arguments).await
    });
    futures_util::future::join_all(edits).await;
    assert_eq!(fs::read_to_string(root.join("file")).unwrap(), lines("new"));
}

#[tokio::test]
async fn numbers_are_unquoted_and_text_never_is() {
    let (_outer, root, workspace) = scratch();
    let path = root.join("file");
    call(&workspace, create(&path, "[1, 2]\n")).await;
    call(
        &workspace,
        json!({"command": "insert", "path": path, "insert_line": "1", "new_str": "\"q\""}),
    )
    .await;
    call(
        &workspace,
        json!({"command": "str_replace", "path": path, "old_str": "1, "}),
    )
    .await;
    let lone_surrogate = replace(&path, "2", "HALF")
        .to_string()
        .replace("HALF", r"\ud83d");
    assert!(
        Editor::new(workspace)
            .call(&lone_surrogate)
            .await
            .is_error()
    );
    assert_eq!(fs::read_to_string(path).unwrap(), "[2]\n\"q\"\n");
}

#[tokio::test]
async fn what_would_spoil_a_file_or_name_a_folder_is_refused() {
    let (_outer, root, workspace) = scratch();
    let path = root.join("file");
    fs::write(&path, "a\r\nb\r\n").unwrap();
    let before = snapshot(&root);
    let folders = ["new/", "new/.", "new/deep/.."].map(|name| create(root.join(name), "x"));
    for arguments in [replace(&path, "a\r", "x"), replace(&path, "a", "\0")]
        .into_iter()
        .chain(folders)
    {
        assert!(call(&workspace, arguments).await.is_error());
    }
    assert_eq!(snapshot(&root), before);
}
