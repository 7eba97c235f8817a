use dsh_mimic::{
    ToolCall, ToolDefinition,
    tools::{Editor, Output, Tool, Toolbox},
};

use super::scratch;

struct Echo(&'static str);

impl Tool for Echo {
    fn definition(&self) -> ToolDefinition {
        ToolDefinition::new(self.0, "", serde_json::json!({}))
    }

    async fn call(&self, arguments: &str) -> Output {
        assert_ne!(arguments, "crash");
        Output::success(arguments)
    }
}

fn names(toolbox: &Toolbox) -> Vec<String> {
    toolbox
        .catalog()
        .iter()
        .map(|tool| tool.name().to_owned())
        .collect()
}

#[tokio::test]
async fn every_call_gets_one_output_in_order() {
    let toolbox = Toolbox::new().with_tool(Echo("echo")).unwrap();
    let toolbox = toolbox.with_approval(async |call: ToolCall| call.arguments() != "risky");
    let calls = [
        ("echo", "hi"),
        ("lost", ""),
        ("echo", "risky"),
        ("echo", "crash"),
        ("echo", "bye"),
    ];
    let outputs = toolbox
        .run(&calls.map(|(name, arguments)| ToolCall::new("id", name, arguments)))
        .await;
    let expected = [
        (false, "hi"),
        (true, "one of: echo"),
        (true, "declined"),
        (true, "crashed"),
        (false, "bye"),
    ];
    assert_eq!(outputs.len(), expected.len());
    for (output, (is_error, says)) in outputs.iter().zip(expected) {
        assert!(
            output.is_error() == is_error && output.text().contains(says),
            "{output:?}"
        );
    }
}

#[test]
fn the_catalog_is_stable_and_unique() {
    let (_outer, _, workspace) = scratch();
    let toolbox = Toolbox::new().with_tool(Echo("z")).unwrap();
    let toolbox = toolbox
        .with_tool(Editor::new(workspace))
        .unwrap()
        .with_tool(Echo("a"))
        .unwrap();
    assert_eq!(names(&toolbox), ["z", "str_replace_editor", "a"]);
    assert!(
        toolbox
            .with_tool(Echo("z"))
            .unwrap_err()
            .to_string()
            .contains("`z`")
    );
}
