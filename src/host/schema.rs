//! A tool's arguments, and how to write a call that its schema accepts.

use std::collections::HashSet;

use super::words;
use crate::wire::{
    Renamed,
    json::{self, Object, Raw, quote},
};

const DESCRIPTION: &str = "description";
/// Arguments that only tell a person what a call is for.
const SUMMARIES: &str = "description explanation instruction";

#[derive(Debug)]
pub(super) struct Argument<'a> {
    pub(super) name: String,
    pub(super) is_required: bool,
    schema: Object<'a>,
    /// The JSON value that picks one job of a tool that has several.
    choice: Option<String>,
}

impl<'a> Argument<'a> {
    fn new(name: &str, is_required: bool, schema: Option<Raw<'a>>) -> Self {
        Self {
            name: name.into(),
            is_required,
            schema: schema.and_then(Raw::object).unwrap_or_default(),
            choice: None,
        }
    }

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

    pub(super) fn must_be_given(&self) -> bool {
        self.is_required && !self.may_be_null()
    }

    /// As JSON.
    pub(super) fn default(&self) -> Option<&'a str> {
        Some(self.schema.get("default")?.0)
    }

    /// Whether it is a flag that is off only when it is given as false.
    pub(super) fn needs_false(&self) -> bool {
        self.default() == Some("true") || self.must_be_given()
    }

    /// What it gets where the model gave none, or `None` if no value is safe.
    fn filler(&self) -> Option<Filler> {
        Some(if let Some(choice) = &self.choice {
            Filler::Value(choice.clone())
        } else if !self.is_required {
            Filler::None
        } else if self.may_be_null() {
            Filler::Value("null".into())
        } else if words::is_among(&self.name, SUMMARIES) {
            Filler::Summary
        } else if self.name == "requires_approval" && self.takes("boolean") {
            Filler::Value("true".into())
        } else {
            Filler::Value(self.default()?.into())
        })
    }

    /// Whether it takes any text, and not only certain words.
    pub(super) fn takes_text(&self) -> bool {
        self.takes("string") && self.schema.get("enum").is_none()
    }

    pub(super) fn takes_texts(&self) -> bool {
        Self::new("", false, self.item()).takes_text()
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
            let is_required = required.binary_search(&name).is_ok();
            Some(Argument::new(&name, is_required, Some(member.value)))
        });
        let mut arguments: Vec<_> = declared.collect();
        let names: HashSet<_> = arguments.iter().map(|it| it.name.clone()).collect();
        let undeclared = required
            .iter()
            .filter(|name| !names.contains(name.as_ref()));
        arguments.extend(undeclared.map(|name| Argument::new(name, true, None)));
        Self(arguments)
    }

    /// Whether it is an editor with several jobs, and this is one of them.
    pub(super) fn offers(&self, job: &str) -> bool {
        let jobs = self.named("command").map(|it| it.schema.items("enum"));
        jobs.into_iter().flatten().any(|it| it.is_text(job))
    }

    /// The schema of that one job, if it is offered.
    pub(super) fn choosing(mut self, job: &str) -> Self {
        if self.offers(job)
            && let Some(command) = self.0.iter_mut().find(|it| it.name == "command")
        {
            command.choice = Some(quote(job));
        }
        self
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
            let name = argument.name.clone();
            match argument.filler() {
                Some(filler) => Ok((name, filler)),
                None => Err(name),
            }
        });
        Ok(Callee {
            name: name.to_owned(),
            others: others.collect::<Result<_, _>>()?,
        })
    }
}

#[derive(Clone, Debug)]
enum Filler {
    None,
    /// As JSON.
    Value(String),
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
            Filler::Value(_) => arguments.member(name).is_none(),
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
                (Filler::Value(value), None) => value.clone(),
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
