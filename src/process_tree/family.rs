//! Finds what a process started, wherever it has moved.

use std::{collections::HashSet, sync::Arc};

use rustix::process::{Pid, Signal, kill_process};

use super::procfs;

/// Where the search gives up on processes that fork faster than they can be ended.
const MAX_PASSES: usize = 100;

#[derive(Clone)]
pub(crate) struct Family {
    pub(crate) leader: Pid,
    /// A variable that every member inherits.
    pub(super) tag: Arc<str>,
}

impl Family {
    pub(crate) fn members(&self) -> HashSet<Pid> {
        let is_member = |&pid: &Pid| {
            procfs::status(pid).is_some_and(|status| {
                status.session == Some(self.leader)
                    || (!status.is_zombie && procfs::has_variable(pid, &self.tag))
            })
        };
        let candidates = procfs::possible_orphans().into_iter().chain([self.leader]);
        with_descendants(candidates.filter(is_member).collect())
    }
}

pub(crate) fn with_descendants(mut unvisited: Vec<Pid>) -> HashSet<Pid> {
    let mut found = HashSet::new();
    while let Some(pid) = unvisited.pop() {
        if found.insert(pid) {
            unvisited.extend(procfs::children(pid).unwrap_or_default());
        }
    }
    found
}

/// A process may fork or be adopted during a search, so this looks until two in a row find nothing new.
pub(crate) fn kill_all(search: impl Fn() -> HashSet<Pid>) -> HashSet<Pid> {
    let mut found = HashSet::new();
    let mut quiet_passes = 0;
    for _ in 0..MAX_PASSES {
        quiet_passes += 1;
        for pid in search() {
            if found.insert(pid) {
                // All stop before any dies: a script that saw its child die would take its next step.
                let _already_gone = kill_process(pid, Signal::STOP);
                quiet_passes = 0;
            }
        }
        if quiet_passes == 2 {
            break;
        }
    }
    for &pid in &found {
        let _already_gone = kill_process(pid, Signal::KILL);
    }
    found
}
