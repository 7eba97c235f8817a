//! Where the mock means to differ from the converter. The generated requests stay clear of these.

use dsh_mimic_judge::Format;
use dsh_mimic_mock::ReasoningRule;
use serde_json::{Value, json};

use crate::verdicts::{Mock, PRO};

const STRICT_RECORDING: &str = "https://github.com/pydantic/pydantic-ai/blob/4fda38988f2939fa6ea9cdefcf120693e10ef491/tests/models/cassettes/test_deepseek/test_deepseek_deferred_capability_with_thinking.yaml";

pub struct Difference {
    /// As in docs/reference/mock-refusals.md, whose row must hold the source too.
    pub name: &'static str,
    pub source: &'static str,
    pub format: Format,
    /// A request that shows it.
    pub body: String,
    pub mock_accepts: bool,
}

/// Each with the reasoning rule under which it shows.
pub async fn all(measured: &Mock) -> Vec<(ReasoningRule, Difference)> {
    let asks = json!({"role": "user", "content": "Hi"});
    let function =
        |schema| json!([{"type": "function", "function": {"name": "bash", "parameters": schema}}]);
    let tools = function(json!({"type": "object"}));
    let reply = measured.send(Format::Chat, &chat(json!({}))).await.unwrap();
    let calls =
        &serde_json::from_str::<Value>(&reply).unwrap()["choices"][0]["message"]["tool_calls"];
    let result = json!({"role": "tool", "tool_call_id": calls[0]["id"], "content": "ok"});

    let stated = refused(
        "An earlier turn with no reasoning",
        "https://api-docs.deepseek.com/guides/thinking_mode.md",
        chat(
            json!({"tools": tools, "messages": [asks, {"role": "assistant", "content": "So"}, asks]}),
        ),
    );
    let strict = json!({"type": "function", "function": {"name": "exact", "strict": true}});
    let others = [
accepted("A chat tool that breaks the rules of `strict`", STRICT_RECORDING, chat(json!({"tools": [strict, tools[0]]}))),
        accepted(
            "A call with no reasoning whose id this server issued",
            "User reports",
            chat(json!({"messages": [asks, {"role": "assistant", "tool_calls": calls}, result]})),
        ),
        refused(
            "Both `reasoning` and `reasoning_content`",
            "User reports",
            chat(
                json!({"messages": [{"role": "assistant", "content": "", "reasoning": "", "reasoning_content": ""}, asks]}),
            ),
        ),
        refused(
            "A lone surrogate in a field that the converter skips",
            "https://github.com/Zoo-Code-Org/Zoo-Code/issues/461",
            chat(json!({"unread": "HALF"})).replace("HALF", r"\ud83d"),
        ),
        accepted(
            "`deepseek_web_search` or `deepseek_read_url`",
            "https://api-docs.deepseek.com/api/create-chat-completion",
            chat(
                json!({"tools": [{"type": "deepseek_web_search"}, {"type": "deepseek_read_url"}]}),
            ),
        ),
        accepted(
            "An unknown model name",
            "The mock's own choice",
            chat(json!({"model": "any"})),
        ),
        refused(
            "A bare `[` inside a class of a schema's `pattern`",
            "https://github.com/NangoHQ/nango/issues/7547",
            chat(
                json!({"tools": function(json!({"type": "object", "properties": {"a": {"pattern": "[a[]"}}}))}),
            ),
        ),
Difference { format: Format::Responses, ..accepted("A small number as a part's `type`", "The mock's own limit",
json!({"model": PRO, "input": [{"role": "user", "content": [{"type": 1, "text": "Hi"}]}]}).to_string()) },
    ];
    let others = others.map(|difference| (ReasoningRule::Measured, difference));
    [(ReasoningRule::Stated, stated)]
        .into_iter()
        .chain(others)
        .collect()
}

fn accepted(name: &'static str, source: &'static str, body: String) -> Difference {
    Difference {
        name,
        source,
        format: Format::Chat,
        body,
        mock_accepts: true,
    }
}

fn refused(name: &'static str, source: &'static str, body: String) -> Difference {
    Difference {
        name,
        source,
        format: Format::Chat,
        body,
        mock_accepts: false,
    }
}

fn chat(fields: Value) -> String {
    let mut request = json!({"model": PRO, "messages": [{"role": "user", "content": "Hi"}]});
    request
        .as_object_mut()
        .unwrap()
        .extend(fields.as_object().unwrap().clone());
    request.to_string()
}
