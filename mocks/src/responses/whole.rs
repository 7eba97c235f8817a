//! The response object: an unstreamed reply, and the first and last events of a stream.

use serde_json::{Map, Value, json};

use super::output::{Output, cut_short, outputs};
use crate::completion::Completion;

/// The settings that a response repeats, with DeepSeek's defaults for those not given.
pub(super) fn echo(mut request: Map<String, Value>) -> Map<String, Value> {
    let defaults = [
        ("instructions", Value::Null),
        ("max_output_tokens", Value::Null),
        ("reasoning", json!({"effort": null, "summary": null})),
        ("temperature", json!(1.0)),
        (
            "text",
            json!({"format": {"type": "text"}, "verbosity": null}),
        ),
        ("tool_choice", json!("auto")),
        ("tools", json!([])),
        ("top_logprobs", json!(0)),
        ("top_p", json!(1.0)),
        ("user", Value::Null),
    ];
    let echoed = defaults.into_iter().map(|(key, default)| {
        let value = match (default, request.remove(key)) {
            (default, None | Some(Value::Null)) => default,
            (Value::Object(mut fields), Some(Value::Object(given))) => {
                fields.extend(given);
                fields.into()
            }
            (_, Some(given)) => given,
        };
        (key.to_owned(), value)
    });
    echoed.collect()
}

/// The response before any output.
pub(super) fn opening(completion: &Completion) -> Value {
    let mut response = json!({
        "id": completion.id,
        "object": "response",
        "created_at": completion.created,
        "status": "in_progress",
        "background": false,
        "completed_at": null,
        "error": null,
        "incomplete_details": null,
        "model": completion.asked.model,
        "output": [],
        "parallel_tool_calls": true,
        "previous_response_id": null,
        "service_tier": "default",
        "store": false,
        "truncation": "disabled",
        "usage": null,
        "metadata": {},
    });
    for (key, value) in &completion.asked.echoed {
        response[key] = value.clone();
    }
    response
}

pub(crate) fn to_json(completion: &Completion) -> Value {
    let mut response = opening(completion);
    response["output"] = outputs(completion).iter().map(Output::done).collect();
    response["usage"] = usage(completion);
    if let Some(reason) = cut_short(completion) {
        response["status"] = "incomplete".into();
        response["incomplete_details"] = json!({"reason": reason});
    } else {
        response["status"] = "completed".into();
        response["completed_at"] = completion.created.into();
    }
    response
}

/// A failure is billed, so it has usage too.
pub(crate) fn failed(completion: &Completion, message: &str) -> Value {
    let mut response = opening(completion);
    response["status"] = "failed".into();
    response["error"] = json!({"code": "server_error", "message": message});
    response["usage"] = usage(completion);
    response
}

fn usage(completion: &Completion) -> Value {
    let usage = completion.usage();
    json!({
        "input_tokens": usage.prompt,
        "input_tokens_details": {"cached_tokens": usage.cache_hit},
        "output_tokens": usage.completion,
        "output_tokens_details": {"reasoning_tokens": completion.reasoning_tokens()},
        "total_tokens": usage.prompt.saturating_add(usage.completion),
    })
}
