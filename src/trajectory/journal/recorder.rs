//! From a request and its reply to their records.

use bytes::Bytes;
use sha2::{Digest, Sha256};

use super::{
    Journal, JournalFile,
    record::{Item, Record, ReplyRecord, RequestRecord},
};
use crate::{
    Decision, Withheld,
    plumbing::tap::Tap,
    policy::Added,
    provider::Fitted,
    wire::{
        Format,
        reply::{Answer, Finish, Flaw, Part, ReplyReader, Transcript},
    },
};

/// Writes the request's record, and gives what will write its reply's.
pub(super) fn record_request(journal: &Journal, request: &http::Request<Bytes>) -> Recorder {
    let id = uuid::Uuid::new_v4().to_string();
    let decision = request.extensions().get::<Decision>();
    let sha256 = hash(request.body());
    let mut file = journal.file();
    let record = RequestRecord {
        id: id.clone(),
        conversation: decision
            .and_then(Decision::conversation_id)
            .map(String::from),
        route: decision.and_then(Decision::route).map(String::from),
        action: decision.map(Decision::action),
        reason: decision.map(Decision::reason),
        detail: decision.and_then(Decision::detail).map(String::from),
        stage: decision.and_then(Decision::stage),
        host: decision.and_then(|it| it.host()?.name()).map(String::from),
        added: added(&mut file, decision.map_or(&[], Decision::added)),
        withheld: withheld(&mut file, decision.map_or(&[], Decision::withheld)),
        fitted: request
            .extensions()
            .get::<Fitted>()
            .cloned()
            .unwrap_or_default()
            .0,
        bytes: request.body().len(),
        sha256,
    };
    file.append(Record::Request(record));
    Recorder(Format::of(request).map(|format| {
        Box::new(Pending {
            journal: journal.clone(),
            request: id,
            status: None,
            reader: ReplyReader::new(format).with_usage(),
            transcript: Transcript::default(),
        })
    }))
}

fn hash(bytes: impl AsRef<[u8]>) -> String {
    Sha256::digest(bytes)
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect()
}

fn short(kind: &'static str, text: Option<String>) -> Item {
    Item {
        kind,
        text,
        sha256: None,
    }
}

/// New texts in full, and all the others as one hash, so that a line's size doesn't grow with turns.
fn long(file: &mut JournalFile, kind: &'static str, texts: Vec<&str>) -> Vec<Item> {
    let (mut items, mut repeated) = (Vec::new(), Vec::new());
    for text in texts {
        let sha256 = hash(text);
        if file.is_new(&sha256) {
            items.push(Item {
                kind,
                text: Some(text.into()),
                sha256: Some(sha256),
            });
        } else {
            repeated.push(text);
        }
    }
    items.extend((!repeated.is_empty()).then(|| Item {
        kind,
        text: None,
        sha256: Some(hash(repeated.join("\n\n"))),
    }));
    items
}

fn added(file: &mut JournalFile, added: &[Added]) -> Vec<Item> {
    let items = added.iter().flat_map(|added| match added {
        Added::Persona(persona) => long(file, "persona", vec![&persona.0]),
        Added::Tool(name) => vec![short("tool", Some(name.clone()))],
        Added::OutputCap(tokens) => vec![short("output-cap", Some(tokens.to_string()))],
        Added::Replay => vec![short("replayed-prompt", None)],
    });
    items.collect()
}

fn withheld(file: &mut JournalFile, withheld: &[Withheld]) -> Vec<Item> {
    let (mut prompts, mut blocks, mut names) = (Vec::new(), Vec::new(), Vec::new());
    for withheld in withheld {
        match withheld {
            Withheld::SystemPrompt(text) => prompts.push(text.as_str()),
            Withheld::Context(text) => blocks.push(text.as_str()),
            Withheld::Tool(name) => names.push(short("tool", Some(name.clone()))),
            Withheld::Field(name) => names.push(short("field", Some(name.clone()))),
        }
    }
    [
        long(file, "system-prompt", prompts),
        long(file, "context", blocks),
        names,
    ]
    .into_iter()
    .flatten()
    .collect()
}

/// Writes a reply's record once: when the reply is over, fails or is dropped.
#[derive(Default)]
pub(super) struct Recorder(Option<Box<Pending>>);

struct Pending {
    journal: Journal,
    request: String,
    status: Option<u16>,
    reader: ReplyReader,
    transcript: Transcript,
}

impl Recorder {
    pub(super) fn note_status(&mut self, status: http::StatusCode) {
        if let Some(pending) = &mut self.0 {
            pending.status = Some(status.as_u16());
        }
    }

    /// Nothing more will come. With no verdict by now, the reply is an error.
    pub(super) fn end(&mut self) {
        self.finish("error");
    }

    fn finish(&mut self, without_verdict: &str) {
        let Some(pending) = self.0.take() else {
            return;
        };
        let Pending {
            journal,
            request,
            status,
            reader,
            transcript,
        } = *pending;
        let stop_reason = match reader.verdict() {
            None => without_verdict,
            Some(_) if transcript.finish == Some(Finish::Length) => "length",
            Some(Ok(Answer::ToolCall)) => "toolUse",
            Some(Ok(Answer::Message) | Err(Flaw::Empty)) => "stop",
            Some(Err(Flaw::Stopped(reason))) => reason,
            Some(Err(_)) => "error",
        };
        journal.file().append(Record::Reply(ReplyRecord {
            request,
            status,
            stop_reason: stop_reason.into(),
            tools: transcript
                .calls
                .named()
                .map(|call| call.name().into())
                .collect(),
            reasoning: transcript.reasoning,
            tokens: transcript.usage.into(),
        }));
    }
}

impl Tap for Recorder {
    fn frame(&mut self, frame: Bytes) -> Bytes {
        if let Some(Pending {
            reader, transcript, ..
        }) = self.0.as_deref_mut()
        {
            reader.read(&frame, |part| {
                if !matches!(part, Part::Text(_)) {
                    transcript.add(&part);
                }
            });
            if reader.is_over() {
                self.end();
            }
        }
        frame
    }

    fn flush(&mut self) -> Bytes {
        self.end();
        Bytes::new()
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        self.finish("aborted");
    }
}
