//! Events as JSON, for a web page.

use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::{End, Error, Event, Outcome};
use crate::{ToolCall, client};

/// An object whose `type` says which event it is. The manual lists them.
impl Serialize for Event {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let object = match self {
            Self::Model(event) => of_model(event),
            Self::Retracted => json!({"type": "retracted"}),
            Self::CallStarted(call) => json!({"type": "call_started", "call": of_call(call)}),
            Self::CallFinished(call, output) => json!({
                "type": "call_finished",
                "call": of_call(call),
                "output": output.text(),
                "is_error": output.is_error(),
            }),
            Self::Shortened => json!({"type": "shortened"}),
            Self::Done(outcome) => of_outcome(outcome),
        };
        object.serialize(serializer)
    }
}

/// As an event of the type `error`.
impl Serialize for Error {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let object = json!({
            "type": "error",
            "message": self.to_string(),
            "billed": self.billed(),
            "unsent": self.unsent(),
        });
        object.serialize(serializer)
    }
}

fn of_model(event: &client::Event) -> Value {
    use client::Event;
    match event {
        Event::Reasoning(text) => json!({"type": "reasoning", "text": text}),
        Event::Text(text) => json!({"type": "text", "text": text}),
        Event::ToolCallStart { index, id, name } => {
            json!({"type": "tool_call_start", "index": index, "id": id, "name": name})
        }
        Event::ToolCallArguments { index, text } => {
            json!({"type": "tool_call_arguments", "index": index, "text": text})
        }
        Event::ToolCall(call) => json!({"type": "tool_call", "call": of_call(call)}),
        Event::Retry {
            number,
            delay,
            error,
        } => json!({
            "type": "retry",
            "number": number,
            "delay_seconds": delay.as_secs_f64(),
            "message": error.to_string(),
        }),
        Event::Done(reply) => {
            json!({"type": "reply", "text": reply.text(), "billed": reply.billed()})
        }
    }
}

fn of_outcome(outcome: &Outcome) -> Value {
    let end = match outcome.end() {
        End::Finished => "finished",
        End::OutputLimit => "output_limit",
        End::StepLimit => "step_limit",
        End::Cancelled => "cancelled",
        End::Waiting => "waiting",
        End::Budget => "budget",
        End::Unanswered => "unanswered",
    };
    json!({
        "type": "done",
        "end": end,
        "text": outcome.text(),
        "steps": outcome.steps(),
        "billed": outcome.billed(),
        "unsent": outcome.unsent(),
        "waiting_call": outcome.waiting_call().map(of_call),
    })
}

fn of_call(call: &ToolCall) -> Value {
    json!({"id": call.id(), "name": call.name(), "arguments": call.arguments()})
}
