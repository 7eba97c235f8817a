//! A tool of which each chat has its own.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex, PoisonError},
};

use super::CallContext;
use crate::{
    ToolDefinition,
    tools::{Output, Tool},
};

/// A tool that `make` makes anew for each chat, so that no user sees another's state. A `Shell` needs none.
///
/// A chat is known by its conversation's id, so it keeps its tool when it is saved and opened again. The
/// tools of the last `capacity` chats are kept: an older one is dropped, and its chat gets a new one.
///
/// `make` is called at a chat's first call, and may read the [`CallContext`]. It is also called once with
/// no context, for the definition.
pub fn per_chat<T, F>(capacity: usize, make: F) -> impl Tool
where
    T: Tool,
    F: Fn() -> T + Send + Sync,
{
    PerChat {
        definition: make().definition(),
        make,
        capacity,
        tools: Mutex::default(),
    }
}

struct PerChat<T, F> {
    definition: ToolDefinition,
    make: F,
    capacity: usize,
    /// By conversation, the latest first. Calls from outside a task share one.
    tools: Mutex<VecDeque<(Option<String>, Arc<T>)>>,
}

impl<T, F: Fn() -> T> PerChat<T, F> {
    fn current(&self) -> Arc<T> {
        let chat = CallContext::current().map(|context| context.conversation_id);
        let mut tools = self.tools.lock().unwrap_or_else(PoisonError::into_inner);
        let known = tools.iter().position(|(id, _)| *id == chat);
        let tool = match known.and_then(|at| tools.remove(at)) {
            Some((_, tool)) => tool,
            None => Arc::new((self.make)()),
        };
        tools.push_front((chat, tool.clone()));
        tools.truncate(self.capacity);
        tool
    }
}

impl<T: Tool, F: Fn() -> T + Send + Sync> Tool for PerChat<T, F> {
    fn definition(&self) -> ToolDefinition {
        self.definition.clone()
    }

    async fn call(&self, arguments: &str) -> Output {
        self.current().call(arguments).await
    }
}
