//! A request as each format spells it.

use dsh_mimic_judge::{Format, MODEL};
use serde_json::{Value, json};

use crate::request::*;

impl Request {
    /// As its caller sends it.
    pub fn body(&self, format: Format) -> String {
        self.spell(format, r"\ud83d")
    }

    /// With the same meaning, in a form that DeepSeek accepts.
    pub fn mended(&self, format: Format) -> String {
        let mut mended = self.clone();
        mended.habits.writes_empties = false;
        let is_unwritten =
            |item: &Item| matches!(item, Item::Context) && format != Format::Responses;
        let leading = self
            .items
            .iter()
            .take_while(|item| item.is_instruction() || is_unwritten(item))
            .count();
        for (at, item) in mended.items.iter_mut().enumerate() {
            match item {
                Item::Instruction(role, _) if at >= leading => *role = "user",
                Item::Instruction(role, _) if format == Format::Chat => *role = "system",
                Item::Answer(answer) => {
                    let none = if format == Format::Responses { " " } else { "" };
                    answer.reasoning.get_or_insert(none.into());
                }
                _ => {}
            }
        }
        mended.spell(format, "\u{fffd}")
    }

    fn spell(&self, format: Format, cut_emoji: &str) -> String {
        let mut body = match format {
            Format::Chat => self.chat(),
            Format::Messages => self.messages(),
            Format::Responses => self.responses(),
        };
        body["model"] = MODEL.into();
        let members = body.as_object_mut().unwrap();
        members.retain(|_, value| !value.is_null() && *value != json!([]));
        let emoji = if self.habits.cuts_emoji {
            cut_emoji
        } else {
            "😀"
        };
        body.to_string().replace('😀', emoji)
    }

