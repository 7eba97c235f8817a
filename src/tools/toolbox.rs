use std::{fmt, panic::AssertUnwindSafe, sync::Arc};

use futures_util::{FutureExt, future::BoxFuture};

use super::{Output, Tool};
use crate::{Policy, Provider, ToolCall, ToolDefinition};

/// Two tools have one name.
#[derive(Clone, Debug, thiserror::Error)]
#[error("the toolbox already has a tool named `{0}`")]
pub struct DuplicateTool(String);

trait BoxedTool: Send + Sync {
    fn call_boxed<'a>(&'a self, arguments: &'a str) -> BoxFuture<'a, Output>;
}

impl<T: Tool> BoxedTool for T {
    fn call_boxed<'a>(&'a self, arguments: &'a str) -> BoxFuture<'a, Output> {
        Box::pin(async { self.call(arguments).await })
    }
}

#[derive(Clone)]
struct Entry {
    definition: ToolDefinition,
    tool: Arc<dyn BoxedTool>,
    is_targeted: bool,
}

type Approval = Arc<dyn Fn(ToolCall) -> BoxFuture<'static, bool> + Send + Sync>;

/// An agent's tools. Clones share them, and so share one shell.
#[derive(Clone, Default)]
pub struct Toolbox {
    entries: Vec<Entry>,
    approval: Option<Approval>,
}

impl Toolbox {
    /// A toolbox with no tools.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a tool.
    ///
    /// # Errors
    ///
    /// Its name is taken.
    pub fn with_tool(self, tool: impl Tool + 'static) -> Result<Self, DuplicateTool> {
        self.add(tool, false)
    }

    /// Adds a tool that [`for_model`](Self::for_model) keeps for targeted models only. It suits the
    /// editor in an agent that has file tools of its own.
    ///
    /// # Errors
    ///
    /// Its name is taken.
    pub fn with_targeted_tool(self, tool: impl Tool + 'static) -> Result<Self, DuplicateTool> {
        self.add(tool, true)
    }

    fn add(mut self, tool: impl Tool + 'static, is_targeted: bool) -> Result<Self, DuplicateTool> {
        let definition = tool.definition();
        if self.find(definition.name()).is_some() {
            return Err(DuplicateTool(definition.name().to_owned()));
        }
        self.entries.push(Entry {
            definition,
            tool: Arc::new(tool),
            is_targeted,
        });
        Ok(self)
    }

    /// Asks `approve` before each call. The model is told of a call that it declines.
    pub fn with_approval<F>(
        mut self,
        approve: impl Fn(ToolCall) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = bool> + Send + 'static,
    {
        self.approval = Some(Arc::new(move |call| approve(call).boxed()));
        self
    }

    /// The toolbox for one model: without the targeted tools, unless `policy` targets it.
    pub fn for_model(&self, policy: &Policy, provider: Provider, model: &str) -> Self {
        let mut toolbox = self.clone();
        if !policy.is_target(provider, model) {
            toolbox.entries.retain(|entry| !entry.is_targeted);
        }
        toolbox
    }

    /// The definitions, in the order that the tools were added.
    pub fn catalog(&self) -> Vec<ToolDefinition> {
        self.entries
            .iter()
            .map(|entry| entry.definition.clone())
            .collect()
    }

    /// Runs a reply's calls and gives one output for each, in their order.
    ///
    /// They run one after another, since a later call often depends on an earlier one.
    pub async fn run(&self, calls: &[ToolCall]) -> Vec<Output> {
        let mut outputs = Vec::with_capacity(calls.len());
        for call in calls {
            outputs.push(self.run_one(call).await);
        }
        outputs
    }

    async fn run_one(&self, call: &ToolCall) -> Output {
        let name = call.name();
        let Some(entry) = self.find(name) else {
            let names = self.names().join(", ");
            return Output::error(format!("There is no tool `{name}`. Use one of: {names}."));
        };
        let approved_call = async {
            if let Some(approve) = &self.approval
                && !approve(call.clone()).await
            {
                return Output::error(
                    "The user declined this call, so it did not run. Ask what they want instead.",
                );
            }
            entry.tool.call_boxed(call.arguments()).await
        };
        // Every call needs its result, or the provider refuses the next request.
        let outcome = AssertUnwindSafe(approved_call).catch_unwind().await;
        outcome.unwrap_or_else(|_| {
            Output::error(format!(
                "The tool `{name}` crashed. Check its effects, and try another way."
            ))
        })
    }

    fn find(&self, name: &str) -> Option<&Entry> {
        self.entries
            .iter()
            .find(|entry| entry.definition.name() == name)
    }

    fn names(&self) -> Vec<&str> {
        self.entries
            .iter()
            .map(|entry| entry.definition.name())
            .collect()
    }
}

impl fmt::Debug for Toolbox {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Toolbox").field(&self.names()).finish()
    }
}
