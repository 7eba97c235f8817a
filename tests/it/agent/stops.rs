//! The loop is stopped at every point where it can be, and resumed from its last save.

use std::{
    collections::HashMap,
    sync::atomic::{AtomicUsize, Ordering},
};

use dsh_mimic::{
    ToolCall,
    agent::{Control, Outcome},
    tools::Approval,
};
use dsh_mimic_mock::RecordedRequest;
use proptest::prelude::*;
use tokio::sync::Notify;

use super::*;
use crate::support::seeded;

const MESSAGE: &str = "do the jobs";
/// A person approves the first of these jobs, and denies the second.
const APPROVED: usize = 1;
const DENIED: usize = 2;

#[derive(Clone, Copy, Debug)]
enum Stop {
    Crash,
    Cancel,
}

/// What outlives a crash, and the count of the points passed.
struct World {
    stop: Stop,
    stop_at: usize,
    passed: AtomicUsize,
    control: Mutex<Option<Control>>,
    crashed: Notify,
    done: Mutex<Vec<String>>,
    saved: Mutex<String>,
}

impl World {
    async fn pass_point(&self) {
        if self.passed.fetch_add(1, Ordering::Relaxed) == self.stop_at {
            match self.stop {
                Stop::Cancel => self.control.lock().unwrap().as_ref().unwrap().cancel(),
                Stop::Crash => {
                    self.crashed.notify_one();
                    std::future::pending().await
                }
            }
        }
        tokio::task::yield_now().await;
    }

    /// `do N` has an effect, and `check N` says whether it had.
    async fn bash(self: Arc<Self>, command: String) -> &'static str {
        let (verb, job) = command.split_once(' ').unwrap();
        self.pass_point().await;
        if verb == "do" {
            self.done.lock().unwrap().push(job.into());
        }
        self.pass_point().await;
        let is_done = self.done.lock().unwrap().iter().any(|done| done == job);
        if is_done { "done" } else { "not yet" }
    }

    async fn save(&self, saved: String) -> std::io::Result<()> {
        self.pass_point().await;
        *self.saved.lock().unwrap() = saved;
        self.pass_point().await;
        Ok(())
    }

    fn last_save(&self) -> Chat {
        self.saved.lock().unwrap().parse().unwrap()
    }

    /// A bot's whole day. It sends its message again only if no save has it, or it was given back.
    async fn serve(&self, agent: &Agent) -> Outcome {
        let mut is_accepted = false;
        loop {
            let outcome = self.live(agent, is_accepted).await;
            let is_saved = texts(&self.last_save(), Role::User).contains(&MESSAGE.into());
            match outcome {
                Some(outcome) if outcome.end() == End::Finished => return outcome,
                Some(outcome) => is_accepted = outcome.unsent().is_empty(),
                None => is_accepted |= is_saved,
            }
            assert_eq!(is_saved, is_accepted);
        }
    }

    /// One life of the process. Gives its outcome, unless it crashed.
    async fn live(&self, agent: &Agent, is_accepted: bool) -> Option<Outcome> {
        let mut chat = self.last_save();
        let task = match chat.waiting_call().cloned() {
            Some(call) => {
                let approval = Approval::from(job_of(call.arguments()) != DENIED);
                agent.resume(&mut chat).with_approval(call.id(), approval)
            }
            None if is_accepted => agent.resume(&mut chat),
            None => agent.run(&mut chat, MESSAGE),
        };
        let task = task.with_save(|chat| self.save(serde_json::to_string(chat).unwrap()));
        *self.control.lock().unwrap() = Some(task.control());
        let mut events = task.events();
        let working = async {
            loop {
                self.pass_point().await;
                if let Event::Done(outcome) = events.try_next().await.unwrap().unwrap() {
                    break *outcome;
                }
            }
        };
        tokio::select! {
            end = working => Some(end),
            () = self.crashed.notified() => None,
        }
    }
}

fn job_of(arguments: &str) -> usize {
    arguments
        .trim_matches(|c: char| !c.is_numeric())
        .parse()
        .unwrap()
}

