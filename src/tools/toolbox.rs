use std::{fmt, panic::AssertUnwindSafe, sync::Arc};

use futures_util::{FutureExt, future::BoxFuture};
use serde_json::{Map, Value};

use super::{Approval, Output, Tool, head, scope::CallScope};
use crate::{
    ToolCall, ToolDefinition, conversation::shell_record::ShellRecords,
    minimal::arguments::unwrapped,
};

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
struct ToolEntry {
    definition: ToolDefinition,
    tool: Arc<dyn BoxedTool>,
}

type Review = Arc<dyn Fn(ToolCall) -> BoxFuture<'static, Approval> + Send + Sync>;

/// About 25,000 tokens.
const DEFAULT_MAX_OUTPUT: usize = 100_000;

/// An agent's tools. Clones share them.
#[derive(Clone, Default)]
pub struct Toolbox {
    entries: Vec<ToolEntry>,
    reviews: Vec<Review>,
    max_output: Option<usize>,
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
    pub fn with_tool(mut self, tool: impl Tool + 'static) -> Result<Self, DuplicateTool> {
        let definition = tool.definition();
        if self.find(definition.name()).is_some() {
            return Err(DuplicateTool(definition.name().to_owned()));
        }
        self.entries.push(ToolEntry {
            definition,
            tool: Arc::new(tool),
        });
        Ok(self)
    }

