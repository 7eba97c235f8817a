//! A tool's arguments, and how to write a call that its schema accepts.

use std::collections::HashSet;

use super::words;
use crate::wire::{
    Renamed,
    json::{self, Object, Raw, quote},
};

const DESCRIPTION: &str = "description";

#[derive(Debug)]
pub(super) struct Argument<'a> {
    pub(super) name: String,
    pub(super) is_required: bool,
    schema: Object<'a>,
}

impl<'a> Argument<'a> {
    /// The schema, and each branch of it if it is a union.
    fn branches(&self) -> impl Iterator<Item = Object<'a>> {
        let unions = ["anyOf", "oneOf"].map(|key| self.schema.items(key));
        let branches = unions.into_iter().flatten().filter_map(Raw::object);
        branches.chain([self.schema.clone()])
    }

    pub(super) fn takes(&self, kind: &str) -> bool {
        self.branches().any(|branch| has_type(&branch, kind))
    }

    fn may_be_null(&self) -> bool {
        self.takes("null") || self.schema.get("nullable").is_some_and(|it| it.0 == "true")
    }

    /// Whether it is a flag that is off only when it is given as false.
    pub(super) fn needs_false(&self) -> bool {
        let is_on = self.schema.get("default").is_some_and(|it| it.0 == "true");
        is_on || (self.is_required && !self.may_be_null())
    }

    /// Whether it takes any text, and not only certain words.
    pub(super) fn takes_text(&self) -> bool {
        self.takes("string") && self.schema.get("enum").is_none()
    }

    pub(super) fn takes_texts(&self) -> bool {
        let item = self.item().and_then(Raw::object);
        item.is_some_and(|item| has_type(&item, "string") && item.get("enum").is_none())
    }

    /// The schema of each item, if it takes a list.
    pub(super) fn item(&self) -> Option<Raw<'a>> {
        let mut lists = self.branches().filter(|branch| has_type(branch, "array"));
        lists.find_map(|list| list.get("items"))
    }

    pub(super) fn description(&self) -> String {
        let texts = self.branches().filter_map(|it| it.text(DESCRIPTION));
        texts.collect::<Vec<_>>().join(" ")
    }
}

fn has_type(schema: &Object<'_>, kind: &str) -> bool {
    schema.get("type").is_some_and(|types| {
        let mut types = types.items().into_iter().chain([types]);
        types.any(|own| own.is_text(kind))
    })
}

#[derive(Debug)]
pub(super) struct Schema<'a>(Vec<Argument<'a>>);

impl<'a> Schema<'a> {
    pub(super) fn read(schema: Option<Raw<'a>>) -> Self {
        let schema = schema.and_then(Raw::object).unwrap_or_default();
        let required = schema.items("required").into_iter();
        let mut required: Vec<_> = required.filter_map(Raw::text).collect();
        required.sort();
        let properties = schema.object("properties").unwrap_or_default().members;
        let declared = properties.into_iter().filter_map(|member| {
            let name = member.key.text()?;
            Some(Argument {
                is_required: required.binary_search(&name).is_ok(),
                name: name.into(),
                schema: member.value.object().unwrap_or_default(),
            })
        });
        let mut arguments: Vec<_> = declared.collect();
        let names: HashSet<_> = arguments.iter().map(|it| it.name.clone()).collect();
        let undeclared = required
            .iter()
            .filter(|name| !names.contains(name.as_ref()));
        arguments.extend(undeclared.map(|name| Argument {
            name: name.to_string(),
            is_required: true,
            schema: Object::default(),
        }));
        Self(arguments)
    }

    pub(super) fn arguments(&self) -> &[Argument<'a>] {
        &self.0
    }

    pub(super) fn named(&self, name: &str) -> Option<&Argument<'a>> {
        self.0.iter().find(|argument| argument.name == name)
    }

    /// The argument with one of these names, whatever its capitals and underscores.
    pub(super) fn like(&self, names: &str) -> Option<&Argument<'a>> {
        let plain = |argument: &Argument<'_>| words::of_text(&argument.name).concat();
        self.0.iter().find(|it| words::is_among(&plain(it), names))
    }

    /// The name of the string argument that the user named, or else of one like `usual`.
    pub(super) fn text(&self, named: Option<&String>, usual: &str) -> Option<String> {
        let argument = named.map_or_else(|| self.like(usual), |name| self.named(name))?;
        argument.takes_text().then(|| argument.name.clone())
    }

    /// How to call the tool with the arguments `given`, or a required one that can't be filled.
    pub(super) fn callee(&self, name: &str, given: &[&str]) -> Result<Callee, String> {
        let others = self
            .0
            .iter()
            .filter(|it| !given.contains(&it.name.as_str()));
        let others = others.map(|argument| {
            let filler = if !argument.is_required {
                Filler::None
            } else if argument.may_be_null() {
                Filler::Null
            } else if argument.name == DESCRIPTION {
                Filler::Summary
            } else {
                return Err(argument.name.clone());
            };
            Ok((argument.name.clone(), filler))
        });
        Ok(Callee {
            name: name.to_owned(),
            others: others.collect::<Result<_, _>>()?,
        })
    }
}

/// What an argument gets where the model gave none.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Filler {
    None,
    Null,
    Summary,
}

/// A tool that can be called with a few arguments, since the rest can be filled or left out.
#[derive(Clone, Debug)]
pub(super) struct Callee {
    pub(super) name: String,
    others: Vec<(String, Filler)>,
}

impl Callee {
    pub(super) fn needs_filling(&self, arguments: &Object<'_>) -> bool {
        self.others.iter().any(|(name, filler)| match filler {
            Filler::None => false,
            Filler::Null => arguments.member(name).is_none(),
            Filler::Summary => arguments.text(name).is_none(),
        })
    }

    /// `given` has names and JSON values.
    pub(super) fn call(&self, given: &[(&str, String)], summary: &str) -> Renamed {
        self.call_keeping(given, summary, &Object::default())
    }

    /// As `call`, with those of the model's `own` arguments that the tool declares.
    pub(super) fn call_keeping(
        &self,
        given: &[(&str, String)],
        summary: &str,
        own: &Object<'_>,
    ) -> Renamed {
        let is_given = |name: &str| given.iter().any(|(given, _)| *given == name);
        let others = self.others.iter().filter(|(name, _)| !is_given(name));
        let others = others.filter_map(|(name, filler)| {
            let value = match (filler, own.get(name)) {
                (Filler::Summary, own) if own.and_then(Raw::escaped).is_none() => quote(summary),
                (_, Some(own)) => own.0.to_owned(),
                (Filler::Null, None) => "null".to_owned(),
                (_, None) => return None,
            };
            Some((quote(name), value))
        });
        let given = given
            .iter()
            .map(|(name, value)| (quote(name), value.clone()));
        Renamed {
            name: self.name.clone(),
            arguments: json::object(given.chain(others)),
        }
    }
}
