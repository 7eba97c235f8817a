//! Names that DeepSeek accepts, for the tools whose own it refuses.

use std::collections::{BTreeMap, HashSet};

use super::{
    json::{Raw, quote},
    request::{ItemKind, Request},
    splice::Splice,
};

const MAX_NAME: usize = 128;
/// The length of an alias's suffix: an underscore and six hex digits.
const SUFFIX: usize = 7;

/// Maps each refused tool name to its alias.
#[derive(Debug)]
pub(crate) struct Aliases(BTreeMap<String, String>);

impl Aliases {
    /// `None` if every name is accepted.
    pub(crate) fn of(request: &Request<'_>) -> Option<Self> {
        let names: HashSet<_> = declared_names(request).filter_map(Raw::text).collect();
        let mut refused: Vec<_> = names.iter().filter(|name| !is_accepted(name)).collect();
        refused.sort();
        let (mut aliases, mut taken) = (BTreeMap::new(), HashSet::new());
        for name in refused {
            let mut candidates = (0..).map(|attempt| alias(name, attempt));
            let free = candidates
                .find(|candidate| !names.contains(&**candidate) && !taken.contains(candidate))?;
            taken.insert(free.clone());
            aliases.insert(name.to_string(), free);
        }
        (!aliases.is_empty()).then_some(Self(aliases))
    }

    pub(crate) fn count(&self) -> usize {
        self.0.len()
    }

    /// The reverse map, from each alias to the tool's own name.
    pub(super) fn into_own_names(self) -> BTreeMap<String, String> {
        let pairs = self.0.into_iter();
        pairs.map(|(own, alias)| (alias, own)).collect()
    }

    /// The body with the aliases in its tools, its history and its choice of a tool.
    pub(crate) fn apply(&self, request: &Request<'_>) -> String {
        let mut names = Vec::from_iter(declared_names(request));
        for item in request
            .items
            .iter()
            .filter(|item| item.kind == ItemKind::Call)
        {
            let calls = request.format.api().calls(item).into_iter();
            names.extend(calls.filter_map(|call| call.name));
            names.extend(item.fields().get("namespace"));
        }
        if let Some(choice) = request.root.get("tool_choice") {
            let allowed = choice.object().map(|choice| choice.items("tools"));
            for tool in allowed.into_iter().flatten().chain([choice]) {
                let function = request.format.api().function_of(tool);
                names.extend(function.and_then(|function| function.get("name")));
            }
        }
        let mut splice = Splice::new(request.source);
        for name in names {
            if let Some(alias) = name.text().and_then(|own| self.0.get(&*own)) {
                splice.replace(name.0, quote(alias));
            }
        }
        splice.into_text().into()
    }
}

fn declared_names<'a>(request: &Request<'a>) -> impl Iterator<Item = Raw<'a>> {
    let found = request.found_tools();
    let entries = request.catalog.iter().chain(found.iter().flatten());
    let names = entries.flat_map(|entry| {
        let members = entry.members().into_iter();
        let nested = members.filter_map(|(_, tool)| tool.get("name"));
        entry.function.get("name").into_iter().chain(nested)
    });
    Vec::from_iter(names).into_iter()
}

fn is_accepted(name: &str) -> bool {
    (1..=MAX_NAME).contains(&name.len()) && name.bytes().all(is_of_name)
}

fn is_of_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-')
}

/// It ends in a hash of the name, so that it stays the same when other tools come and go. The hash is
/// FNV-1a, since std's may change between compilers.
fn alias(name: &str, attempt: u32) -> String {
    let step = |hash: u32, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
    let hash = name.bytes().fold(0x811c_9dc5, step).wrapping_add(attempt);
    let letters = name.chars().take(MAX_NAME - SUFFIX);
    let is_kept = |letter| u8::try_from(letter).is_ok_and(is_of_name);
    let stem: String = letters
        .map(|letter| if is_kept(letter) { letter } else { '_' })
        .collect();
    format!("{stem}_{:06x}", hash & 0xff_ffff)
}
