//! The tools' part of a prompt. It is read from the body's bytes, as `Value` would sort a schema's
//! keys and hide an agent that sends them in a new order each time.

use std::collections::BTreeMap;

use serde_json::value::RawValue;

type Fields<'a> = BTreeMap<String, &'a RawValue>;

pub(super) fn render(body: &[u8]) -> String {
    let mut text = String::new();
    write_list(&serde_json::from_slice(body).unwrap_or_default(), &mut text);
    text
}

fn write_list(owner: &Fields, to: &mut String) {
    let list = owner.get("tools").map_or("[]", |list| list.get());
    for tool in serde_json::from_str::<Vec<Fields>>(list).unwrap_or_default() {
        let tool = match tool.get("function") {
            Some(function) => serde_json::from_str(function.get()).unwrap_or_default(),
            None => tool,
        };
        to.push_str("<tool>");
        for key in ["name", "description", "parameters", "input_schema"] {
            to.extend(tool.get(key).map(|value| value.get()));
        }
        to.push_str("</>");
        if tool.get("type").map(|kind| kind.get()) == Some("\"namespace\"") {
            write_list(&tool, to);
        }
    }
}
