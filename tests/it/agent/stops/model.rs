//! A model that works through numbered jobs in one folder, and believes what its history says.

use std::collections::HashMap;

use dsh_mimic_mock::{MockReply, RecordedRequest};

use crate::agent::calling;

/// Each job appends a line to it, in the shell's folder.
pub(super) const LOG: &str = "log.txt";

pub(super) struct Model {
    pub(super) jobs: usize,
    /// How many calls a reply has, in turn.
    pub(super) at_once: Vec<usize>,
    /// The command that enters the folder of the jobs.
    pub(super) cd: String,
}

/// The job that a command, or a call's arguments, does or checks.
pub(super) fn job_of(command: &str) -> Option<usize> {
    command.split_once("job ")?.1[..1].parse().ok()
}

impl Model {
    /// Its answer names the messages that it answers.
    pub(super) fn reply(&self, request: &RecordedRequest) -> MockReply {
        let body = request.json();
        let messages = body["messages"].as_array().unwrap();
        if messages.last().unwrap()["content"] == "hello" {
            return MockReply::text("An earlier task's answer.");
        }
        let (mut commands, mut result_of, mut asked) = (HashMap::new(), HashMap::new(), Vec::new());
        let mut is_in_folder = false;
        for message in messages {
            let content = message["content"].as_str().unwrap_or_default();
            if message["role"] == "user" {
                asked.push(content);
            }
            for call in message["tool_calls"].as_array().into_iter().flatten() {
                let arguments = call["function"]["arguments"].as_str().unwrap();
                commands.insert(call["id"].as_str().unwrap(), arguments);
            }
            let Some(id) = message["tool_call_id"].as_str() else {
                continue;
            };
            match job_of(commands[id]) {
                Some(job) => {
                    result_of.insert(job, (content, commands[id].contains("grep")));
                    // It changes folder again only when it is told that the shell was lost.
                    is_in_folder &= !content.contains("shell");
                }
                None => is_in_folder = content == "done",
            }
        }
        let jobs = (0..self.jobs).filter_map(|job| match result_of.get(&job) {
            Some(("done", _)) => None,
            Some((result, _)) if result.contains("user declined") => None,
            Some((result, was_check))
                if result.contains("may have run") || (*was_check && *result != "not yet") =>
            {
                Some(format!("grep -sh 'job {job}' {LOG} || true"))
            }
            _ => Some(format!("echo job {job} >> {LOG}")),
        });
        let mut next: Vec<_> = jobs.collect();
        if next.is_empty() {
            return MockReply::text(format!("All done: {}.", asked.join(", ")));
        }
        if !is_in_folder {
            next.insert(0, self.cd.clone());
        }
        next.truncate(self.at_once[messages.len() % self.at_once.len()]);
        calling(&next)
    }
}
