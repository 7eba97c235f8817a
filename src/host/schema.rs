//! A tool's arguments.

use std::collections::HashSet;

use super::{names::Fixed, words};
use crate::wire::json::{Object, Raw, quote};

#[derive(Debug)]
pub(super) struct Argument<'a> {
    pub(super) name: String,
    pub(super) is_required: bool,
    schema: Object<'a>,
    /// A JSON value that every call must pass: one from the settings, or the `command` of a
    /// multi-purpose editor.
    pub(super) fixed: Option<String>,
}

impl<'a> Argument<'a> {
    fn new(name: &str, is_required: bool, schema: Option<Raw<'a>>) -> Self {
        Self {
            name: name.into(),
            is_required,
            schema: schema.and_then(Raw::object).unwrap_or_default(),
            fixed: None,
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

    pub(super) fn may_be_null(&self) -> bool {
        self.takes("null")
            || self
                .schema
                .get("nullable")
                .is_some_and(|flag| flag.0 == "true")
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

    /// The only values that it takes, or none if it lists none.
    pub(super) fn choices(&self) -> Vec<Raw<'a>> {
        self.branches()
            .flat_map(|branch| branch.items("enum"))
            .collect()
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
        let texts = self
            .branches()
            .filter_map(|branch| branch.text("description"));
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
pub(super) struct ToolSchema<'a>(Vec<Argument<'a>>);

impl<'a> ToolSchema<'a> {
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
        let names: HashSet<_> = arguments
            .iter()
            .map(|argument| argument.name.clone())
            .collect();
        let undeclared = required
            .iter()
            .filter(|name| !names.contains(name.as_ref()));
        arguments.extend(undeclared.map(|name| Argument::new(name, true, None)));
        Self(arguments)
    }

    /// Whether it is an editor with several jobs, and this is one of them.
    pub(super) fn offers(&self, job: &str) -> bool {
        let jobs = self.named("command").map(Argument::choices);
        jobs.into_iter().flatten().any(|choice| choice.is_text(job))
    }

    /// Fixes the `command` argument to `job`, if the tool offers that job.
    pub(super) fn choosing(mut self, job: &str) -> Self {
        if self.offers(job)
            && let Some(command) = self
                .0
                .iter_mut()
                .find(|argument| argument.name == "command")
        {
            command.fixed = Some(quote(job));
        }
        self
    }

    /// Fixes arguments to the values from the user's settings.
    pub(super) fn fixing(mut self, fixed: Option<&Fixed>) -> Self {
        for argument in &mut self.0 {
            if let Some(value) = fixed.and_then(|fixed| fixed.get(&argument.name)) {
                argument.fixed = Some(value.to_string());
            }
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
        self.0
            .iter()
            .find(|argument| words::is_among(&plain(argument), names))
    }

    /// The name of the string argument that the user named, or else of one like `usual`.
    pub(super) fn text(&self, named: Option<&String>, usual: &str) -> Option<String> {
        let argument = named.map_or_else(|| self.like(usual), |name| self.named(name))?;
        argument.takes_text().then(|| argument.name.clone())
    }
}