    /// Each call with its id, name and arguments. Ids fall, because the renderer sorts by them.
    fn calls<'a>(
        &self,
        at: usize,
        answer: &'a Answer,
    ) -> Vec<(String, &'static str, Value, &'a Call)> {
        let calls = answer.calls.iter().enumerate().map(|(index, call)| {
            let (name, key) = match call.callee {
                Callee::Shell => (self.shell.name, self.shell.argument),
                Callee::Read => ("read", "path"),
                Callee::Custom => ("apply_patch", "input"),
                Callee::Nested => ("spawn", "task"),
            };
            let id = format!("call_{at}_{}", 9 - index);
            (id, name, json!({key: call.argument}), call)
        });
        calls.collect()
    }

    fn chat(&self) -> Value {
        let message = |role, text| json!({"role": role, "content": content(text, "text")});
        let mut messages = Vec::from_iter(self.system.iter().map(|text| message("system", text)));
        for (at, item) in self.items.iter().enumerate() {
            match item {
                Item::Instruction(role, text) => messages.push(message(role, text)),
                Item::Context => {}
                Item::User(text) => messages.push(message("user", text)),
                Item::Answer(answer) => {
                    let mut said = match &answer.text {
                        Some(text) => message("assistant", text),
                        None if self.habits.writes_empties => {
                            json!({"role": "assistant", "content": null})
                        }
                        None => json!({"role": "assistant", "content": ""}),
                    };
                    if let Some(reasoning) = &answer.reasoning {
                        said["reasoning_content"] = json!(reasoning);
                    }
                    let (mut calls, mut results) = (Vec::new(), Vec::new());
                    for (id, name, arguments, call) in self.calls(at, answer) {
                        let function = json!({"name": name, "arguments": arguments.to_string()});
                        calls.push(json!({"id": id, "type": "function", "function": function}));
                        let result = content(&call.result, "text");
                        results
                            .push(json!({"role": "tool", "tool_call_id": id, "content": result}));
                    }
                    if !calls.is_empty() || self.habits.writes_empties {
                        said["tool_calls"] = calls.into();
                    }
                    messages.push(said);
                    messages.extend(results);
                }
            }
        }
        let functions = self.functions().into_iter();
        let tools = Value::from_iter(functions.map(|f| json!({"type": "function", "function": f})));
        json!({"messages": messages, "tools": tools, "max_completion_tokens": 4096, "reasoning_effort": self.effort})
    }

    fn messages(&self) -> Value {
        // The format allows no empty text block.
        let blocks = |text: &Text| -> Vec<Value> {
            let parts = text.parts().iter().filter(|part| !part.is_empty());
            parts
                .map(|part| json!({"type": "text", "text": part}))
                .collect()
        };
        let content = |text: &Text| match text {
            Text::Plain(text) => json!(text),
            Text::Parts(_) => blocks(text).into(),
        };
        let mut messages: Vec<Value> = Vec::new();
        for (at, item) in self.items.iter().enumerate() {
            let results = messages
                .last_mut()
                .filter(|last| last["content"][0]["type"] == "tool_result");
            match (item, results) {
                (Item::Instruction(_, text), _) => {
                    messages.push(json!({"role": "system", "content": content(text)}))
                }
                (Item::Context, _) => {}
                (Item::User(text @ Text::Parts(_)), Some(results)) => {
                    results["content"]
                        .as_array_mut()
                        .unwrap()
                        .extend(blocks(text));
                }
                (Item::User(text), _) => {
                    messages.push(json!({"role": "user", "content": content(text)}))
                }
                (Item::Answer(answer), _) => {
                    let thinking =
                        |text| json!({"type": "thinking", "thinking": text, "signature": "s"});
                    let mut said = Vec::from_iter(answer.reasoning.iter().map(thinking));
                    said.extend(answer.text.iter().flat_map(blocks));
                    let mut results = Vec::new();
                    for (id, name, input, call) in self.calls(at, answer) {
                        said.push(
                            json!({"type": "tool_use", "id": id, "name": name, "input": input}),
                        );
                        results.push(json!({"type": "tool_result", "tool_use_id": id, "content": content(&call.result)}));
                    }
                    let said = match &answer.text {
                        Some(text) if said.len() == 1 => content(text),
                        _ => said.into(),
                    };
                    messages.push(json!({"role": "assistant", "content": said}));
                    if !results.is_empty() {
                        messages.push(json!({"role": "user", "content": results}));
                    }
                }
            }
        }
        let mut system = self.system.as_ref().map(content);
        if self.has_billing_header {
            let header = format!("x-anthropic-billing-header: cch={};", self.items.len());
            let rest = self.system.iter().flat_map(blocks);
            system = Some(
                blocks(&Text::Plain(header))
                    .into_iter()
                    .chain(rest)
                    .collect(),
            );
        }
        let tool = |f: Value| json!({"name": f["name"], "description": f["description"], "input_schema": f["parameters"]});
        let tools = Value::from_iter(self.functions().into_iter().map(tool));
        let mut body =
            json!({"system": system, "messages": messages, "tools": tools, "max_tokens": 32_000});
        match self.effort {
            Some("none") => body["thinking"] = json!({"type": "disabled"}),
            Some(effort) => body["output_config"] = json!({"effort": effort}),
            None => {}
        }
        body
    }

    fn responses(&self) -> Value {
        let message = |role, text: &Text, kind| match text {
            Text::Plain(text) => json!({"role": role, "content": text}),
            Text::Parts(_) => {
                json!({"type": "message", "role": role, "content": content(text, kind)})
            }
        };
        let mut input = Vec::new();
        for (at, item) in self.items.iter().enumerate() {
            match item {
                Item::Instruction(role, text) => input.push(message(*role, text, "input_text")),
                Item::Context => {
                    let parts = Text::Parts(vec![
                        "# AGENTS.md instructions for /p\n\n<INSTRUCTIONS>\nUse tabs.\n</INSTRUCTIONS>".into(),
                        "<environment_context>\n  <cwd>/p</cwd>\n</environment_context>".into(),
                    ]);
                    input.push(message("user", &parts, "input_text"));
                }
                Item::User(text) => input.push(message("user", text, "input_text")),
                Item::Answer(answer) => {
                    input.extend(answer.reasoning.iter().map(|text| {
                        json!({"type": "reasoning", "summary": [], "content": [{"type": "reasoning_text", "text": text}]})
                    }));
                    input.extend(
                        answer
                            .text
                            .iter()
                            .map(|text| message("assistant", text, "output_text")),
                    );
                    let calls = self.calls(at, answer).into_iter();
                    let (calls, outputs): (Vec<_>, Vec<_>) = calls.map(call_and_output).unzip();
                    input.extend(calls.into_iter().chain(outputs));
                }
            }
        }
        let input = match &self.items[..] {
            [Item::User(Text::Plain(task))] => json!(task),
            _ => input.into(),
        };
        let mut tools = self.functions();
        for tool in &mut tools {
            tool["type"] = "function".into();
        }
        if let Tools::Own {
            has_exotic: true, ..
        } = self.tools
        {
            let nested =
                json!({"type": "function", "name": "spawn", "parameters": {"type": "object"}});
            tools.insert(0, json!({"type": "web_search"}));
            tools
                .push(json!({"type": "custom", "name": "apply_patch", "format": {"type": "text"}}));
            tools.push(json!({"type": "namespace", "name": "agents", "description": "", "tools": [nested]}));
        }
        json!({
            "instructions": self.system.as_ref().map(|text| text.parts().join("\n\n")),
            "input": input,
            "tools": tools,
            "reasoning": self.effort.map(|effort| json!({"effort": effort})),
            "text": {"verbosity": "low"},
        })
    }
}

fn content(text: &Text, kind: &str) -> Value {
    match text {
        Text::Plain(text) => json!(text),
        Text::Parts(parts) => parts
            .iter()
            .map(|part| json!({"type": kind, "text": part}))
            .collect(),
    }
}

fn call_and_output((id, name, arguments, call): (String, &str, Value, &Call)) -> (Value, Value) {
    let mut item = match call.callee {
        Callee::Custom => json!({"type": "custom_tool_call", "input": call.argument}),
        Callee::Nested => {
            json!({"type": "function_call", "namespace": "agents", "arguments": arguments.to_string()})
        }
        _ => json!({"type": "function_call", "arguments": arguments.to_string()}),
    };
    item["call_id"] = json!(id);
    item["name"] = name.into();
    let kind = format!("{}_output", item["type"].as_str().unwrap());
    let output = content(&call.result, "input_text");
    (item, json!({"type": kind, "call_id": id, "output": output}))
}
