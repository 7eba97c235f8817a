//! A scripted reply. Nothing here knows a wire format.

use std::time::Duration;

use bytes::Bytes;

use crate::{
    cue::Cue,
    playback::{Delivery, Fault},
    recorded::RecordedRequest,
    turn::{Call, Turn, Usage},
};

/// One scripted reply: what it says, and how it is delivered.
///
/// The request decides whether it is streamed. An [`error`](Self::error) or
/// [`raw`](Self::raw) reply has a fixed body, so it ignores text, reasoning, tool
/// calls, finish reason and usage.
///
/// A reply that HTTP can't carry, with a status outside 200 to 999 or an invalid
/// header, is answered as a 400 that says what is wrong with it.
#[derive(Clone, Debug)]
#[must_use]
pub struct MockReply {
    pub(crate) kind: Kind,
    pub(crate) turn: Turn,
    pub(crate) headers: Vec<(String, String)>,
    pub(crate) delivery: Delivery,
    pub(crate) cue: Cue,
}

#[derive(Clone, Debug)]
pub(crate) enum Kind {
    Turn,
    Error {
        status: u16,
        message: String,
    },
    Raw {
        status: u16,
        content_type: String,
        body: Bytes,
    },
}

impl MockReply {
    fn new(kind: Kind) -> Self {
        Self {
            kind,
            turn: Turn::default(),
            headers: Vec::new(),
            delivery: Delivery::default(),
            cue: Cue::once(),
        }
    }

    /// A reply of text. Streamed, each word with its trailing space is one event.
    pub fn text(text: impl Into<String>) -> Self {
        Self::empty().with_text(text)
    }

    /// A reply that calls one tool. The arguments are sent as given, valid JSON or not.
    ///
    /// In Responses, `namespace::name` calls a tool in a namespace, and a custom tool gets the
    /// `input` member of the arguments, or all of them if they have none.
    pub fn tool_call(name: impl Into<String>, arguments_json: impl Into<String>) -> Self {
        Self::empty().with_tool_call(name, arguments_json)
    }

    /// A reply that finishes normally and says nothing.
    pub fn empty() -> Self {
        Self::new(Kind::Turn)
    }

    /// A dead reply: it reasons, and then finishes normally with no text and no call.
    pub fn reasoning_only(reasoning: impl Into<String>) -> Self {
        Self::empty().with_reasoning(reasoning)
    }

    /// A dead reply: its text is a call to `bash` in DeepSeek's raw markup, which the server failed
    /// to parse.
    pub fn markup_in_text(command: &str) -> Self {
        Self::text(leaked_call(command))
    }

    /// A dead reply: it has no text, and its reasoning ends in that markup.
    pub fn markup_in_reasoning(command: &str) -> Self {
        Self::reasoning_only(format!("We run it.\n\n{}", leaked_call(command)))
    }

    /// An HTTP error in the dialect's envelope.
    pub fn error(status: u16, message: impl Into<String>) -> Self {
        Self::new(Kind::Error {
            status,
            message: message.into(),
        })
    }

    /// Exactly these bytes, whatever the request asked for.
    pub fn raw(status: u16, content_type: impl Into<String>, body: impl Into<Vec<u8>>) -> Self {
        Self::new(Kind::Raw {
            status,
            content_type: content_type.into(),
            body: body.into().into(),
        })
    }

    /// Keeps this reply for a request that matches. Others pass it by, to the next in the script.
    ///
    /// Call it again to add a condition: all must hold. [`matchers`](crate::matchers) has common
    /// ones. Like [`times`](Self::times), it has no effect on a responder's reply.
    ///
    /// If a matcher panics, the caller gets a 400, and the mock panics when it is verified or dropped.
    pub fn when(
        mut self,
        matcher: impl Fn(&RecordedRequest) -> bool + Send + Sync + 'static,
    ) -> Self {
        self.cue.add(Box::new(matcher));
        self
    }

    /// Answers this many requests in place of one. Until then it counts as unused.
    pub fn times(mut self, count: usize) -> Self {
        self.cue.times = Some(count);
        self
    }

