//! Repairs to the tools on offer.

use std::{collections::HashSet, fmt::Write};

use super::Repairs;
use crate::wire::{
    json::{Object, Raw, quote},
    request::Request,
    splice::span,
};

/// No real schema nests further.
const MAX_DEPTH: usize = 64;

/// The first of each name stays, so that a tool which is added later changes nothing before it.
pub(super) fn drop_repeated_tools<'a>(request: &Request<'a>, repairs: &mut Repairs<'a>) {
    let entries = request.catalog.iter();
    drop_repeats(request, entries.map(|it| (it.raw, &it.function)), repairs);
    for entry in &request.catalog {
        let members = entry.members();
        drop_repeats(request, members.iter().map(|(raw, it)| (*raw, it)), repairs);
    }
}

fn drop_repeats<'a: 'o, 'o>(
    request: &Request<'a>,
    tools: impl Iterator<Item = (Raw<'a>, &'o Object<'a>)>,
    repairs: &mut Repairs<'a>,
) {
    let (mut names, mut end_of_last) = (HashSet::new(), 0);
    for (raw, function) in tools {
        let end = span(request.source, raw.0).end;
        // A namespace's name is no tool's.
        let name = function
            .text("name")
            .filter(|_| function.get("tools").is_none());
        if name.is_some_and(|name| !names.insert(name)) {
            let splice = repairs.make("repeated-tool");
            splice.replace_range(end_of_last..end, "");
        }
        end_of_last = end;
    }
}

pub(super) fn mend_schemas<'a>(request: &Request<'a>, repairs: &mut Repairs<'a>) {
    for entry in &request.catalog {
        let members = entry.members().into_iter();
        let nested = members.filter_map(|(_, tool)| tool.get(request.format.words().schema));
        for schema in nested.chain(entry.schema) {
            give_type(schema, repairs);
            mend_patterns(schema, MAX_DEPTH, repairs);
        }
    }
}

/// Arguments are always an object, so saying so takes nothing from a schema.
fn give_type<'a>(schema: Raw<'a>, repairs: &mut Repairs<'a>) {
    let Some(keywords) = schema.object().filter(|all| all.get("type").is_none()) else {
        return;
    };
    let splice = repairs.make("schema-type");
    if keywords.members.is_empty() {
        splice.replace(schema.0, r#"{"type":"object"}"#);
    } else {
        splice.set(&keywords, "type", r#""object""#);
    }
}

/// `schema` may also be a list of schemas.
fn mend_patterns<'a>(schema: Raw<'a>, depth: usize, repairs: &mut Repairs<'a>) {
    if depth == 0 || !schema.0.contains(r"\\0") {
        return;
    }
    let mut inner = schema.items();
    for member in schema.object().unwrap_or_default().members {
        let keyword = member.key.text().unwrap_or_default();
        match &*keyword {
            "pattern" => mend_pattern(member.value, repairs),
            "properties" | "patternProperties" | "$defs" | "definitions" | "dependentSchemas" => {
                for named in member.value.object().unwrap_or_default().members {
                    if keyword == "patternProperties" {
                        mend_pattern(named.key, repairs);
                    }
                    inner.push(named.value);
                }
            }
            // These hold data, whatever its keys.
            "const" | "default" | "enum" | "examples" => {}
            _ => inner.push(member.value),
        }
    }
    for schema in inner {
        mend_patterns(schema, depth - 1, repairs);
    }
}

fn mend_pattern<'a>(pattern: Raw<'a>, repairs: &mut Repairs<'a>) {
    let text = pattern.text().unwrap_or_default();
    let mended = without_octal_escapes(&text);
    if mended != text {
        repairs.make("pattern").replace(pattern.0, quote(&mended));
    }
}

/// `\0` as `\x00` and `\012` as `\x0a`, which mean the same, and which DeepSeek's engine knows.
fn without_octal_escapes(pattern: &str) -> String {
    let mut mended = String::new();
    let mut letters = pattern.chars().peekable();
    while let Some(letter) = letters.next() {
        mended.push(letter);
        if letter != '\\' {
            continue;
        }
        if letters.next_if_eq(&'0').is_none() {
            mended.extend(letters.next());
            continue;
        }
        let digits = std::iter::from_fn(|| letters.next_if(|it| it.is_digit(8))?.to_digit(8));
        let code = digits.take(2).fold(0, |code, digit| code * 8 + digit);
        let _infallible = write!(mended, "x{code:02x}");
    }
    mended
}