    /// [`with_review`](Self::with_review) for a plain yes or no.
    pub fn with_approval<F>(self, approve: impl Fn(ToolCall) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = bool> + Send + 'static,
    {
        self.with_review(move |call| approve(call).map(Approval::from))
    }

    /// Asks `review` before each call. It can allow the call, deny it with a reason, change its
    /// arguments, or leave it for a person to decide later.
    ///
    /// Reviews add up. They are asked in order, and the strictest answer wins: a denial, then a wait,
    /// then a change. Changed arguments must pass the other reviews too. Where there are several, they
    /// are asked again when a person allows a call, and that decision answers each wait.
    ///
    /// The arguments are the model's text, and may be malformed. Deny what you can't read, since a
    /// tool may be more lenient than your review.
    pub fn with_review<F>(mut self, review: impl Fn(ToolCall) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Approval> + Send + 'static,
    {
        self.reviews
            .push(Arc::new(move |call| review(call).boxed()));
        self
    }

    /// The most characters of a tool's output that the model gets. A longer one keeps its start and its
    /// end, with a note between them. The default is 100,000.
    pub fn with_max_output(mut self, characters: usize) -> Self {
        self.max_output = Some(characters);
        self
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
        let mut shells = ShellRecords::new();
        for (at, call) in calls.iter().enumerate() {
            outputs.push(match self.review(call, None).await {
                Reviewed::Approved(approved) => {
                    let scope = CallScope::in_reply(call, &calls[..at], shells);
                    let output;
                    (output, shells) = scope.enter(approved.run()).await;
                    output
                }
                Reviewed::Refused(refusal) => refusal,
                Reviewed::Waiting => {
                    Output::error("This call needs a person's approval, so it did not run.")
                }
            });
        }
        outputs
    }

    /// What becomes of a call. A `decision` that is given answers the review that had it wait.
    pub(crate) async fn review(&self, call: &ToolCall, decision: Option<Approval>) -> Reviewed {
        let name = call.name();
        let Some(entry) = self.find(name) else {
            let names = self.names().join(", ");
            return Reviewed::Refused(Output::error(format!(
                "There is no tool `{name}`. Use one of: {names}."
            )));
        };
        let call = &without_wrapper(call, &entry.definition);
        let approval = caught(name, self.ask_reviews(call, decision)).await;
        let arguments = match approval {
            Ok(Approval::Allow) => call.arguments().to_owned(),
            Ok(Approval::Change(arguments)) => arguments,
            Ok(Approval::Wait) => return Reviewed::Waiting,
            Ok(Approval::Deny(reason)) => {
                let declined = format!("The user declined this call, so it did not run. {reason}");
                return Reviewed::Refused(Output::error(declined.trim_end()));
            }
            Err(crash) => return Reviewed::Refused(crash),
        };
        Reviewed::Approved(Approved {
            tool: entry.tool.clone(),
            is_changed: arguments != call.arguments(),
            call: ToolCall::new(call.id(), name, arguments),
            max_output: self.max_output.unwrap_or(DEFAULT_MAX_OUTPUT),
        })
    }

    async fn ask_reviews(&self, call: &ToolCall, decision: Option<Approval>) -> Approval {
        let is_decided = decision.is_some();
        let arguments = match decision {
            // A lone review is the one that had the call wait.
            Some(decision) if self.reviews.len() <= 1 => return decision,
            Some(decision @ (Approval::Deny(_) | Approval::Wait)) => return decision,
            Some(Approval::Change(arguments)) => arguments,
            Some(Approval::Allow) | None => call.arguments().to_owned(),
        };
        let mut call = ToolCall::new(call.id(), call.name(), arguments);
        let (mut must_wait, mut last_to_change) = (false, 0);
        for (place, review) in self.reviews.iter().enumerate() {
            match review(call.clone()).await {
                Approval::Change(arguments) if arguments != call.arguments() => {
                    call = ToolCall::new(call.id(), call.name(), arguments);
                    last_to_change = place;
                }
                Approval::Allow | Approval::Change(_) => {}
                Approval::Wait => must_wait = true,
                denial @ Approval::Deny(_) => return denial,
            }
        }
        // These have not seen the arguments that would run.
        for review in &self.reviews[..last_to_change] {
            match review(call.clone()).await {
                Approval::Change(arguments) if arguments != call.arguments() => {
                    return Approval::Deny("Its reviews ask for different arguments.".into());
                }
                Approval::Allow | Approval::Change(_) => {}
                Approval::Wait => must_wait = true,
                denial @ Approval::Deny(_) => return denial,
            }
        }
        if must_wait && !is_decided {
            return Approval::Wait;
        }
        Approval::Change(call.arguments().to_owned())
    }

    fn find(&self, name: &str) -> Option<&ToolEntry> {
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

/// Some servers wrap the arguments in a lone key. The review must see what the tool will act on.
fn without_wrapper(call: &ToolCall, tool: &ToolDefinition) -> ToolCall {
    let inner = unwrapped(call.arguments());
    if inner == call.arguments() || !inner.trim_start().starts_with('{') {
        return call.clone();
    }
    let outer: Map<String, Value> = serde_json::from_str(call.arguments()).unwrap_or_default();
    let schema: Value = tool.parameters().parse().unwrap_or_default();
    let is_wrapper = schema["properties"]
        .as_object()
        .is_some_and(|known| !known.is_empty() && !outer.keys().any(|key| known.contains_key(key)));
    if is_wrapper {
        ToolCall::new(call.id(), call.name(), inner)
    } else {
        call.clone()
    }
}

pub(crate) enum Reviewed {
    Approved(Approved),
    /// With the output of a call that may not run.
    Refused(Output),
    Waiting,
}

pub(crate) struct Approved {
    tool: Arc<dyn BoxedTool>,
    call: ToolCall,
    is_changed: bool,
    max_output: usize,
}

impl Approved {
    #[cfg_attr(not(feature = "agent"), allow(dead_code))]
    pub(crate) fn call(&self) -> &ToolCall {
        &self.call
    }

    pub(crate) async fn run(self) -> Output {
        let arguments = self.call.arguments();
        let outcome = caught(self.call.name(), self.tool.call_boxed(arguments)).await;
        let (Ok(output) | Err(output)) = outcome;
        let output = output.map_text(|text| cut(text, self.max_output));
        if !self.is_changed {
            return output;
        }
        // The history keeps the model's own call, so it learns of the change here.
        output.map_text(|text| format!("The user changed the arguments to {arguments}\n\n{text}"))
    }
}

fn cut(text: String, limit: usize) -> String {
    let length = text.chars().count();
    if length <= limit {
        return text;
    }
    let left_out = length - limit;
    let start = head(&text, limit / 2);
    let end = &text[head(&text, limit / 2 + left_out).len()..];
    format!(
        "{start}\n[{left_out} of this output's {length} characters are left out here. \
         Ask for a smaller part if you need them.]\n{end}"
    )
}

/// Every call needs its result, or the provider refuses the next request.
async fn caught<T>(name: &str, future: impl Future<Output = T>) -> Result<T, Output> {
    AssertUnwindSafe(future).catch_unwind().await.map_err(|_| {
        Output::error(format!(
            "The tool `{name}` crashed. Check its effects, and try another way."
        ))
    })
}

impl fmt::Debug for Toolbox {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Toolbox").field(&self.names()).finish()
    }
}
