//! The handle that ties requests to one conversation.
//!
//! `stage` has the stages and their transitions, and `saved` the stored form. `shell_record` is
//! what a chat saves about its shell.

pub(crate) mod saved;
#[cfg_attr(not(feature = "shell"), allow(dead_code))]
pub(crate) mod shell_record;
mod stage;

use std::{
    fmt,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

pub use stage::Stage;
pub(crate) use stage::StageEvent;

/// One conversation's id and stage. Put a clone in the extensions of each of its requests.
///
/// Clones share their state. It saves through serde, and resumes through serde or `parse`, which
/// also takes the BOM that an editor may have added:
///
/// ```
/// use dsh_mimic::{Conversation, Stage};
///
/// let saved = r#"{"schema":1,"id":"c1","route":"deepseek/deepseek-v4-pro","stage":"execute"}"#;
/// let conversation: Conversation = saved.parse()?;
/// assert_eq!(conversation.stage(), Stage::Execute);
/// assert_eq!(serde_json::to_string(&conversation)?, saved);
/// # Ok::<(), serde_json::Error>(())
/// ```
#[derive(Clone)]
pub struct Conversation(Arc<SharedConversation>);

struct SharedConversation {
    id: String,
    state: Mutex<ConversationState>,
    /// What other parts keep for as long as the conversation lives. It is never saved.
    attachments: Mutex<http::Extensions>,
}

#[derive(Clone)]
struct ConversationState {
    stage: Stage,
    route: Option<String>,
    /// Counts resets, so that a reply to a request from before one promotes nothing.
    epoch: u64,
}

impl Conversation {
    /// A new conversation with a random id.
    pub fn new() -> Self {
        Self::starting(None, Stage::Fresh, None)
    }

    /// A new conversation under an id of your own, such as a session's.
    pub fn from_id(id: impl Into<String>) -> Self {
        Self::starting(Some(id.into()), Stage::Fresh, None)
    }

    /// A conversation that is never rewritten, as for a subagent that is exempt.
    pub fn native() -> Self {
        Self::starting(None, Stage::Native, None)
    }

    fn starting(id: Option<String>, stage: Stage, route: Option<String>) -> Self {
        Self(Arc::new(SharedConversation {
            id: id
                .filter(|id| !id.is_empty())
                .unwrap_or_else(|| uuid::Uuid::new_v4().to_string()),
            state: Mutex::new(ConversationState {
                stage,
                route,
                epoch: 0,
            }),
            attachments: Mutex::default(),
        }))
    }

    /// The id, which stays the same through saving and resets.
    pub fn id(&self) -> &str {
        &self.0.id
    }

    /// The stage now.
    pub fn stage(&self) -> Stage {
        self.state().stage
    }

    /// Returns to [`Stage::Fresh`], to regenerate the first turn.
    ///
    /// If an assistant message or a compaction's summary is left, the next request makes the
    /// conversation native.
    pub fn reset(&self) {
        let mut state = self.state();
        state.stage = state.stage.after(StageEvent::Reset);
        state.route = None;
        state.epoch += 1;
    }

    fn state(&self) -> MutexGuard<'_, ConversationState> {
        self.0.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Reads and moves the stage in one step, so that concurrent requests agree.
    pub(crate) fn advance<T>(
        &self,
        route: &str,
        step: impl FnOnce(Stage) -> (Stage, T),
    ) -> (Ticket, T) {
        let mut state = self.state();
        let (stage, outcome) = step(state.stage);
        if stage != state.stage {
            state.stage = stage;
            state.route = Some(route.to_owned());
        }
        (self.ticket(&state), outcome)
    }

    fn ticket(&self, state: &ConversationState) -> Ticket {
        Ticket {
            conversation: self.clone(),
            epoch: state.epoch,
        }
    }

    /// A copy to try a turn on, and the ticket that takes its result back.
    #[cfg_attr(not(feature = "client"), allow(dead_code))]
    pub(crate) fn fork(&self) -> (Self, Ticket) {
        let state = self.state();
        let copy = Self::starting(Some(self.0.id.clone()), state.stage, state.route.clone());
        (copy, self.ticket(&state))
    }

    /// A conversation of its own, in the same stage.
    #[cfg_attr(not(feature = "client"), allow(dead_code))]
    pub(crate) fn branch(&self) -> Self {
        let state = self.state();
        Self::starting(None, state.stage, state.route.clone())
    }

    /// Whether it was made native, as against having become so at a request.
    #[cfg_attr(not(feature = "client"), allow(dead_code))]
    pub(crate) fn is_exempt(&self) -> bool {
        let state = self.state();
        state.stage == Stage::Native && state.route.is_none()
    }

    /// The one value of this type that lives with the conversation.
    #[cfg_attr(not(feature = "async-openai"), allow(dead_code))]
    pub(crate) fn attachment<T: Clone + Default + Send + Sync + 'static>(&self) -> T {
        let attachments = self.0.attachments.lock();
        let mut attachments = attachments.unwrap_or_else(PoisonError::into_inner);
        attachments.get_or_insert_default::<T>().clone()
    }
}

impl Default for Conversation {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Conversation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Conversation")
            .field("id", &self.id())
            .field("stage", &self.stage())
            .finish()
    }
}

/// The right to move a conversation on when a reply comes. A reset voids it.
#[derive(Clone, Debug)]
pub(crate) struct Ticket {
    conversation: Conversation,
    epoch: u64,
}

impl Ticket {
    pub(crate) fn promote(self) {
        let mut state = self.conversation.state();
        let next = state.stage.after(StageEvent::PromotingReply);
        if state.epoch == self.epoch && next != state.stage {
            state.stage = next;
            drop(state);
            tracing::debug!(conversation = self.conversation.id(), "promoted");
        }
    }

    /// Takes on the stage that a fork has reached.
    #[cfg_attr(not(feature = "client"), allow(dead_code))]
    pub(crate) fn adopt(self, fork: &Conversation) {
        let ConversationState { stage, route, .. } = fork.state().clone();
        let mut state = self.conversation.state();
        if state.epoch == self.epoch {
            state.stage = stage;
            state.route = route;
        }
    }
}
