//! The agent's one tool of its own. The model first sees it in request 2.

use std::path::PathBuf;

use dsh_mimic::{
    ToolDefinition,
    tools::{Output, Tool},
};

pub(crate) struct CountLines(pub(crate) PathBuf);

impl Tool for CountLines {
    fn definition(&self) -> ToolDefinition {
        let description = "Count the lines of each file at the top of the project.";
        ToolDefinition::new(
            "count_lines",
            description,
            serde_json::json!({"type": "object", "properties": {}}),
        )
    }

    async fn call(&self, _arguments: &str) -> Output {
        match self.count().await {
            Ok(rows) => Output::success(rows.join("\n")),
            Err(error) => Output::error(format!("The project can't be read: {error}.")),
        }
    }
}

impl CountLines {
    async fn count(&self) -> std::io::Result<Vec<String>> {
        let mut rows = Vec::new();
        let mut entries = tokio::fs::read_dir(&self.0).await?;
        while let Some(entry) = entries.next_entry().await? {
            if entry.file_type().await?.is_file()
                && let Ok(text) = tokio::fs::read_to_string(entry.path()).await
            {
                rows.push(format!(
                    "{}: {}",
                    entry.file_name().display(),
                    text.lines().count()
                ));
            }
        }
        rows.sort();
        Ok(rows)
    }
}
