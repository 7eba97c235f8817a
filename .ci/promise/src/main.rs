//! Prints a line for each thing that a program may rely on, given a crate's rustdoc JSON.
//!
//! A later version serves the same programs if it prints every line that the earlier one did.

use std::{env, error::Error, fs};

use rustdoc_types::{Attribute, Crate, Id, Item, ItemEnum, StructKind, VariantKind};

fn main() -> Result<(), Box<dyn Error>> {
    for path in env::args().skip(1) {
        let docs: Crate = serde_json::from_slice(&fs::read(&path)?).map_err(|error| {
            format!("{path}: {error}; this toolchain may need a newer public-api")
        })?;
        let api = public_api::Builder::from_rustdoc_json(&path)
            .omit_blanket_impls(true)
            .include_function_parameter_names(false)
            .build()?;
        for item in api.items() {
            let line = item.to_string();
            if !can_be_relied_on(&line) {
                continue;
            }
            println!("{line}");
            if let Some(item) = docs.index.get(&item.id()) {
                for fact in facts_beyond_signature(&docs, item) {
                    println!("{line}: {fact}");
                }
            }
        }
    }
    Ok(())
}

/// No program needs a trait to be missing, and no stable one can name these two.
fn can_be_relied_on(line: &str) -> bool {
    let unusable = [" !core::", "::Freeze for ", "::UnsafeUnpin for "];
    !unusable.iter().any(|part| line.contains(part))
}

/// Where adding a member breaks a program, the whole list of members is one line.
fn facts_beyond_signature(docs: &Crate, item: &Item) -> Vec<String> {
    let names = |ids: &[Id], is_listed: fn(&Item) -> bool| {
        let members = ids.iter().filter_map(|id| docs.index.get(id));
        let listed = members.filter(|member| is_listed(member));
        let mut names: Vec<_> = listed.filter_map(|member| member.name.clone()).collect();
        names.sort();
        names.join(", ")
    };
    if item.attrs.contains(&Attribute::NonExhaustive) {
        return Vec::new();
    }
    let exactly = |ids| vec![format!("has exactly {{{}}}", names(ids, |_| true))];
    match &item.inner {
        ItemEnum::Enum(data) => exactly(&data.variants),
        ItemEnum::Struct(data) => match &data.kind {
            StructKind::Unit => exactly(&[]),
            StructKind::Plain {
                fields,
                has_stripped_fields: false,
            } => exactly(fields),
            _ => Vec::new(),
        },
        ItemEnum::Variant(data) => match &data.kind {
            VariantKind::Struct { fields, .. } => exactly(fields),
            _ => Vec::new(),
        },
        ItemEnum::Trait(data) => {
            let mut facts = vec![format!(
                "requires exactly {{{}}}",
                names(&data.items, is_required)
            )];
            if data.is_dyn_compatible {
                facts.push("can be `dyn`".into());
            }
            facts
        }
        _ => Vec::new(),
    }
}

fn is_required(member: &Item) -> bool {
    match &member.inner {
        ItemEnum::Function(function) => !function.has_body,
        ItemEnum::AssocConst { value, .. } => value.is_none(),
        ItemEnum::AssocType { type_, .. } => type_.is_none(),
        _ => false,
    }
}
