//! What a line is made from. Taking it is cheap, and the work can be left to another thread.

use std::time::SystemTime;

use bytes::Bytes;
use sha2::{Digest, Sha256};

use super::{
    record::{EFFORT, Item, JournalLine, Record, ReplyRecord, RequestRecord},
    written::WrittenTexts,
};
use crate::{
    Decision, Withheld,
    policy::Added,
    trajectory::{Reading, ReplyEnd},
    wire::{
        reply::{Answer, Finish, Flaw},
        request::repair::RepairCounts,
    },
};

pub(super) struct JournalEntry {
    time: SystemTime,
    event: EntryEvent,
}

enum EntryEvent {
    Request(Sent),
    Reply(ReplyRecord),
}

struct Sent {
    id: String,
    decision: Option<Decision>,
    repair_counts: RepairCounts,
    bytes: usize,
    body: Body,
}

enum Body {
    Held(Bytes),
    Hashed(String),
}

impl JournalEntry {
    pub(super) fn request(id: String, request: &http::Request<Bytes>) -> Self {
        Self::now(EntryEvent::Request(Sent {
            id,
            decision: request.extensions().get().cloned(),
            repair_counts: request.extensions().get().cloned().unwrap_or_default(),
            bytes: request.body().len(),
            body: Body::Held(request.body().clone()),
        }))
    }

    pub(super) fn reply(request: String, reading: &Reading) -> Self {
        let silence = match reading.end() {
            ReplyEnd::Abandoned => reading.silence,
            _ => None,
        };
        Self::now(EntryEvent::Reply(ReplyRecord {
            request,
            status: reading.status().map(u16::from),
            stop_reason: stop_reason(reading).into(),
            reasoning: reading.reasoning().into(),
            tools: reading.tool_names().into(),
            tokens: reading.usage().into(),
            billed: reading.billed(),
            served_by: reading.served_by().map(String::from),
            silent_ms: silence.map(|silence| silence.as_millis() as u64),
        }))
    }

    fn now(event: EntryEvent) -> Self {
        Self {
            time: SystemTime::now(),
            event,
        }
    }

    /// Lets go of a request's body, and keeps its hash.
    pub(super) fn hash_body(&mut self) {
        if let EntryEvent::Request(sent) = &mut self.event
            && let Body::Held(body) = &sent.body
        {
            sent.body = Body::Hashed(hash(body));
        }
    }

    /// The bytes that it keeps alive, leaving out the few that every entry has.
    pub(super) fn size(&self) -> usize {
        match &self.event {
            EntryEvent::Reply(reply) => {
                let tools: usize = reply.tools.iter().map(String::len).sum();
                let host = reply.served_by.as_ref().map_or(0, String::len);
                reply.reasoning.len() + reply.stop_reason.len() + tools + host
            }
            EntryEvent::Request(sent) => {
                let body = match &sent.body {
                    Body::Held(body) => body.len(),
                    Body::Hashed(_) => 0,
                };
                body + sent.decision.as_ref().map_or(0, size_of_texts)
            }
        }
    }

    /// The line for a file that already holds these texts.
    pub(super) fn into_line(self, written: &mut WrittenTexts) -> JournalLine {
        let record = match self.event {
            EntryEvent::Request(sent) => Record::Request(Box::new(request_record(sent, written))),
            EntryEvent::Reply(reply) => Record::Reply(Box::new(reply)),
        };
        JournalLine::new(record, self.time)
    }
}

fn stop_reason(reading: &Reading) -> &str {
    let Some(verdict) = &reading.verdict else {
        let is_abandoned = reading.end() == ReplyEnd::Abandoned;
        return if is_abandoned { "aborted" } else { "error" };
    };
    if reading.finish == Some(Finish::Length) {
        return "length";
    }
    let never_began = reading.finish.is_none() && reading.reasoning().is_empty();
    match verdict {
        Ok(Answer::ToolCall) => "toolUse",
        Err(Flaw::Empty) if never_began => "error",
        Ok(Answer::Message) | Err(Flaw::Empty) => "stop",
        // The plain word means that the caller left.
        Err(Flaw::Stopped(reason)) if reason == "aborted" => "providerAborted",
        Err(Flaw::Stopped(reason)) => reason,
        Err(_) => "error",
    }
}

