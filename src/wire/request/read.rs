//! The pass over a request's bytes.

use std::collections::HashSet;

use super::{Message, Request, Role, scan::Cursor};
use crate::wire::{Format, json::Raw};

const NOT_A_REQUEST: &str = "expected an object with a string `model` and `messages`";
const NOT_MESSAGES: &str = "expected `messages` to list one or more objects, each with a `role`";
/// Readers disagree on which of the two counts, so no rewrite is safe.
const REPEATED_KEY: &str = "a top-level key appears twice";

/// Why a body is no request, and where. It never quotes the body.
#[derive(Debug)]
pub(crate) struct Unreadable(pub(crate) String);

impl Unreadable {
    fn after(read: &[u8], cause: &str) -> Self {
        let lines = read.split(|&byte| byte == b'\n');
        let (line, before) = (1..).zip(lines).last().unwrap_or((1_usize, &[]));
        Self(format!(
            "{cause} at line {line} column {}",
            before.len() + 1
        ))
    }
}

impl<'a> Request<'a> {
    pub(crate) fn read(format: Format, body: &'a [u8]) -> Result<Self, Unreadable> {
        let source = simdutf8::compat::from_utf8(body)
            .map_err(|error| Unreadable::after(&body[..error.valid_up_to()], "not UTF-8"))?;
        let mut cursor = Cursor::new(source);
        Self::scan(format, source, &mut cursor).map_err(|cause| {
            // Broken JSON is the first thing to report, and serde_json words it well.
            match serde_json::from_str::<Raw<'_>>(source) {
                Err(error) => Unreadable(error.to_string()),
                Ok(_) => Unreadable::after(&body[..cursor.position()], cause),
            }
        })
    }

    fn scan(
        format: Format,
        source: &'a str,
        cursor: &mut Cursor<'a>,
    ) -> Result<Self, &'static str> {
        let mut cause = NOT_A_REQUEST;
        let mut names = HashSet::new();
        let mut messages = Vec::new();
        let root = cursor.object(|cursor, key| {
            if !names.insert(key.text()) {
                cause = REPEATED_KEY;
                return None;
            }
            if !key.is_text("messages") {
                return cursor.value();
            }
            cause = NOT_MESSAGES;
            let list = cursor.sequence(*b"[]", |cursor| {
                let (whole, fields) = cursor.object(|cursor, _| cursor.value())?;
                messages.push(Message {
                    role: Role::from_name(&fields.text("role")?),
                    source: whole.0,
                    fields,
                });
                Some(())
            });
            list.filter(|_| !messages.is_empty())
        });
        let (_, root) = root.ok_or(cause)?;
        let is_history = |message: &Message<'_>| {
            matches!(message.role, Role::Assistant | Role::Tool)
                || format.holds_tool_block(&message.fields)
        };
        match root.text("model") {
            Some(model) if !messages.is_empty() && cursor.peek().is_none() => Ok(Self {
                format,
                source,
                root,
                model,
                opening_length: messages
                    .iter()
                    .position(is_history)
                    .unwrap_or(messages.len()),
                messages,
            }),
            _ => Err(NOT_A_REQUEST),
        }
    }
}
