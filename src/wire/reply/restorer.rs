//! Replaces tool aliases in a reply with the caller's own names.

use std::collections::BTreeMap;

use bytes::Bytes;

use super::{Piece, Splitter, translate::MAX_EVENT};
use crate::wire::{
    aliases::Aliases,
    json::{Raw, quote},
    splice::Splice,
};

/// No format has a call deeper in an event.
const MAX_DEPTH: usize = 8;

/// Renames event by event, so it holds no call back and also handles a call that is cut off.
#[derive(Debug)]
pub(crate) struct NameRestorer {
    splitter: Splitter,
    /// Maps each alias to the tool's own name.
    names: BTreeMap<String, String>,
}

impl NameRestorer {
    pub(crate) fn new(aliases: Aliases) -> Self {
        Self {
            splitter: Splitter::with_limit(MAX_EVENT),
            names: aliases.into_own_names(),
        }
    }

    pub(crate) fn restore(&mut self, frame: &[u8]) -> Bytes {
        let mut restored = Vec::with_capacity(frame.len());
        self.splitter
            .split(frame, |piece| write(piece, &self.names, &mut restored));
        restored.into()
    }

    pub(crate) fn flush(&mut self) -> Bytes {
        let mut rest = Vec::new();
        self.splitter
            .stop(|piece| write(piece, &self.names, &mut rest));
        rest.into()
    }
}

fn write(piece: Piece<'_>, names: &BTreeMap<String, String>, out: &mut Vec<u8>) {
    if let Piece::Event(_, payload) = &piece
        && names.keys().any(|alias| payload.data.contains(alias))
    {
        let mut splice = Splice::new(&payload.data);
        rename(Raw(payload.data.trim()), names, MAX_DEPTH, &mut splice);
        if let Some(data) = splice.finish() {
            return out.extend(payload.with_data(&data));
        }
    }
    let (Piece::Event(bytes, _) | Piece::Filler(bytes) | Piece::Unread(bytes)) = piece;
    out.extend_from_slice(bytes);
}

/// Every format names a tool by the same keys, in each choice, item and block.
fn rename(value: Raw<'_>, names: &BTreeMap<String, String>, depth: usize, splice: &mut Splice<'_>) {
    let Some(depth) = depth.checked_sub(1) else {
        return;
    };
    for item in value.items() {
        rename(item, names, depth, splice);
    }
    for member in value.object().unwrap_or_default().members {
        match &*member.key.text().unwrap_or_default() {
            "name" | "namespace" => {
                if let Some(own) = member.value.text().and_then(|alias| names.get(&*alias)) {
                    splice.replace(member.value.0, quote(own));
                }
            }
            // The call's arguments are the model's data, so a `name` in them stays.
            "arguments" | "input" => {}
            _ => rename(member.value, names, depth, splice),
        }
    }
}
