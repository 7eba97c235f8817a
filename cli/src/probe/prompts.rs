//! An ordinary coding agent's first requests.

use serde_json::{Value, json};

const PROMPT: &str =
    "You are a coding agent working in a repository at /workspace. Read code before \
changing it, keep changes small, and run the tests afterwards.

Available tools:
- read: Read a file
- bash: Run a shell command
- edit: Replace text in a file
- write: Create or overwrite a file

Keep answers short, and name files by their paths.";

const TASKS: [&str; 8] = [
    "The test suite fails after the last dependency update. Find the cause and fix it.",
    "Add a --dry-run flag to the import command, with a test.",
    "The service's memory grows under load. Track down the leak.",
    "Dates in the CSV export are one day off in some time zones. Fix that.",
    "Split the largest module into smaller ones without changing behaviour.",
    "The build takes twice as long as last month. Find out why.",
    "Upgrade the HTTP client library to its latest major version.",
    "Two workers sometimes process the same job. Find the race and close it.",
];

pub(super) fn requests(model: &str) -> Vec<String> {
    let tools = [
        tool("read", "Read a file's contents.", &["path"]),
        tool(
            "bash",
            "Run a shell command in the repository and return its output.",
            &["command"],
        ),
        tool(
            "edit",
            "Replace one exact piece of text in a file.",
            &["path", "old_text", "new_text"],
        ),
        tool("write", "Create or overwrite a file.", &["path", "content"]),
    ];
    let request = |task| {
        let messages =
            json!([{"role": "system", "content": PROMPT}, {"role": "user", "content": task}]);
        json!({"model": model, "messages": messages, "tools": tools}).to_string()
    };
    TASKS.map(request).into()
}

fn tool(name: &str, description: &str, arguments: &[&str]) -> Value {
    let properties: Value = arguments
        .iter()
        .map(|&name| (name, json!({"type": "string"})))
        .collect();
    let parameters = json!({"type": "object", "properties": properties, "required": arguments});
    json!({"type": "function", "function": {"name": name, "description": description, "parameters": parameters}})
}
