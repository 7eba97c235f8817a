//! The pass over a request's bytes.

use std::collections::HashSet;

use super::{CatalogEntry, Item, ItemKind, Request, item::ContentPart, scan::Cursor};
use crate::wire::{
    Format,
    json::{Object, Raw},
};

/// JSON parsers disagree on which duplicate key counts, so no rewrite is safe.
const REPEATED_KEY: &str = "a top-level key appears twice";

/// Each entry of a list or an object takes memory to read, however small it is. A history that fills
/// a window of a million tokens has some 30,000.
const MAX_ENTRIES: usize = 250_000;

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
        let source = simdutf8::basic::from_utf8(body).map_err(|_| {
            let valid = body.utf8_chunks().next().map_or("", |chunk| chunk.valid());
            Unreadable::after(valid.as_bytes(), "not UTF-8")
        })?;
        let mut cursor = Cursor::new(source).with_max_entries(MAX_ENTRIES);
        Self::scan(format, source, &mut cursor).map_err(|cause| {
            if cursor.has_too_many_entries() {
                let cause = format!("its lists and objects have over {MAX_ENTRIES} entries");
                return Unreadable(cause);
            }
            // Broken JSON is the first thing to report, and serde_json words it well.
            match serde_json::from_str::<Raw<'_>>(source) {
                Err(error) => Unreadable(error.to_string()),
                Ok(_) => Unreadable::after(&body[..cursor.position()], &cause),
            }
        })
    }

    /// If `changed` is a new body, parses it in place of this one and returns true. The text is
    /// stored in `owner`, since a request only borrows it.
    pub(crate) fn change_to(
        &mut self,
        changed: Option<String>,
        owner: &'a mut Option<String>,
    ) -> Result<bool, Unreadable> {
        let Some(changed) = changed else {
            return Ok(false);
        };
        *self = Self::read(self.format, owner.insert(changed).as_bytes())?;
        Ok(true)
    }

    fn scan(format: Format, source: &'a str, cursor: &mut Cursor<'a>) -> Result<Self, String> {
        let keys = format.keys();
        let not_a_request = || {
            let items = keys.items;
            format!("expected an object with a string `model` and `{items}`")
        };
        let mut cause = None;
        let mut names = HashSet::new();
        let (mut items, mut prompt_field) = (Vec::new(), None);
        let mut root = Object::default();
        let whole = cursor.sequence(*b"{}", |cursor| {
            let key = cursor.key()?;
            let name = key.text()?;
            let value = if !names.insert(name.clone()) {
                cause = Some(REPEATED_KEY);
                return None;
            } else if name == keys.items {
                cause = Some(keys.expected_items);
                read_items(format, cursor, &mut items)?
            } else if Some(name.as_ref()) == keys.prompt {
                let prompt = read_bare(format, cursor, ItemKind::Instruction)?;
                let raw = Raw(prompt.source);
                prompt_field = (!raw.is_null()).then_some(prompt);
                raw
            } else {
                cursor.value()?
            };
            root.push(key, value);
            Some(())
        });
        whole.ok_or_else(|| cause.map_or_else(not_a_request, String::from))?;
        let model = root.text("model").filter(|_| cursor.peek().is_none());
        let first_of_history = items.iter().position(|item| item.kind.is_history());
        let request = Self {
            format,
            source,
            catalog: CatalogEntry::read_all(format, root.items("tools")),
            root,
            model: model.ok_or_else(not_a_request)?,
            opening_length: first_of_history.unwrap_or(items.len()),
            items,
            prompt_field,
            has_lone_surrogate: !cursor.lone_surrogates().is_empty(),
        };
        if request.items.is_empty() && request.stored_history().is_none() {
            return Err(cause.map_or_else(not_a_request, String::from));
        }
        Ok(request)
    }

    /// Whether one string stands for the list of items.
    pub(super) fn has_bare_task(&self) -> bool {
        matches!(&self.items[..], [task] if task.source.starts_with('"'))
    }
}

fn read_items<'a>(
    format: Format,
    cursor: &mut Cursor<'a>,
    items: &mut Vec<Item<'a>>,
) -> Option<Raw<'a>> {
    if format.keys().takes_bare_task && cursor.peek()? == b'"' {
        let task = read_bare(format, cursor, ItemKind::UserText)?;
        let raw = Raw(task.source);
        items.push(task);
        return Some(raw);
    }
    let (api, mut fields) = (format.api(), Object::default());
    cursor.sequence(*b"[]", |cursor| {
        let mut parts = Vec::new();
        let whole = cursor.object(&mut fields, |cursor, key| {
            if !key.is_text("content") {
                return cursor.value();
            }
            parts.clear();
            read_content(format, cursor, &mut parts)
        })?;
        let content = fields.get("content");
        // Of two contents, the last counts.
        if !content.is_some_and(Raw::is_list) {
            parts.clear();
        }
        let mut item = Item {
            kind: ItemKind::Other,
            source: whole.0,
            content,
            kept_fields: None,
            parts,
        };
        item.kind = api.kind_of(&item, &fields)?;
        if api.repair_reads(&item, &fields) {
            item.kept_fields = Some(Box::new(fields.clone()));
        }
        items.push(item);
        Some(())
    })
}

/// An item that is nothing but its content.
fn read_bare<'a>(format: Format, cursor: &mut Cursor<'a>, kind: ItemKind) -> Option<Item<'a>> {
    let mut parts = Vec::new();
    let content = read_content(format, cursor, &mut parts)?;
    Some(Item {
        kind,
        source: content.0,
        kept_fields: None,
        content: Some(content),
        parts,
    })
}

fn read_content<'a>(
    format: Format,
    cursor: &mut Cursor<'a>,
    parts: &mut Vec<ContentPart<'a>>,
) -> Option<Raw<'a>> {
    if cursor.peek()? != b'[' {
        return cursor.value();
    }
    cursor.sequence(*b"[]", |cursor| {
        let mut fields = Object::default();
        let whole = if cursor.peek()? == b'{' {
            cursor.object(&mut fields, |cursor, _| cursor.value())?
        } else {
            cursor.value()?
        };
        let mut text_types = format.keys().text_parts.iter();
        let is_text = text_types.any(|kind| fields.has_type(kind));
        let text = fields.get("text");
        parts.push(ContentPart {
            source: whole.0,
            text: text.filter(|text| is_text && text.escaped().is_some()),
            fields,
        });
        Some(())
    })
}
