//! A bot, its store and its shell, with a count of the points at which its task waits.

use std::{
    future::pending,
    path::PathBuf,
    sync::{Arc, Mutex},
};

use dsh_mimic::{
    ToolCall,
    agent::{Agent, CallContext, Control, End, Error, Event, Outcome},
    client::{Chat, Client, Message, Options, Role, StaleChat},
    tools::{self, Approval, LocalWorkspace, Shell, Tool, Toolbox},
};
use futures_util::TryStreamExt;
use serde_json::json;
use tokio::sync::Notify;

use super::model::job_of;
use crate::{
    agent::{Bash, texts},
    support::MODEL,
};

/// A person approves the first of these jobs, and denies the second.
const APPROVED: usize = 1;
pub(super) const DENIED: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Stop {
    /// The task, its chat and its shell are lost.
    Crash,
    /// The task is dropped, and the next one has the same chat and shell.
    Drop,
    Cancel,
    /// The task stands still while another process works on a copy, opened this many points ago.
    Race {
        lag: usize,
    },
}

/// What outlives a crash.
pub(super) struct World {
    client: Client,
    root: PathBuf,
    stop: Stop,
    stop_at: usize,
    control: Mutex<Option<Control>>,
    dropped: Notify,
    rival_starts: Notify,
    rival_ends: Notify,
    saved: Mutex<String>,
    /// The save as it was at each point that was passed.
    pub(super) points: Mutex<Vec<String>>,
    pub(super) started_calls: Mutex<Vec<String>>,
}

impl World {
    pub(super) fn new(
        client: Client,
        root: PathBuf,
        saved: String,
        stop: Stop,
        stop_at: usize,
    ) -> Arc<Self> {
        Arc::new(Self {
            client,
            root,
            stop,
            stop_at,
            control: Mutex::default(),
            dropped: Notify::new(),
            rival_starts: Notify::new(),
            rival_ends: Notify::new(),
            saved: Mutex::new(saved),
            points: Mutex::default(),
            started_calls: Mutex::default(),
        })
    }

    async fn pass_point(&self) {
        let point = {
            let mut points = self.points.lock().unwrap();
            points.push(self.saved.lock().unwrap().clone());
            points.len() - 1
        };
        if point == self.stop_at {
            match self.stop {
                Stop::Cancel => self.control.lock().unwrap().as_ref().unwrap().cancel(),
                Stop::Crash | Stop::Drop => {
                    self.dropped.notify_one();
                    pending().await
                }
                Stop::Race { .. } => {
                    self.rival_starts.notify_one();
                    self.rival_ends.notified().await;
                }
            }
        }
        tokio::task::yield_now().await;
    }

    /// A new process, and so a new shell.
    fn start_process(self: &Arc<Self>) -> Agent {
        let shell = Arc::new(Shell::new(LocalWorkspace::open(&self.root).unwrap()));
        let (in_tool, in_review) = (self.clone(), self.clone());
        let bash = tools::from_fn("bash", "", move |Bash { command }| {
            in_tool.clone().bash(shell.clone(), command)
        });
        let toolbox = Toolbox::new().with_tool(bash).unwrap();
        let toolbox = toolbox.with_review(move |call| in_review.clone().review(call));
        Agent::new(self.client.clone(), Options::new(MODEL), toolbox)
    }

    async fn review(self: Arc<Self>, call: ToolCall) -> Approval {
        self.pass_point().await;
        let is_risky = matches!(job_of(call.arguments()), Some(APPROVED | DENIED));
        if is_risky && call.arguments().contains("echo") {
            Approval::Wait
        } else {
            Approval::Allow
        }
    }

