use std::{fmt::Display, sync::Arc};

use crate::ToolDefinition;

/// Something that the model can call.
///
/// ```
/// use dsh_mimic::ToolDefinition;
/// use dsh_mimic::tools::{Output, Tool};
///
/// struct Version;
///
/// impl Tool for Version {
///     fn definition(&self) -> ToolDefinition {
///         ToolDefinition::new("version", "The agent's version.", serde_json::json!({"type": "object"}))
///     }
///
///     async fn call(&self, _arguments: &str) -> Output {
///         Output::success("1.0")
///     }
/// }
/// # #[tokio::main] async fn main() {
/// assert_eq!(Version.call("{}").await.text(), "1.0");
/// # }
/// ```
pub trait Tool: Send + Sync {
    /// What the model is told about the tool.
    fn definition(&self) -> ToolDefinition;

    /// Runs one call. `arguments` is the model's own text, and may be invalid JSON.
    fn call(&self, arguments: &str) -> impl Future<Output = Output> + Send;
}

impl<T: Tool> Tool for Arc<T> {
    fn definition(&self) -> ToolDefinition {
        T::definition(self)
    }

    fn call(&self, arguments: &str) -> impl Future<Output = Output> + Send {
        T::call(self, arguments)
    }
}

/// What a call gives back to the model. A failure is an output too.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Output {
    text: String,
    is_error: bool,
}

impl Output {
    /// The result of a call that worked.
    pub fn success(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            is_error: false,
        }
    }

    /// A failure. Say what went wrong, and what the model can do next.
    pub fn error(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            is_error: true,
        }
    }

    /// The text for the model.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Whether the call failed.
    pub fn is_error(&self) -> bool {
        self.is_error
    }

    pub(super) fn map_text(self, change: impl FnOnce(String) -> String) -> Self {
        Self {
            text: change(self.text),
            ..self
        }
    }
}

impl From<String> for Output {
    fn from(text: String) -> Self {
        Self::success(text)
    }
}

impl From<&str> for Output {
    fn from(text: &str) -> Self {
        Self::success(text)
    }
}

impl From<serde_json::Value> for Output {
    fn from(value: serde_json::Value) -> Self {
        Self::success(value.to_string())
    }
}

impl<T: Into<Self>, E: Display> From<Result<T, E>> for Output {
    fn from(result: Result<T, E>) -> Self {
        // The alternate form has an `anyhow` error's causes.
        result.map_or_else(|error| Self::error(format!("{error:#}")), Into::into)
    }
}
