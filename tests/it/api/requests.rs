//! Building requests, and taking them apart.

use serde_json::{Value, json};

use super::Api;
use crate::support::*;

impl Api {
    pub(crate) fn items_key(self) -> &'static str {
        match self {
            Self::Chat | Self::Messages => "messages",
            Self::Responses => "input",
        }
    }

    pub(crate) fn limit_key(self) -> &'static str {
        match self {
            Self::Chat | Self::Messages => "max_tokens",
            Self::Responses => "max_output_tokens",
        }
    }

    pub(crate) fn items(self, request: &mut Value) -> &mut Vec<Value> {
        request[self.items_key()].as_array_mut().unwrap()
    }

    /// Content whose `text` and `image` parts have this format's types.
    pub(crate) fn content(self, mut content: Value) -> Value {
        if let (Self::Responses, Some(parts)) = (self, content.as_array_mut()) {
            for part in parts {
                part["type"] = format!("input_{}", part["type"].as_str().unwrap()).into();
            }
        }
        content
    }

    pub(crate) fn tool(self, name: &str, description: &str, schema: Value) -> Value {
        match self {
            Self::Chat => {
                json!({"type": "function", "function": {"name": name, "description": description, "parameters": schema}})
            }
            Self::Messages => {
                json!({"name": name, "description": description, "input_schema": schema})
            }
            Self::Responses => {
                json!({"type": "function", "name": name, "description": description, "parameters": schema})
            }
        }
    }

    /// Tools that each require one string.
    pub(crate) fn tools(self, tools: &[(&str, &str)]) -> Vec<Value> {
        tools
            .iter()
            .map(|(name, argument)| self.tool(name, "", schema(&[argument], &[])))
            .collect()
    }

    pub(crate) fn request(self, prompt: &str, task: Value, tools: Vec<Value>) -> Value {
        let task = json!({"role": "user", "content": self.content(task)});
        let mut request =
            json!({"model": MODEL, self.limit_key(): 4096, "stream": true, "tools": tools});
        match self {
            Self::Chat => {
                request["messages"] = json!([{"role": "system", "content": prompt}, task])
            }
            Self::Messages => {
                request["system"] = json!([{"type": "text", "text": prompt, "cache_control": {"type": "ephemeral"}}]);
                request["messages"] = json!([task]);
            }
            Self::Responses => {
                request["instructions"] = prompt.into();
                request["input"] = json!([task]);
            }
        }
        request
    }

    /// Adds a call and its result.
    pub(crate) fn add_call(self, request: &mut Value, name: &str, arguments: Value) {
        let messages = self.items(request);
        let id = format!("c{}", messages.len());
        messages.extend(match self {
            Self::Chat => {
                let function = json!({"name": name, "arguments": arguments.to_string()});
                let call = json!({"id": id, "type": "function", "function": function});
                vec![
                    json!({"role": "assistant", "content": "", "reasoning_content": "hm", "tool_calls": [call]}),
                    json!({"role": "tool", "tool_call_id": id, "content": "ok"}),
                ]
            }
            Self::Messages => {
                let thinking = json!({"type": "thinking", "thinking": "hm", "signature": "s"});
                let call = json!({"type": "tool_use", "id": id, "name": name, "input": arguments});
                vec![
                    json!({"role": "assistant", "content": [thinking, call]}),
                    json!({"role": "user", "content": [{"type": "tool_result", "tool_use_id": id, "content": "ok"}]}),
                ]
            }
            Self::Responses => vec![
                json!({"type": "reasoning", "summary": [], "content": [{"type": "reasoning_text", "text": "hm"}]}),
                json!({"type": "function_call", "call_id": id, "name": name, "arguments": arguments.to_string()}),
                json!({"type": "function_call_output", "call_id": id, "output": "ok"}),
            ],
        });
    }

    /// The system prompt, and the messages after it.
    pub(crate) fn split(self, request: &Value) -> (String, Vec<Value>) {
        let mut messages = request[self.items_key()].as_array().unwrap().clone();
        let prompt = match self {
            Self::Chat => messages.remove(0)["content"].clone(),
            Self::Messages => request["system"].clone(),
            Self::Responses => request["instructions"].clone(),
        };
        (
            prompt
                .as_str()
                .or(prompt[0]["text"].as_str())
                .unwrap()
                .to_owned(),
            messages,
        )
    }

    pub(crate) fn tool_names(self, request: &Value) -> Vec<&str> {
        let pointer = if self == Self::Chat {
            "/function/name"
        } else {
            "/name"
        };
        let tools = request["tools"].as_array().unwrap().iter();
        tools
            .map(|tool| tool.pointer(pointer).unwrap().as_str().unwrap())
            .collect()
    }
}
