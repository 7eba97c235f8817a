//! An edit never lands after its call has ended, or over a newer text.

use std::sync::mpsc;

use futures_util::FutureExt;

use super::*;

/// With one blocking thread, so that file operations run in the order that they began.
fn in_order(test: impl Future<Output = ()>) {
    let mut builder = tokio::runtime::Builder::new_current_thread();
    let runtime = builder.max_blocking_threads(1).build().unwrap();
    runtime.block_on(test);
}

#[test]
fn a_call_that_is_dropped_before_its_turn_changes_nothing() {
    in_order(async {
        let (_outer, root, workspace) = scratch();
        fs::write(root.join("file"), "old").unwrap();
        let before = snapshot(&root);
        let (release, held) = mpsc::channel::<()>();
        tokio::task::spawn_blocking(move || held.recv());
        let create = json!({"command": "create", "path": root.join("new/file"), "file_text": ""});
        for arguments in [replace(root.join("file"), "old", "new"), create] {
            assert!(call(&workspace, arguments).now_or_never().is_none());
        }
        drop(release);
        workspace.list(&root).await.unwrap();
        assert_eq!(snapshot(&root), before);
    });
}

#[test]
fn an_edit_under_way_yields_to_a_drop_and_to_the_users_write() {
    for (is_dropped, text) in [(true, "old"), (true, "the user's"), (false, "the user's")] {
        for is_linked in [false, true] {
            in_order(async {
                let (outer, root, workspace) = scratch();
                let file = root.join("file");
                fs::write(&file, "old").unwrap();
                if is_linked {
                    fs::hard_link(&file, outer.path().join("link")).unwrap();
                }
                let ((began, has_begun), (release, held)) = (mpsc::channel(), mpsc::channel());
                let mut edit = Box::pin(workspace.update(&file, 100, move |_| {
                    began.send(()).unwrap();
                    held.recv().unwrap()
                }));
                assert!((&mut edit).now_or_never().is_none());
                has_begun.recv().unwrap();
                let edit = (!is_dropped).then_some(edit);
                if text != "old" {
                    fs::write(&file, text).unwrap();
                }
                release.send(Ok("the model's".into())).unwrap();
                if let Some(edit) = edit {
                    assert!(edit.await.is_err());
                }
                assert_eq!(workspace.list(&root).await.unwrap().len(), 1);
                assert_eq!(fs::read_to_string(&file).unwrap(), text);
            });
        }
    }
}