/// A model that believes what its history says, and checks a call that may have run.
fn model(request: &RecordedRequest, jobs: usize, at_once: &[usize]) -> MockReply {
    let body = request.json();
    let messages = body["messages"].as_array().unwrap();
    if messages.last().unwrap()["content"] == "hello" {
        return MockReply::text("An earlier task's answer.");
    }
    let (mut job_by_id, mut result_of) = (HashMap::new(), HashMap::new());
    for message in messages {
        for call in message["tool_calls"].as_array().into_iter().flatten() {
            let arguments = call["function"]["arguments"].as_str().unwrap();
            let job = job_of(arguments);
            job_by_id.insert(
                call["id"].as_str().unwrap(),
                (job, arguments.contains("check")),
            );
        }
        if let Some(id) = message["tool_call_id"].as_str() {
            let (job, was_check) = job_by_id[id];
            result_of.insert(job, (message["content"].as_str().unwrap(), was_check));
        }
    }
    let next = (0..jobs).filter_map(|job| match result_of.get(&job) {
        Some(("done", _)) => None,
        Some((result, _)) if result.contains("declined") => None,
        Some((result, was_check))
            if result.contains("may have run") || (*was_check && *result != "not yet") =>
        {
            Some(format!("check {job}"))
        }
        _ => Some(format!("do {job}")),
    });
    let next: Vec<_> = next.take(at_once[messages.len() % at_once.len()]).collect();
    if next.is_empty() {
        MockReply::text("All done.")
    } else {
        calling(&next)
    }
}

async fn stop_everywhere(stop: Stop, jobs: usize, at_once: Vec<usize>) {
    let mock =
        MockProvider::builder().with_responder(move |request| model(request, jobs, &at_once));
    let mock = mock.start().await.unwrap();
    let client = builder(&mock).build().unwrap();
    let mut earlier = Chat::new();
    agent(&mock, toolbox().0)
        .run(&mut earlier, "hello")
        .await
        .unwrap();
    let earlier = json!(earlier).to_string();
    for stop_at in 0.. {
        let world = Arc::new(World {
            stop,
            stop_at,
            passed: 0.into(),
            control: Mutex::default(),
            crashed: Notify::new(),
            done: Mutex::default(),
            saved: Mutex::new(earlier.clone()),
        });
        let (in_tool, in_review) = (world.clone(), world.clone());
        let bash = tools::from_fn("bash", "", move |Bash { command }| {
            in_tool.clone().bash(command)
        });
        let toolbox = Toolbox::new()
            .with_tool(bash)
            .unwrap()
            .with_review(move |call: ToolCall| {
                let world = in_review.clone();
                async move {
                    world.pass_point().await;
                    let is_risky = [APPROVED, DENIED].contains(&job_of(call.arguments()));
                    if is_risky && call.arguments().contains("do ") {
                        Approval::Wait
                    } else {
                        Approval::Allow
                    }
                }
            });
        let agent = Agent::new(client.clone(), Options::new(MODEL), toolbox);

        let outcome = world.serve(&agent).await;
        assert_eq!(outcome.text(), "All done.", "{stop:?} at {stop_at}");
        assert_eq!(texts(&world.last_save(), Role::User), ["hello", MESSAGE]);
        let was_stopped = world.passed.load(Ordering::Relaxed) > stop_at;
        let mut done = world.done.lock().unwrap().clone();
        done.sort();
        assert_eq!(
            done,
            Vec::from_iter(
                (0..jobs)
                    .filter(|&job| job != DENIED)
                    .map(|job| job.to_string())
            ),
            "{stop:?} at {stop_at}"
        );
        if !was_stopped {
            assert!(stop_at > 7 * jobs);
            break;
        }
    }
    for request in mock.requests() {
        assert_eq!(request.refusal(), None);
        let is_first = request.json()["messages"][2].is_null();
        assert_eq!(request.tool_names().len(), if is_first { 2 } else { 1 });
    }
}

proptest! {
    #![proptest_config(seeded(3))]

    #[test]
    fn a_stopped_task_keeps_its_message_does_each_job_once_and_runs_no_denied_call(
        jobs in 3..6usize,
        at_once in prop::collection::vec(1..4usize, 3),
    ) {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        for stop in [Stop::Crash, Stop::Cancel] {
            runtime.block_on(stop_everywhere(stop, jobs, at_once.clone()));
        }
    }
}
