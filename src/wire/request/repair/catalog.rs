//! Repairs to tools, wherever a request declares them.

use std::{borrow::Cow, collections::HashSet};

use super::{Repairs, pattern};
use crate::wire::{
    json::{Member, Object, Raw, quote},
    request::Request,
    splice::span,
};

/// No real schema nests further.
const MAX_DEPTH: usize = 64;

/// The first of each name stays, so that a tool which is added later changes nothing before it.
pub(super) fn drop_repeated_tools<'a>(request: &Request<'a>, repairs: &mut Repairs<'a>) {
    let found = request.found_tools();
    let mut names = HashSet::new();
    for list in [&request.catalog].into_iter().chain(&found) {
        let tools = list.iter().map(|entry| (entry.raw, &entry.function));
        drop_repeats(request, tools, &mut names, repairs);
        for entry in list {
            let members = entry.members();
            let members = members.iter().map(|(raw, tool)| (*raw, tool));
            drop_repeats(request, members, &mut HashSet::new(), repairs);
        }
    }
}

fn drop_repeats<'a: 'o, 'o>(
    request: &Request<'a>,
    tools: impl Iterator<Item = (Raw<'a>, &'o Object<'a>)>,
    names: &mut HashSet<Cow<'a, str>>,
    repairs: &mut Repairs<'a>,
) {
    let mut entries = Vec::new();
    for (raw, function) in tools {
        // A namespace's name is no tool's.
        let is_namespace = function.get("tools").is_some();
        let is_repeat = !is_namespace
            && function
                .text("name")
                .is_some_and(|name| !names.insert(name));
        if is_repeat {
            repairs.make("repeated-tool");
        }
        entries.push((span(request.source, raw.0), is_repeat));
    }
    repairs.splice.remove_entries(&entries);
}

pub(super) fn mend_schemas<'a>(request: &Request<'a>, repairs: &mut Repairs<'a>) {
    let found = request.found_tools();
    for entry in request.catalog.iter().chain(found.iter().flatten()) {
        let members = entry.members().into_iter();
        let nested = members.filter_map(|(_, tool)| tool.get(request.format.keys().schema));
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
    let is_left_out = |member: &Member<'_>| {
        let own = member
            .value
            .text()
            .filter(|_| member.key.is_text("pattern"));
        own.is_some_and(|own| pattern::accepted_form(&own).is_none())
    };
    if keywords.members.iter().all(is_left_out) {
        splice.insert_before(&schema.0[schema.0.len() - 1..], r#""type":"object""#);
    } else {
        splice.set(&keywords, "type", r#""object""#);
    }
}

/// `schema` may also be a list of schemas.
fn mend_patterns<'a>(schema: Raw<'a>, depth: usize, repairs: &mut Repairs<'a>) {
    if depth == 0 || !schema.0.contains("\"pattern") {
        return;
    }
    let (mut inner, keywords) = (schema.items(), schema.object().unwrap_or_default());
    mend_members(
        &keywords,
        |member| member.key.is_text("pattern").then_some(member.value),
        repairs,
    );
    for member in &keywords.members {
        let named = || member.value.object().unwrap_or_default();
        match &*member.key.text().unwrap_or_default() {
            "patternProperties" => {
                let kept = mend_members(&named(), |member| Some(member.key), repairs);
                inner.extend(kept);
            }
            "properties" | "$defs" | "definitions" | "dependentSchemas" => {
                inner.extend(named().members.iter().map(|member| member.value));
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

/// Respells the pattern of each member that has one, or leaves the member out. Gives the values that stay.
fn mend_members<'a>(
    object: &Object<'a>,
    pattern_of: impl Fn(&Member<'a>) -> Option<Raw<'a>>,
    repairs: &mut Repairs<'a>,
) -> Vec<Raw<'a>> {
    let (mut kept, mut refused) = (Vec::new(), HashSet::new());
    for member in &object.members {
        if let Some((raw, own)) = pattern_of(member).and_then(|raw| Some((raw, raw.text()?))) {
            let Some(accepted) = pattern::accepted_form(&own) else {
                repairs.make("pattern");
                refused.insert(member.key.0.as_ptr());
                continue;
            };
            if accepted != own {
                repairs.make("pattern").replace(raw.0, quote(&accepted));
            }
        }
        kept.push(member.value);
    }
    repairs
        .splice
        .remove_members(object, |member| refused.contains(&member.key.0.as_ptr()));
    kept
}