    async fn bash(self: Arc<Self>, shell: Arc<Shell>, command: String) -> String {
        let id = CallContext::current().unwrap().call_id().to_owned();
        self.started_calls.lock().unwrap().push(id);
        self.pass_point().await;
        let output = shell.call(&json!({"command": command}).to_string()).await;
        self.pass_point().await;
        if output.is_error() {
            output.text().into()
        } else if command.starts_with("grep") && !output.text().contains("job ") {
            "not yet".into()
        } else {
            "done".into()
        }
    }

    /// One conditional write.
    async fn save(&self, json: String, base: String) -> Result<(), StaleChat> {
        self.pass_point().await;
        if self.last_save().revision() != base {
            return Err(StaleChat);
        }
        *self.saved.lock().unwrap() = json;
        self.pass_point().await;
        Ok(())
    }

    pub(super) fn last_save(&self) -> Chat {
        self.saved.lock().unwrap().parse().unwrap()
    }

    /// Never ends.
    pub(super) async fn race(self: &Arc<Self>, message: &str) {
        if let Stop::Race { lag } = self.stop {
            self.rival_starts.notified().await;
            let copy = self.points.lock().unwrap()[self.stop_at.saturating_sub(lag)].parse();
            self.serve(copy.unwrap(), message).await;
            self.rival_ends.notify_one();
        }
        pending().await
    }

    /// A bot's whole day. It sends its message again only if no save has it, or it was given back. The
    /// process restarts after every task, unless that one was only dropped.
    pub(super) async fn serve(self: &Arc<Self>, mut chat: Chat, message: &str) {
        let (mut agent, mut is_accepted) = (self.start_process(), false);
        for _ in 0..30 {
            let is_sent = !is_accepted && chat.waiting_call().is_none();
            let ended = self
                .run_task(&agent, &mut chat, is_sent.then_some(message))
                .await;
            let is_saved = texts(&self.last_save(), Role::User).contains(&message.into());
            let is_kept = |unsent: &[Message]| !unsent.contains(&Message::user(message));
            is_accepted = match &ended {
                Some(Ok(outcome)) => (is_accepted || is_sent) && is_kept(outcome.unsent()),
                Some(Err(error)) => {
                    assert!(error.is_stale(), "{error}");
                    // Only a save that was dropped leaves a task unsure that it landed.
                    let is_unsure = self.stop == Stop::Drop;
                    ((is_accepted || is_sent) && is_kept(error.unsent())) || (is_unsure && is_saved)
                }
                None => is_accepted || is_saved,
            };
            assert_eq!(is_saved, is_accepted, "{:?} at {}", self.stop, self.stop_at);
            match ended {
                Some(Ok(outcome)) if outcome.end() == End::Finished && is_accepted => {
                    return assert!(outcome.text().contains(message), "{outcome:?}");
                }
                None if self.stop == Stop::Drop => {}
                _ => (agent, chat) = (self.start_process(), self.last_save()),
            }
        }
        panic!("{:?} at {} never ends: {chat:?}", self.stop, self.stop_at);
    }

    /// Gives how it ended, unless it was dropped.
    async fn run_task(
        &self,
        agent: &Agent,
        chat: &mut Chat,
        message: Option<&str>,
    ) -> Option<Result<Outcome, Error>> {
        let task = match (chat.waiting_call().cloned(), message) {
            (Some(call), _) => {
                let approval = Approval::from(job_of(call.arguments()) != Some(DENIED));
                agent.resume(chat).with_approval(call.id(), approval)
            }
            (None, Some(message)) => agent.run(chat, message),
            (None, None) => agent.resume(chat),
        };
        let task =
            task.with_save(|chat| self.save(json!(chat).to_string(), chat.base_revision().into()));
        *self.control.lock().unwrap() = Some(task.control());
        let mut events = task.events();
        let working = async {
            loop {
                self.pass_point().await;
                if let Some(Event::Done(outcome)) = events.try_next().await? {
                    break Ok(*outcome);
                }
            }
        };
        tokio::select! {
            ended = working => Some(ended),
            () = self.dropped.notified() => None,
        }
    }
}
