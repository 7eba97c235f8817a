//! Changes to a request, which may or may not break it.

use dsh_mimic_judge::Format;
use serde_json::{Value, json};

use crate::{
    conversations::{PNG, schema},
    dice::Dice,
};

/// Makes one change, and describes it.
pub fn mutate(format: Format, request: &mut Value, dice: &mut Dice) -> String {
    let mut places = Vec::new();
    collect_places(request, "", &mut places);
    // The mock takes any model name, which is a listed difference.
    places.retain(|place| place != "/model");
    if places.is_empty() || dice.one_in(4) {
        let setting = dice.pick(settings(format));
        request
            .as_object_mut()
            .unwrap()
            .extend(setting.as_object().unwrap().clone());
        return format!("set {setting}");
    }
    let mut place = places.swap_remove(dice.below(places.len()));
    // Whole messages and blocks are few among the places, but most rules are about them.
    if dice.one_in(3) {
        let depth = 3 + 2 * dice.below(2);
        place = place.split('/').take(depth).collect::<Vec<_>>().join("/");
    }
    let (parent, key) = place.rsplit_once('/').unwrap();
    let change = match request.pointer_mut(parent).unwrap() {
        Value::Array(list) => change_list(format, list, key.parse().unwrap(), dice),
        Value::Object(fields) if dice.one_in(3) => {
            fields.remove(key);
            "remove".to_owned()
        }
        object => {
            object[key] = dice.pick(replacements(key));
            format!("becomes {}", object[key])
        }
    };
    format!("{place} {change}")
}

fn collect_places(value: &Value, path: &str, places: &mut Vec<String>) {
    let children: Vec<(String, &Value)> = match value {
        Value::Array(list) => list
            .iter()
            .enumerate()
            .map(|(index, child)| (index.to_string(), child))
            .collect(),
        Value::Object(fields) => fields
            .iter()
            .map(|(key, child)| (key.clone(), child))
            .collect(),
        _ => Vec::new(),
    };
    for (key, child) in children {
        let place = format!("{path}/{key}");
        collect_places(child, &place, places);
        places.push(place);
    }
}

fn change_list(format: Format, list: &mut Vec<Value>, index: usize, dice: &mut Dice) -> String {
    match dice.below(5) {
        0 => format!("remove {}", list.remove(index)),
        1 => {
            list.insert(index, list[index].clone());
            "repeat".to_owned()
        }
        2 => {
            let other = dice.below(list.len());
            list.swap(index, other);
            format!("swap with {other}")
        }
        _ => {
            let stranger = dice.pick(strangers(format));
            list.insert(index + dice.below(2), stranger.clone());
            format!("insert {stranger}")
        }
    }
}

fn replacements(key: &str) -> Value {
    match key {
        "role" => json!([
            "user",
            "assistant",
            "system",
            "developer",
            "tool",
            "latest_reminder",
            null
        ]),
        "type" => json!([
            "text",
            "object",
            "string",
            "custom",
            "function",
            "output_text",
            "adaptive",
            "odd",
            null,
            true,
            ["string", "null"]
        ]),
        "id" | "call_id" | "tool_call_id" | "tool_use_id" => {
            json!(["", "c100", "c101", "c200", null, 1])
        }
        "name" => json!([
            "",
            "bash",
            "read",
            "a b",
            "é",
            "n".repeat(128),
            "n".repeat(129),
            null
        ]),
        "url" | "image_url" | "file_data" => json!([
            "",
            "ftp://a",
            "http://a",
            "data:text/plain;base64,AAAA",
            "data:image/png;base64,!",
            PNG,
            null
        ]),
        _ => json!([null, "", "off", "none", 0, -1, 1.5, true, false, [], {}]),
    }
}

/// Messages, blocks, items and tools, which may land in a list of any of these.
fn strangers(format: Format) -> Value {
    match format {
        Format::Chat => json!([
            {"role": "user", "content": "More"},
            {"role": "system", "content": ""},
            {"role": "latest_reminder", "content": "Today"},
            {"role": "assistant", "content": "So"},
            {"role": "assistant", "content": "So", "reasoning_content": "", "prefix": true},
            {"role": "assistant", "content": "", "tool_calls": []},
            {"role": "tool", "tool_call_id": "c100", "content": "ok"},
            {"type": "file", "file_id": "f"},
            {"type": "input_audio"},
            {"type": "function", "function": {"name": "bare"}},
        ]),
        Format::Messages => json!([
            {"role": "user", "content": "More"},
            {"role": "system", "content": "Note"},
            {"role": "system", "content": []},
            {"role": "assistant", "content": "So"},
            {"role": "system", "content": [{"type": "tool_addition", "tool": {"type": "tool_reference", "name": "read"}}]},
            {"type": "text", "text": "Also"},
            {"type": "thinking", "thinking": ""},
            {"type": "redacted_thinking", "data": "x"},
            {"type": "tool_reference", "tool_name": "read"},
            {"type": "server_tool_use", "id": "s", "name": "web_search", "input": {}},
            {"type": "custom", "name": "own", "input_schema": {"type": "object"}},
            {"name": "late", "input_schema": {"type": "object"}, "defer_loading": true},
        ]),
        Format::Responses => json!([
            {"role": "user", "content": "More"},
            {"role": "developer", "content": "Rules"},
            {"role": "developer", "content": [{"type": "input_text", "text": "<image_resize_notice></image_resize_notice>"}]},
            {"role": "assistant", "content": ""},
            {"role": "assistant", "content": "So"},
            {"type": "reasoning", "summary": [], "encrypted_content": "x"},
            {"type": "reasoning", "content": [{"text": " "}]},
            {"type": "web_search_call"},
            {"type": "item_reference", "id": "i"},
            {"type": "function_call_output", "output": "ok"},
            {"type": "custom", "name": "exec"},
            {"type": "function", "name": "bare"},
        ]),
    }
}

