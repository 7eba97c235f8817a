//! Tools from closures.

use dsh_mimic::{
    ToolCall,
    tools::{Output, Tool, Toolbox, from_fn},
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Deserialize, JsonSchema)]
struct Place {
    city: String,
}

#[derive(Deserialize, JsonSchema)]
struct Weather {
    /// Where to look.
    input: Place,
    days: Option<u8>,
}

fn weather() -> impl Tool {
    from_fn(
        "weather",
        "Forecasts.",
        async |Weather { input, days }| match days {
            Some(0) => Err("no days"),
            _ => Ok(json!({"city": input.city})),
        },
    )
}

#[test]
fn the_schema_is_the_arguments_with_nothing_to_look_up() {
    let schema: Value = weather().definition().parameters().parse().unwrap();
    assert_eq!(
        (&schema["type"], &schema["required"]),
        (&json!("object"), &json!(["input"]))
    );
    let place = &schema["properties"]["input"];
    assert_eq!(place["description"], "Where to look.");
    assert_eq!(place["properties"]["city"]["type"], "string");
    assert!(!schema.to_string().contains('$'));
}

#[tokio::test]
async fn results_and_bad_arguments_are_outputs() {
    let tool = weather();
    for arguments in [
        r#"{"input":{"city":"Oslo"}}"#,
        r#"{"arguments":{"input":{"city":"Oslo"}}}"#,
    ] {
        assert_eq!(
            tool.call(arguments).await,
            Output::success(r#"{"city":"Oslo"}"#)
        );
    }
    assert_eq!(
        tool.call(r#"{"input":{"city":""},"days":0}"#).await,
        Output::error("no days")
    );
    for (arguments, says) in [
        ("", "missing field `input`"),
        (r#"{"input":{"city":5}}"#, "input.city: invalid type"),
        (r#"{"input":{"city":""},"days":999}"#, "days: invalid value"),
        ("{", "not valid JSON"),
        (r#"[{"city":""},1]"#, "not a JSON object"),
        (r#"{"input":{"city":"a","city":"b"}}"#, "duplicate field"),
    ] {
        let output = tool.call(arguments).await;
        assert!(
            output.is_error() && output.text().contains(says),
            "{output:?}"
        );
    }
}

#[tokio::test]
async fn a_tool_may_take_nothing() {
    let tool = from_fn("now", "", async |()| "noon");
    let schema: Value = tool.definition().parameters().parse().unwrap();
    assert_eq!(schema, json!({"type": "object", "properties": {}}));
    for arguments in ["", "{}"] {
        assert_eq!(tool.call(arguments).await.text(), "noon");
    }
}

#[test]
#[should_panic(expected = "must be a struct")]
fn an_argument_that_is_no_object_is_refused_at_once() {
    from_fn("echo", "", async |text: String| text);
}

#[tokio::test]
async fn a_review_sees_the_arguments_that_the_tool_acts_on() {
    #[derive(Deserialize, JsonSchema)]
    struct Search {
        city: Option<String>,
    }
    let search = from_fn("search", "", async |it: Search| it.city.unwrap_or_default());
    let toolbox = Toolbox::new()
        .with_tool(search)
        .unwrap()
        .with_tool(weather())
        .unwrap();
    let toolbox = toolbox.with_approval(async |call: ToolCall| {
        call.arguments().parse::<Value>().unwrap()["city"] != "Rome"
    });
    let calls = [
        ("search", r#"{"arguments":{"city":"Rome"}}"#),
        ("search", r#"{"input":{"city":"Oslo"}}"#),
        ("weather", r#"{"input":{"city":"Oslo"}}"#),
    ];
    let calls = calls.map(|(name, arguments)| ToolCall::new("1", name, arguments));
    let outputs = toolbox.run(&calls).await;
    assert!(outputs[0].text().contains("declined"));
    assert_eq!(outputs[1].text(), "Oslo");
    assert_eq!(outputs[2].text(), r#"{"city":"Oslo"}"#);
}
