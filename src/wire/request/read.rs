//! The pass over a request's bytes.

use std::{collections::HashSet, fmt};

use serde::{
    Deserializer,
    de::{Error as _, MapAccess, Visitor},
};

use super::{Message, Request, Role};
use crate::wire::{
    Format,
    json::{Member, Object, Raw},
    splice::span,
};

/// Why a body is no request, and where. It never quotes the body.
#[derive(Debug)]
pub(crate) struct Unreadable(pub(crate) String);

impl From<serde_json::Error> for Unreadable {
    fn from(error: serde_json::Error) -> Self {
        let message = error.to_string();
        // serde's message for a wrong type holds the value, which may be prompt text.
        Self(if message.starts_with("invalid type") {
            format!(
                "expected an object whose `messages` is a list of objects at line {} column {}",
                error.line(),
                error.column()
            )
        } else {
            message
        })
    }
}

impl<'a> Request<'a> {
    pub(crate) fn read(format: Format, body: &'a [u8]) -> Result<Self, Unreadable> {
        let source = str::from_utf8(body).map_err(|error| {
            let lines = body[..error.valid_up_to()].split(|&byte| byte == b'\n');
            let (line, before) = (1..).zip(lines).last().unwrap_or((1_usize, &[]));
            let column = before.len() + 1;
            Unreadable(format!("not UTF-8 at line {line} column {column}"))
        })?;
        let mut deserializer = serde_json::Deserializer::from_str(source);
        let request = deserializer.deserialize_map(Root { format, source })?;
        deserializer.end()?;
        Ok(request)
    }
}

struct Root<'a> {
    format: Format,
    source: &'a str,
}

impl<'a> Root<'a> {
    /// The text from the last `open` before `first` to the first `close` after `last`.
    ///
    /// Asking serde for a container's text as well as its contents would scan it twice.
    fn enclose(&self, open: char, first: &str, last: &str, close: char) -> Option<&'a str> {
        let start = self.source[..span(self.source, first).start].rfind(open)?;
        let after = span(self.source, last).end;
        Some(&self.source[start..=after + self.source[after..].find(close)?])
    }

    fn message(&self, fields: Object<'a>) -> Option<Message<'a>> {
        let (first, last) = (fields.members.first()?, fields.members.last()?);
        Some(Message {
            role: Role::from_name(&fields.text("role")?),
            source: self.enclose('{', first.key.0, last.value.0, '}')?,
            fields,
        })
    }

    fn messages(&self, objects: Vec<Object<'a>>) -> Option<(Raw<'a>, Vec<Message<'a>>)> {
        let messages = objects.into_iter().map(|fields| self.message(fields));
        let messages: Vec<_> = messages.collect::<Option<_>>()?;
        let list = self.enclose('[', messages.first()?.source, messages.last()?.source, ']')?;
        Some((Raw(list), messages))
    }
}

impl<'a> Visitor<'a> for Root<'a> {
    type Value = Request<'a>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut root = Object::default();
        let mut names = HashSet::new();
        let mut messages = None;
        while let Some(key) = map.next_key::<Raw<'a>>()? {
            // Readers disagree on which of two counts, so no rewrite of it is safe.
            if !names.insert(key.text()) {
                return Err(A::Error::custom("a top-level key appears twice"));
            }
            let value = if key.is_text("messages") {
                let (list, read) = self.messages(map.next_value()?).ok_or_else(|| {
                    A::Error::custom("`messages` is empty, or one of them has no `role`")
                })?;
                messages = Some(read);
                list
            } else {
                map.next_value()?
            };
            root.members.push(Member { key, value });
        }
        Ok(Request {
            format: self.format,
            source: self.source,
            model: root
                .text("model")
                .ok_or_else(|| A::Error::missing_field("model"))?,
            messages: messages.ok_or_else(|| A::Error::missing_field("messages"))?,
            root,
        })
    }
}