    /// Answers any number of requests, and never counts as unused.
    pub fn repeatedly(mut self) -> Self {
        self.cue.times = None;
        self
    }

    /// Sets the reasoning. It is left out when the request turns thinking off.
    pub fn with_reasoning(mut self, reasoning: impl Into<String>) -> Self {
        self.turn.reasoning = reasoning.into().into();
        self
    }

    /// Sets the text, which comes after the reasoning and before any tool call.
    pub fn with_text(mut self, text: impl Into<String>) -> Self {
        self.turn.text = text.into().into();
        self
    }

    /// Adds a tool call after those the reply already has.
    pub fn with_tool_call(
        mut self,
        name: impl Into<String>,
        arguments_json: impl Into<String>,
    ) -> Self {
        self.turn.calls.push(Call {
            name: name.into(),
            arguments: arguments_json.into().into(),
        });
        self
    }

    /// Sets the finish reason. By default it is `tool_calls` if there are any, else `stop`.
    ///
    /// Messages gives `stop` as `end_turn`, `tool_calls` as `tool_use` and `length` as `max_tokens`.
    /// Responses is `incomplete` for any reason but `stop` and `tool_calls`.
    pub fn with_finish_reason(mut self, reason: impl Into<String>) -> Self {
        self.turn.finish_reason = Some(reason.into());
        self
    }

    /// Sets the token counts. `prompt` includes `cache_hit`.
    ///
    /// By default the prompt is a token for every four bytes of the request, none of
    /// them cached, and the completion is a token for each fragment. These counts also
    /// replace those of a [simulated cache](crate::MockBuilder::with_prefix_cache).
    pub fn with_usage(mut self, prompt: u64, cache_hit: u64, completion: u64) -> Self {
        self.turn.usage = Some(Usage {
            prompt,
            cache_hit,
            completion,
        });
        self
    }

    /// Adds a response header. A `content-type` replaces the mock's own.
    pub fn with_header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// Starts the body with a UTF-8 byte order mark.
    pub fn with_bom(mut self) -> Self {
        self.delivery.bom = true;
        self
    }

    /// Cuts the body into frames of at most this many bytes, each flushed by itself.
    ///
    /// Frames split events and characters. A size of 0 is taken as 1.
    pub fn with_frame_size(mut self, bytes: usize) -> Self {
        self.delivery.frame_size = Some(bytes.max(1));
        self
    }

    /// Spaces events this far apart. The schedule is fixed: a late event doesn't delay the next.
    ///
    /// An unstreamed body trickles out over the same time. With no pace, events are merged into
    /// writes of about 64 KiB. Waits use Tokio's clock, which jumps ahead while it is paused.
    pub fn with_pace(mut self, pace: Duration) -> Self {
        self.delivery.pace = pace;
        self
    }

    /// Sends `count` keep-alives before the first event, and waits `interval` after each.
    ///
    /// They are comments in a stream and blank lines in any other body.
    pub fn with_keep_alives(mut self, count: usize, interval: Duration) -> Self {
        self.delivery.keep_alives = (count, interval);
        self
    }

    /// Breaks the reply after this many events, or at its end if it has fewer.
    ///
    /// Every `data:` event counts, starting with the one that opens the reply.
    /// Keep-alives don't. A raw or error body is one event. An unstreamed reply sends
    /// the same share of its bytes as the stream would have sent of its events.
    /// The crate's docs [list each format's events](crate#what-each-format-sends).
    pub fn with_fault(mut self, after_events: usize, fault: Fault) -> Self {
        self.delivery.fault = Some((after_events, fault));
        self
    }
}

fn leaked_call(command: &str) -> String {
    format!(
        "<｜DSML｜tool_calls>\n<｜DSML｜invoke name=\"bash\">\n\
         <｜DSML｜parameter name=\"command\" string=\"true\">{command}</｜DSML｜parameter>\n\
         </｜DSML｜invoke>\n</｜DSML｜tool_calls>"
    )
}