fn size_of_texts(decision: &Decision) -> usize {
    let withheld = decision.withheld().iter().map(|withheld| {
        let (Withheld::SystemPrompt(text)
        | Withheld::Context(text)
        | Withheld::Tool(text)
        | Withheld::Field(text)) = withheld;
        size_of::<Withheld>() + text.len()
    });
    let added = decision.added().iter().map(|added| match added {
        Added::Persona(persona) => persona.0.len(),
        Added::Tool(_) | Added::OutputCap(_) | Added::Effort(_) | Added::Replay => 0,
    });
    let names = [
        decision.conversation_id(),
        decision.route(),
        decision.detail(),
    ];
    let names = names.into_iter().flatten().map(str::len);
    withheld.chain(added).chain(names).sum()
}

fn request_record(sent: Sent, written: &mut WrittenTexts) -> RequestRecord {
    let decision = sent.decision.as_ref();
    let repairs = sent.repair_counts.0.into_iter();
    RequestRecord {
        id: sent.id,
        conversation: decision
            .and_then(Decision::conversation_id)
            .map(String::from),
        route: decision.and_then(Decision::route).map(String::from),
        action: decision.map(Decision::action).map(word),
        reason: decision.map(Decision::reason).map(word),
        detail: decision.and_then(Decision::detail).map(String::from),
        stage: decision.and_then(Decision::stage).map(word),
        host: decision.and_then(|it| it.host()?.name()).map(String::from),
        second_try: decision.and_then(Decision::second_try).map(word),
        added: added(written, decision.map_or(&[], Decision::added)),
        withheld: withheld(written, decision.map_or(&[], Decision::withheld)),
        fitted: repairs.map(|(name, count)| (name.into(), count)).collect(),
        bytes: sent.bytes,
        sha256: match sent.body {
            Body::Held(body) => hash(body),
            Body::Hashed(sha256) => sha256,
        },
    }
}

fn word(name: impl ToString) -> String {
    name.to_string()
}

fn hash(bytes: impl AsRef<[u8]>) -> String {
    Sha256::digest(bytes)
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect()
}

fn short(kind: &str, text: Option<String>) -> Item {
    Item {
        kind: kind.into(),
        text,
        sha256: None,
    }
}

/// New texts in full, and all the others as one hash, so that a line's size doesn't grow with turns.
fn long(written: &mut WrittenTexts, kind: &str, texts: Vec<&str>) -> Vec<Item> {
    let (mut items, mut repeated) = (Vec::new(), Vec::new());
    for text in texts {
        let sha256 = hash(text);
        if written.is_new(&sha256) {
            items.push(Item {
                kind: kind.into(),
                text: Some(text.into()),
                sha256: Some(sha256),
            });
        } else {
            repeated.push(text);
        }
    }
    items.extend((!repeated.is_empty()).then(|| Item {
        kind: kind.into(),
        text: None,
        sha256: Some(hash(repeated.join("\n\n"))),
    }));
    items
}

fn added(written: &mut WrittenTexts, added: &[Added]) -> Vec<Item> {
    let items = added.iter().flat_map(|added| match added {
        Added::Persona(persona) => long(written, "persona", vec![&persona.0]),
        Added::Tool(name) => vec![short("tool", Some(name.clone()))],
        Added::OutputCap(tokens) => vec![short("output-cap", Some(tokens.to_string()))],
        Added::Effort(effort) => vec![short(EFFORT, Some(effort.to_string()))],
        Added::Replay => vec![short("replayed-prompt", None)],
    });
    items.collect()
}

fn withheld(written: &mut WrittenTexts, withheld: &[Withheld]) -> Vec<Item> {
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
        long(written, "system-prompt", prompts),
        long(written, "context", blocks),
        names,
    ]
    .into_iter()
    .flatten()
    .collect()
}