fn settings(format: Format) -> Value {
    let everywhere = json!([
        {"temperature": 2}, {"temperature": 2.1}, {"top_p": 0}, {"top_p": 1}, {"stream": true},
        {"tools": []}, {"tool_choice": "none"}, {"tool_choice": "required"}, {"tool_choice": "any"},
        {"top_logprobs": 20}, {"unknown": [1]},
    ]);
    let asks = json!({"role": "user", "content": "Hi"});
    let unreasoned = "call_00_ET_a";
    let own = match format {
        Format::Chat => json!([
            {"max_tokens": 0}, {"max_tokens": 393_216}, {"max_tokens": 393_217}, {"n": 1}, {"n": 2},
            {"seed": u64::MAX}, {"seed": 7}, {"presence_penalty": -2.5}, {"frequency_penalty": 2},
            {"logprobs": true, "top_logprobs": 21}, {"logprobs": true, "top_logprobs": 3},
            {"stop": ""}, {"stop": ["a", ""]}, {"stop": vec!["a"; 16]}, {"stop": vec!["a"; 17]},
            {"stream_options": {"include_usage": true}}, {"parallel_tool_calls": false},
            {"thinking": {"type": "enabled"}}, {"thinking": {"type": "disabled"}}, {"reasoning_effort": "off"},
            {"tool_choice": {"type": "function", "function": {"name": "read"}}},
            {"response_format": {"type": "json_object"}}, {"response_format": {"type": "text"}},
            {"response_format": {"type": "regex", "regex": "a+"}},
            {"response_format": {"type": "json_schema", "json_schema": {"schema": schema(), "strict": true}}},
            {"messages": [asks, {"role": "assistant", "content": "So", "prefix": true}]},
            {"messages": [
                asks,
                {"role": "assistant", "tool_calls": [{"id": unreasoned, "type": "function", "function": {"name": "a", "arguments": ""}}]},
                {"role": "tool", "tool_call_id": unreasoned, "content": ""},
            ]},
        ]),
        Format::Messages => json!([
            {"max_tokens": 0}, {"max_tokens": 500_000}, {"stop_sequences": [""]}, {"stop_sequences": ["a"]},
            {"system": "Be brief"}, {"system": [{"type": "text", "text": "a"}]}, {"system": [{"type": "image"}]},
            {"thinking": null, "output_config": {"effort": "none"}}, {"output_config": {"effort": "off"}},
            {"thinking": {"type": "adaptive", "budget_tokens": 9}}, {"metadata": {"user_id": "u"}},
            {"tool_choice": {"type": "any"}}, {"tool_choice": {"type": "none"}},
            {"tool_choice": {"type": "tool", "name": "read"}}, {"tool_choice": {"type": "tool", "name": "web_search"}},
            {"tools": [{"name": "late", "input_schema": {"type": "object"}, "defer_loading": true}]},
            {"tools": [{"type": "web_search_20250305"}]},
            {"messages": [
                asks,
                {"role": "assistant", "content": [{"type": "tool_use", "id": unreasoned, "name": "a", "input": {}}]},
                {"role": "user", "content": [{"type": "tool_result", "tool_use_id": unreasoned}]},
            ]},
        ]),
        Format::Responses => json!([
            {"max_output_tokens": 0}, {"max_output_tokens": 393_216}, {"max_output_tokens": 393_217},
            {"top_logprobs": 21}, {"input": "Hi"}, {"input": null, "instructions": "Go"}, {"input": null, "instructions": ""},
            {"reasoning": {"effort": "off"}}, {"reasoning": {"summary": "auto"}}, {"previous_response_id": "r"},
            {"tool_choice": {"type": "function", "name": "read"}}, {"tool_choice": {"type": "web_search"}},
            {"tool_choice": {"type": "custom", "name": "apply_patch"}},
            {"text": {"verbosity": "low"}}, {"text": {"format": {"type": "json_object"}}},
            {"text": {"format": {"type": "json_schema", "name": "n", "schema": schema(), "strict": true}}},
            {"text": {"format": {"type": "json_schema", "name": "n", "schema": schema()}}},
            {"input": [
                asks,
                {"type": "function_call", "call_id": unreasoned, "name": "a", "arguments": ""},
                {"type": "function_call_output", "call_id": unreasoned, "output": ""},
            ]},
        ]),
    };
    [everywhere, own]
        .iter()
        .flat_map(|list| list.as_array().unwrap().clone())
        .collect()
}
