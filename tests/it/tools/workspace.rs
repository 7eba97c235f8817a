//! The seam, tried with a workspace that has no disk and no processes.

use std::{
    collections::HashMap,
    ffi::OsString,
    io::{self, ErrorKind},
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
};

use dsh_mimic::tools::{Editor, EntryKind, Process, Shell, Tool, Workspace};
use serde_json::json;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, duplex};

#[derive(Clone, Default)]
struct Elsewhere(Arc<Mutex<HashMap<PathBuf, Vec<u8>>>>);

impl Workspace for Elsewhere {
    fn root(&self) -> &Path {
        Path::new("/elsewhere")
    }

    async fn read(&self, path: &Path, _: u64) -> io::Result<Vec<u8>> {
        let missing = if path == self.root() {
            ErrorKind::IsADirectory
        } else {
            ErrorKind::NotFound
        };
        Ok(self.0.lock().unwrap().get(path).ok_or(missing)?.clone())
    }

    async fn list(&self, _: &Path) -> io::Result<Vec<(OsString, EntryKind)>> {
        let files = self.0.lock().unwrap();
        Ok(files
            .keys()
            .map(|path| (path.file_name().unwrap().into(), EntryKind::File))
            .collect())
    }

    async fn create(&self, path: &Path, bytes: Vec<u8>) -> io::Result<()> {
        self.0.lock().unwrap().insert(path.into(), bytes);
        Ok(())
    }

    async fn update(
        &self,
        path: &Path,
        limit: u64,
        change: impl FnOnce(Vec<u8>) -> io::Result<Vec<u8>> + Send + 'static,
    ) -> io::Result<()> {
        self.create(path, change(self.read(path, limit).await?)?)
            .await
    }

    /// A "bash" that prints one file for any command and exits, a byte at a time.
    async fn spawn(&self, program: &str, _: &[&str], hidden: &[String]) -> io::Result<Process> {
        assert!(program == "bash" && hidden.contains(&"DEEPSEEK_API_KEY".to_owned()));
        let file = self.read(&self.root().join("file"), 0).await?;
        let ((stdin, script), (mut output, stdout)) = (duplex(1 << 16), duplex(1));
        Ok(Process::new(stdin, stdout, async move {
            let mut lines = BufReader::new(script).lines();
            while !lines.next_line().await.ok()??.contains("cat file") {}
            output.write_all(&file).await.ok().map(|()| 0)
        }))
    }
}

#[tokio::test]
async fn another_workspace_moves_both_tools() {
    let workspace = Elsewhere::default();
    let editor = Editor::new(workspace.clone());
    let edit = async |arguments: serde_json::Value| editor.call(&arguments.to_string()).await;
    let path = "/elsewhere/file";
    edit(json!({"command": "create", "path": path, "file_text": "one two"})).await;
    edit(json!({"command": "str_replace", "path": path, "old_str": "two", "new_str": "2"})).await;

    let refused = edit(json!({"command": "str_replace", "path": path, "old_str": "two"})).await;
    assert!(refused.text().contains("`old_str` was not found"));
    assert!(
        edit(json!({"command": "view", "path": "/elsewhere"}))
            .await
            .text()
            .contains("f\t/elsewhere/file")
    );
    assert!(
        Shell::new(workspace)
            .call(r#"{"command":"cat file"}"#)
            .await
            .text()
            .starts_with("one 2\n")
    );
    assert!(!Path::new("/elsewhere").exists());
}
