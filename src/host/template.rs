//! How to write a call that a tool's schema accepts.

use super::{
    filler::ArgumentFiller,
    schema::{Argument, ToolSchema},
};
use crate::wire::{
    Renamed,
    json::{self, Object, Raw, quote},
};

/// A template for calls to one tool: a few arguments are given, and the rest are filled in or left
/// out.
#[derive(Clone, Debug)]
pub(super) struct CallTemplate {
    pub(super) name: String,
    others: Vec<(String, ArgumentFiller)>,
}

impl CallTemplate {
    /// How to call a tool with the arguments `given`.
    pub(super) fn new(
        name: &str,
        schema: &ToolSchema<'_>,
        given: &[&str],
    ) -> Result<Self, MissingArguments> {
        let (mut others, mut unfilled) = (Vec::new(), Vec::new());
        for argument in schema.arguments() {
            if given.contains(&argument.name.as_str()) {
                continue;
            }
            match ArgumentFiller::of(argument) {
                Some(filler) => others.push((argument.name.clone(), filler)),
                None => unfilled.push((argument.name.clone(), placeholder(argument))),
            }
        }
        let name = name.to_owned();
        if !unfilled.is_empty() {
            return Err(MissingArguments {
                tool: name,
                arguments: unfilled,
            });
        }
        Ok(Self { name, others })
    }

    pub(super) fn needs_filling(&self, arguments: &Object<'_>) -> bool {
        self.others.iter().any(|(name, filler)| match filler {
            ArgumentFiller::None => false,
            ArgumentFiller::Value(_) | ArgumentFiller::Fixed(_) => arguments.member(name).is_none(),
            ArgumentFiller::Summary => arguments.text(name).is_none(),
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
                (ArgumentFiller::Summary, own) if own.and_then(Raw::escaped).is_none() => {
                    quote(summary)
                }
                (ArgumentFiller::Fixed(value), _) => value.clone(),
                (_, Some(own)) => own.0.to_owned(),
                (ArgumentFiller::Value(value), None) => value.clone(),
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

/// A tool with required arguments for which only the user knows a value.
#[derive(Debug)]
pub(super) struct MissingArguments {
    tool: String,
    /// Their names, each with a placeholder.
    arguments: Vec<(String, String)>,
}

impl MissingArguments {
    pub(super) fn cause(&self) -> String {
        let names: Vec<_> = self.arguments.iter().map(|(name, _)| &**name).collect();
        format!("`{}` requires `{}`", self.tool, names.join("` and `"))
    }

    /// Tells the user which line to add for the setting `key`. `named` pairs its keys with the
    /// tool's arguments.
    pub(super) fn advice(&self, key: &str, named: &[(&str, &str)]) -> String {
        let mut members = vec![format!("name = {}", quote(&self.tool))];
        members.extend(
            named
                .iter()
                .map(|(key, name)| format!("{key} = {}", quote(name))),
        );
        let fixed = self.arguments.iter();
        let fixed = fixed.map(|(name, value)| format!("{} = {value}", toml_key(name)));
        members.push(format!(
            "fixed = {{ {} }}",
            Vec::from_iter(fixed).join(", ")
        ));
        format!(
            "{}. Add this to your settings, with your own values in `fixed`: {key} = {{ {} }}",
            self.cause().replace(char::is_control, " "),
            members.join(", ")
        )
    }
}

fn toml_key(name: &str) -> String {
    let is_bare = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-');
    if !name.is_empty() && name.bytes().all(is_bare) {
        name.into()
    } else {
        quote(name)
    }
}

/// A TOML value of the argument's type.
fn placeholder(argument: &Argument<'_>) -> String {
    let choices: Vec<_> = argument
        .choices()
        .into_iter()
        .filter_map(Raw::text)
        .collect();
    if !choices.is_empty() {
        return quote(&choices.join(" or "));
    }
    let by_type = [
        ("boolean", "false"),
        ("integer", "0"),
        ("number", "0"),
        ("array", "[]"),
        ("object", "{}"),
    ];
    let typed = by_type.into_iter().find(|(kind, _)| argument.takes(kind));
    typed.map_or("\"VALUE\"", |(_, value)| value).into()
}
