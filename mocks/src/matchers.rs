//! Conditions for [`MockReply::when`](crate::MockReply::when). Each works in every format.
//!
//! Any closure from `&RecordedRequest` to `bool` will do as well.

use crate::recorded::RecordedRequest;

/// The [new input](RecordedRequest::new_input), the user's text or a tool's result, has this text.
pub fn input_contains(text: &str) -> impl Fn(&RecordedRequest) -> bool + use<> {
    let text = text.to_owned();
    move |request| request.new_input().contains(&text)
}

/// The [system prompt](RecordedRequest::system_prompt) has this text.
pub fn system_contains(text: &str) -> impl Fn(&RecordedRequest) -> bool + use<> {
    let text = text.to_owned();
    move |request| request.system_prompt().contains(&text)
}

/// A tool of this [name](RecordedRequest::tool_names) is on offer.
pub fn offers_tool(name: &str) -> impl Fn(&RecordedRequest) -> bool + use<> {
    let name = name.to_owned();
    move |request| request.tool_names().contains(&name)
}
