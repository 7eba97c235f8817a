//! A tool from an async closure.

use std::{fmt, marker::PhantomData};

use schemars::{JsonSchema, generate::SchemaSettings};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{Output, Tool};
use crate::{ToolDefinition, minimal::arguments::unwrapped};

/// A tool whose schema comes from the type of its argument.
///
/// The doc comments of that type's fields describe them to the model. Arguments that don't fit never
/// reach `run`: the model is told which one was wrong. `run` gives an [`Output`], a string, a JSON
/// value, or a `Result` of one, whose error is for the model too.
///
/// The future can't borrow from the closure. To share state, clone it first:
/// `move |query: Query| { let db = db.clone(); async move { db.find(query).await } }`.
///
/// ```
/// use dsh_mimic::tools::{self, Tool};
///
/// #[derive(serde::Deserialize, schemars::JsonSchema)]
/// struct Sum {
///     /// The numbers to add.
///     terms: Vec<f64>,
/// }
///
/// let add = tools::from_fn("add", "Adds numbers.", async |sum: Sum| {
///     sum.terms.iter().sum::<f64>().to_string()
/// });
/// # #[tokio::main] async fn run(add: impl Tool) {
/// assert_eq!(add.call(r#"{"terms":[1,2]}"#).await.text(), "3");
/// assert!(add.call(r#"{"terms":[1,"2"]}"#).await.text().contains("terms[1]"));
/// # } run(add);
/// ```
///
/// # Panics
///
/// `A` is neither `()` nor read from a JSON object, as a struct with named fields is. No provider
/// takes such a tool.
pub fn from_fn<A, F, R>(
    name: impl Into<String>,
    description: impl Into<String>,
    run: F,
) -> FnTool<A, F>
where
    A: DeserializeOwned + JsonSchema,
    F: Fn(A) -> R + Send + Sync,
    R: Future<Output: Into<Output>> + Send,
{
    // Not every provider follows a `$ref`.
    let settings = SchemaSettings::default().with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    let mut schema = settings.into_generator().into_root_schema_for::<A>();
    let kind = schema.insert("type".into(), "object".into());
    let takes_nothing = kind == Some("null".into());
    assert!(
        takes_nothing || kind.is_none_or(|kind| kind == "object"),
        "a tool's argument must be a struct with named fields, and not `{}`",
        std::any::type_name::<A>(),
    );
    schema.remove("title");
    schema
        .ensure_object()
        .entry("properties")
        .or_insert(json!({}));
    FnTool {
        definition: ToolDefinition::new(name, description, schema.into()),
        takes_nothing,
        run,
        argument: PhantomData,
    }
}

/// The tool that [`from_fn`] makes.
pub struct FnTool<A, F> {
    definition: ToolDefinition,
    takes_nothing: bool,
    run: F,
    argument: PhantomData<fn(A)>,
}

impl<A: DeserializeOwned, F> FnTool<A, F> {
    fn parse(&self, arguments: &str) -> Result<A, String> {
        // Models write nothing at all for a tool that requires nothing.
        let text = match arguments.trim() {
            _ if self.takes_nothing => "null",
            "" => "{}",
            text => text,
        };
        let read = |text: &str| {
            let value: Value = serde_json::from_str(text)
                .map_err(|error| format!("they are not valid JSON: {error}"))?;
            if !value.is_object() && !self.takes_nothing {
                return Err("they are not a JSON object".to_owned());
            }
            // From the text, since a `Value` keeps only the last of a repeated key.
            serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(text))
                .map_err(|error| error.to_string())
        };
        // A lone `input` may be the tool's own argument, so it is a wrapper only if that fails.
        read(text).or_else(|cause| read(&unwrapped(text)).map_err(|_| cause))
    }
}

impl<A, F, R> Tool for FnTool<A, F>
where
    A: DeserializeOwned,
    F: Fn(A) -> R + Send + Sync,
    R: Future<Output: Into<Output>> + Send,
{
    fn definition(&self) -> ToolDefinition {
        self.definition.clone()
    }

    async fn call(&self, arguments: &str) -> Output {
        match self.parse(arguments).map(&self.run) {
            Ok(running) => running.await.into(),
            Err(cause) => Output::error(format!(
                "`{}` did not run, as its arguments are wrong: {cause}. Call it again with arguments that fit this schema: {}",
                self.definition.name(),
                self.definition.parameters(),
            )),
        }
    }
}

impl<A, F> fmt::Debug for FnTool<A, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("FnTool")
            .field(&self.definition.name())
            .finish()
    }
}
