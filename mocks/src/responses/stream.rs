//! A completion as named, numbered server-sent events, joined from text for speed.

use bytes::Bytes;
use serde_json::Value;

use super::{
    output::{Kind, Output, cut_short, outputs},
    whole::{failed, opening, to_json},
};
use crate::{completion::Completion, fragments::Fragments, json::quote, playback::Events};

/// An event's type, without `response.`, and the fields that follow the type.
type Event = (&'static str, String);

pub(crate) fn events(completion: &Completion) -> Events {
    let numbered = unnumbered(completion).enumerate();
    Box::new(numbered.map(|(number, event)| write(&event, number)))
}

pub(crate) fn event_count(completion: &Completion) -> usize {
    unnumbered(completion).count()
}

/// The last event of a stream that fails after `sent` others.
pub(crate) fn failed_event(completion: &Completion, message: &str, sent: usize) -> Bytes {
    write(
        &about_response("failed", &failed(completion, message)),
        sent,
    )
}

fn unnumbered(completion: &Completion) -> impl Iterator<Item = Event> + use<> {
    let opening = opening(completion);
    let start = ["created", "in_progress"].map(|name| about_response(name, &opening));
    let items = outputs(completion).into_iter().enumerate();
    let last = if cut_short(completion).is_some() {
        "incomplete"
    } else {
        "completed"
    };
    start
        .into_iter()
        .chain(items.flat_map(|(index, output)| item_events(index, &output)))
        .chain([about_response(last, &to_json(completion))])
}

fn item_events(index: usize, output: &Output) -> impl Iterator<Item = Event> + use<> {
    let about_item = |name, item: Value| (name, format!(r#""item":{item},"output_index":{index}"#));
    let mut place = format!(r#""item_id":"{}","output_index":{index}"#, output.id);
    let mut before = vec![about_item("output_item.added", output.opened())];
    let mut after = Vec::new();
    if let (Some(empty), Some(full)) = (output.part(""), output.part(&output.text)) {
        place += r#","content_index":0"#;
        before.push(("content_part.added", format!(r#"{place},"part":{empty}"#)));
        after.push(("content_part.done", format!(r#"{place},"part":{full}"#)));
    }
    after.push(about_item("output_item.done", output.done()));
    if output.kind == Kind::Message {
        place += r#","logprobs":[]"#;
    }
    let text = text_events(output, place).into_iter().flatten();
    before.into_iter().chain(text).chain(after)
}

/// An item's text in pieces and then whole. A tool search has no such events.
fn text_events(output: &Output, place: String) -> Option<impl Iterator<Item = Event> + use<>> {
    let (words, arguments) = (
        Fragments::words(&output.text),
        Fragments::arguments(&output.text),
    );
    let (fragments, delta, done, field) = match output.kind {
        Kind::Reasoning => (words, "reasoning_text.delta", "reasoning_text.done", "text"),
        Kind::Message => (words, "output_text.delta", "output_text.done", "text"),
        Kind::Function => (
            arguments,
            "function_call_arguments.delta",
            "function_call_arguments.done",
            "arguments",
        ),
        Kind::Custom => (
            arguments,
            "custom_tool_call_input.delta",
            "custom_tool_call_input.done",
            "input",
        ),
        Kind::Search => return None,
    };
    let whole = (
        done,
        format!(r#"{place},"{field}":{}"#, quote(&output.text)),
    );
    let pieces =
        fragments.map(move |piece| (delta, format!(r#"{place},"delta":{}"#, quote(piece))));
    Some(pieces.chain([whole]))
}

fn about_response(name: &'static str, response: &Value) -> Event {
    (name, format!(r#""response":{response}"#))
}

fn write((name, fields): &Event, number: usize) -> Bytes {
    let data = format!(r#"{{"type":"response.{name}",{fields},"sequence_number":{number}}}"#);
    format!("event: response.{name}\ndata: {data}\n\n").into()
}
