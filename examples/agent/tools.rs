//! The agent's own tools.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use dsh_mimic::{ToolCall, ToolDefinition};
use serde_json::{Value, json};

pub(crate) struct Tools {
    root: PathBuf,
    must_ask: bool,
}

impl Tools {
    pub(crate) fn new(root: PathBuf, must_ask: bool) -> Self {
        Self { root, must_ask }
    }

    pub(crate) fn definitions(&self) -> [ToolDefinition; 2] {
        let command = json!({"type": "object", "properties": {"command": {"type": "string"}}, "required": ["command"]});
        [
            ToolDefinition::new("bash", "Run a command in the project's folder.", command),
            ToolDefinition::new(
                "run_check",
                "Run the project's check.",
                json!({"type": "object"}),
            ),
        ]
    }

    pub(crate) async fn run(&self, call: &ToolCall) -> String {
        println!("call: {} {}", call.name(), call.arguments());
        let output = self
            .try_run(call)
            .await
            .unwrap_or_else(|error| format!("{error:#}"));
        println!("{output}");
        output
    }

    async fn try_run(&self, call: &ToolCall) -> Result<String> {
        let arguments: Value = serde_json::from_str(call.arguments())?;
        let command = match call.name() {
            "bash" => arguments["command"]
                .as_str()
                .context("`command` must be a string")?,
            "run_check" => "bash check.sh",
            other => bail!("there is no tool `{other}`; use bash or run_check"),
        };
        if self.must_ask && !crate::console::confirm("Run it?").await {
            bail!("The user declined this call.");
        }
        let mut bash = tokio::process::Command::new("bash");
        let output = bash
            .args(["-c", command])
            .current_dir(&self.root)
            .output()
            .await?;
        let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        Ok(format!("{text}[{}]", output.status))
    }
}
