//! Tool definitions and calls, whatever format carries them.

use serde_json::value::RawValue;

use super::{
    Format,
    json::{Object, Raw, quote},
};

/// What the model is told about a tool.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ToolDefinition {
    name: String,
    description: String,
    parameters: String,
    strict: Option<bool>,
}

impl ToolDefinition {
    /// A tool whose arguments follow the JSON Schema `parameters`.
    ///
    /// A [`serde_json::Value`] sorts its keys. Where their order matters, use
    /// [`from_schema_text`](Self::from_schema_text).
    pub fn new(
        name: impl Into<String>,
        description: impl Into<String>,
        parameters: serde_json::Value,
    ) -> Self {
        Self {
            name: name.into(),
            description: description.into(),
            parameters: parameters.to_string(),
            strict: None,
        }
    }

    /// A tool whose schema keeps its key order, numbers and escapes as written.
    ///
    /// # Errors
    ///
    /// `parameters` is not JSON.
    pub fn from_schema_text(
        name: impl Into<String>,
        description: impl Into<String>,
        parameters: &str,
    ) -> Result<Self, serde_json::Error> {
        Ok(Self {
            parameters: serde_json::from_str::<&RawValue>(parameters)?.to_string(),
            ..Self::new(name, description, serde_json::Value::Null)
        })
    }

    /// The name that the model calls.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What the tool does, for the model.
    pub fn description(&self) -> &str {
        &self.description
    }

    /// The JSON Schema of the arguments, as JSON text.
    pub fn parameters(&self) -> &str {
        &self.parameters
    }

    /// The members that both of OpenAI's formats write for a function, without braces.
    pub(super) fn function_members(&self) -> String {
        let strict = self.strict.map(|flag| format!(r#","strict":{flag}"#));
        format!(
            r#""name":{},"description":{},"parameters":{}{}"#,
            quote(&self.name),
            quote(&self.description),
            self.parameters,
            strict.unwrap_or_default(),
        )
    }
}

/// One entry of a request's `tools`, borrowed from it.
#[derive(Debug)]
pub(crate) struct CatalogEntry<'a> {
    /// Its type, where it has no name.
    pub(crate) name: String,
    pub(crate) raw: Raw<'a>,
    pub(super) function: Object<'a>,
    pub(crate) schema: Option<Raw<'a>>,
}

impl<'a> CatalogEntry<'a> {
    pub(super) fn read_all(format: Format, tools: Vec<Raw<'a>>) -> Vec<Self> {
        let entries = tools.into_iter();
        entries.filter_map(|raw| Self::read(format, raw)).collect()
    }

    fn read(format: Format, raw: Raw<'a>) -> Option<Self> {
        let function = format.api().function_of(raw)?;
        let name = function.text("name").or_else(|| function.text("type"))?;
        Some(Self {
            name: name.into(),
            raw,
            schema: function.get(format.keys().schema),
            function,
        })
    }

    /// The tools in it, if it is a namespace.
    pub(super) fn members(&self) -> Vec<(Raw<'a>, Object<'a>)> {
        let members = self.function.items("tools").into_iter();
        members
            .filter_map(|raw| Some((raw, raw.object()?)))
            .collect()
    }

    pub(crate) fn description(&self) -> String {
        self.function.text("description").unwrap_or_default().into()
    }
}

/// The definitions in a chat completions `tools` list.
pub(crate) fn read_definitions(tools: &str) -> Vec<ToolDefinition> {
    CatalogEntry::read_all(Format::Chat, Raw(tools).items())
        .into_iter()
        .map(|entry| ToolDefinition {
            description: entry.description(),
            parameters: entry.schema.map_or("{}", |schema| schema.0).to_owned(),
            strict: entry.function.get("strict").map(|flag| flag.0 == "true"),
            name: entry.name,
        })
        .collect()
}

/// The model's request to run a tool.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ToolCall {
    pub(super) id: String,
    pub(super) name: String,
    pub(super) arguments: String,
}

impl ToolCall {
    /// A call, as when rebuilding a history or testing a tool.
    pub fn new(
        id: impl Into<String>,
        name: impl Into<String>,
        arguments: impl Into<String>,
    ) -> Self {
        Self {
            id: id.into(),
            name: name.into(),
            arguments: arguments.into(),
        }
    }

    /// The id that the call's result must carry.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The tool's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The arguments as the model wrote them. They may be invalid JSON.
    pub fn arguments(&self) -> &str {
        &self.arguments
    }
}

/// Turns calls to one tool into calls to another.
pub(crate) trait CallMap: std::fmt::Debug + Send + Sync {
    fn applies_to(&self, name: &str) -> bool;

    /// The call to make in its place, or `None` to leave it byte for byte.
    fn map(&self, name: &str, arguments: &str) -> Option<Renamed>;
}

#[derive(Debug)]
pub(crate) struct Renamed {
    pub(crate) name: String,
    /// A JSON object.
    pub(crate) arguments: String,
}

impl Renamed {
    /// The arguments as a JSON value: a string that holds them, or the object itself.
    pub(super) fn written_arguments(&self, is_quoted: bool) -> String {
        if is_quoted {
            quote(&self.arguments)
        } else {
            self.arguments.clone()
        }
    }
}
