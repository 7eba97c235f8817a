//! Keep-alives, on a clock that the tests turn.

use std::time::{Duration, Instant};

use super::Translator;
use crate::wire::{
    Format,
    tool::{CallMap, Renamed},
};

#[derive(Debug)]
struct Capitalize;

impl CallMap for Capitalize {
    fn applies_to(&self, name: &str) -> bool {
        name == "bash"
    }

    fn map(&self, _: &str, arguments: &str) -> Option<Renamed> {
        Some(Renamed {
            name: "Bash".into(),
            arguments: arguments.into(),
        })
    }
}

const COMMENT: &str = ": keep-alive\n\n";
const CHUNK: &str = r#"{"id":"r","object":"chat.completion.chunk","created":1,"model":"m","choices":[{"index":0,"delta":{},"finish_reason":null}]}"#;

/// A format's first event, a call's opening, one piece of it, and its keep-alive.
fn streams() -> [(Format, [String; 4]); 3] {
    let chunk = |delta| format!("data: {}\n\n", CHUNK.replace("{}", delta));
    let event = |name, rest| format!("event: {name}\ndata: {{\"type\":\"{name}\"{rest}}}\n\n");
    let chat = [
        chunk(r#"{"role":"assistant"}"#),
        chunk(r#"{"tool_calls":[{"index":0,"id":"c","function":{"name":"bash"}}]}"#),
        chunk(r#"{"tool_calls":[{"index":0,"function":{"arguments":"x"}}]}"#),
        chunk("{}"),
    ];
    let messages = [
        event("message_start", ""),
        event(
            "content_block_start",
            r#","index":0,"content_block":{"type":"tool_use","id":"c","name":"bash"}"#,
        ),
        event(
            "content_block_delta",
            r#","index":0,"delta":{"type":"input_json_delta","partial_json":"x"}"#,
        ),
        event("ping", ""),
    ];
    let responses = [
        event("response.created", r#","sequence_number":7"#),
        event(
            "response.output_item.added",
            r#","sequence_number":8,"output_index":0,"item":{"type":"function_call","name":"bash"}"#,
        ),
        event(
            "response.function_call_arguments.delta",
            r#","sequence_number":9,"output_index":0,"delta":"x""#,
        ),
        event("keepalive", r#","sequence_number":7"#),
    ];
    [
        (Format::Chat, chat),
        (Format::Messages, messages),
        (Format::Responses, responses),
    ]
}

struct Caller {
    translator: Translator,
    now: Instant,
}

impl Caller {
    fn new(format: Format) -> Self {
        let mut caller = Self {
            translator: Translator::new(format, Box::new(Capitalize)),
            now: Instant::now(),
        };
        assert_eq!(caller.hears(0, ""), "");
        caller
    }

    /// What it hears of a frame that comes after a pause.
    fn hears(&mut self, pause_ms: u64, frame: impl AsRef<[u8]>) -> String {
        self.now += Duration::from_millis(pause_ms);
        let mut heard = Vec::from(
            self.translator
                .translate(bytes::Bytes::copy_from_slice(frame.as_ref())),
        );
        heard.extend(self.translator.keep_alive(self.now).unwrap_or_default());
        String::from_utf8(heard).unwrap()
    }
}

#[test]
fn a_held_call_is_heard_every_ten_seconds_at_any_pace() {
    for (format, [first, opening, piece, keep_alive]) in streams() {
        for pauses in [[20, 20], [999, 9000], [4900, 4900], [9000, 9000], [9999; 2]] {
            let mut caller = Caller::new(format);
            assert_eq!(caller.hears(0, first.clone() + &opening), first);
            let (mut timer, mut count) = (0, 0);
            for pause in pauses.repeat(300) {
                timer += pause;
                assert!(timer <= 10_000, "{format:?} at {pauses:?}");
                let heard = caller.hears(pause, &piece);
                if !heard.is_empty() {
                    assert!(heard == keep_alive && timer >= 1000, "{heard}");
                    (timer, count) = (0, count + 1);
                }
            }
            assert!(count >= 12);
            let held = opening.clone() + &piece.repeat(600);
            assert_eq!(caller.translator.flush(), held.as_bytes());
        }
    }
}

#[test]
fn the_upstreams_comments_do_not_stand_in_for_an_event() {
    for (format, [first, opening, piece, keep_alive]) in streams() {
        let mut caller = Caller::new(format);
        caller.hears(0, first + &opening);
        let heard = caller.hears(9000, piece + ": busy\n");
        assert_eq!(heard, format!(": busy\n{keep_alive}"));
    }
}

#[test]
fn a_stalled_upstream_and_a_passing_reply_get_none() {
    for (format, [first, opening, piece, keep_alive]) in streams() {
        let mut caller = Caller::new(format);
        assert_eq!(caller.hears(60_000, ""), "");
        assert_eq!(caller.hears(60_000, &first), first);
        assert_eq!(caller.hears(9000, opening + &piece), keep_alive);
        assert_eq!(caller.hears(60_000, ""), "");
    }
}

#[test]
fn an_event_that_trickles_in_is_heard_and_stays_whole() {
    for (format, [first, _, _, keep_alive]) in streams() {
        let mut caller = Caller::new(format);
        let (head, tail) = first.split_at(first.len() - 9);
        assert_eq!(caller.hears(9000, format!("\u{feff}{head}")), COMMENT);
        assert_eq!(caller.hears(9000, tail), first);
        assert_eq!(caller.hears(9000, head), keep_alive);
        assert_eq!(caller.hears(9000, tail), first);
    }
}

#[test]
fn a_body_that_trickles_in_is_led_by_white_space() {
    let body = r#"{"content":[{"type":"tool_use","name":"bash","input":{"a":1}}],"stop_reason":"tool_use"}"#;
    let mut caller = Caller::new(Format::Messages);
    let marked = format!("\u{feff}{body} ");
    let heard = marked.bytes().map(|byte| caller.hears(9000, [byte]));
    let lead = "\n".repeat(body.len() + 2);
    let expected = lead + &body.replace("bash", "Bash") + " ";
    assert_eq!(heard.collect::<String>(), expected);
}

#[cfg(feature = "async-openai")]
#[test]
fn a_typed_caller_reads_the_empty_chunk() {
    use async_openai::types::chat::CreateChatCompletionStreamResponse as Chunk;

    let chunk: Chunk = serde_json::from_str(CHUNK).unwrap();
    assert_eq!(chunk.choices[0].delta.content, None);
}
