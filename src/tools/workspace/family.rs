//! Finds and ends what a shell started, wherever it has moved.
//!
//! Each call stamps the shell with a random soft limit on file locks, which Linux does not enforce.
//! Whatever the call starts inherits it. A variable would not do: `/proc` shows none that a subshell
//! got after bash started, and `env -i` drops it.

use std::{collections::HashSet, sync::Arc};

use futures_util::future::BoxFuture;
use rustix::process::{Pid, Resource, Rlimit, Signal, kill_process, prlimit};
use tokio::{runtime::Handle, task::spawn_blocking};

use super::{Jobs, procfs};

/// Where the search gives up on processes that fork faster than they can be ended.
const MAX_PASSES: usize = 100;

#[derive(Clone)]
pub(super) struct Family {
    leader: Pid,
    /// A variable that every member inherits.
    tag: Arc<str>,
    /// The latest call's stamp.
    stamp: u64,
}

impl Family {
    pub(super) fn new(leader: Pid, tag: &str) -> Self {
        Self {
            leader,
            tag: tag.into(),
            stamp: 0,
        }
    }

    pub(super) fn end_in_background(&self) {
        // A runtime that shuts down drops the tasks that have not started, so the drop does the work.
        let ending = EndOnDrop(self.clone());
        if let Ok(runtime) = Handle::try_current() {
            runtime.spawn_blocking(move || drop(ending));
        }
    }

    fn members(&self) -> HashSet<Pid> {
        let is_member = |&pid: &Pid| {
            procfs::status(pid).is_some_and(|status| {
                status.session == Some(self.leader)
                    || (!status.is_zombie && procfs::has_variable(pid, &self.tag))
            })
        };
        let candidates = procfs::possible_orphans().into_iter().chain([self.leader]);
        with_descendants(candidates.filter(is_member).collect())
    }

    fn has_living_member(&self, except: &HashSet<Pid>) -> bool {
        let is_alive = |&pid: &Pid| procfs::status(pid).is_some_and(|status| !status.is_zombie);
        self.members().difference(except).any(is_alive)
    }

    fn end_latest_call(&self) -> bool {
        let is_stamped = |&pid: &Pid| procfs::lock_limit(pid) == Some(self.stamp);
        if !is_stamped(&self.leader) {
            return false;
        }
        // First, or it would go on to the command's next step.
        let _already_gone = kill_process(self.leader, Signal::KILL);
        let mut killed = kill_all(|| {
            let mut members = self.members();
            members.remove(&self.leader);
            with_descendants(members.into_iter().filter(is_stamped).collect())
        });
        killed.insert(self.leader);
        self.has_living_member(&killed)
    }

    fn in_background(&self, work: fn(&Self) -> bool) -> BoxFuture<'static, bool> {
        let family = self.clone();
        Box::pin(async move { spawn_blocking(move || work(&family)).await.unwrap_or(false) })
    }
}

impl Jobs for Family {
    fn begin_call(&mut self) {
        self.stamp = uuid::Uuid::new_v4().as_u64_pair().0 >> 1;
        let limit = Rlimit {
            current: Some(self.stamp),
            maximum: None,
        };
        // Without its stamp, a call that times out ends every job.
        let _unstamped = prlimit(Some(self.leader), Resource::Locks, limit);
    }

    fn end_call(&self) -> BoxFuture<'static, bool> {
        self.in_background(Self::end_latest_call)
    }

    fn are_running(&self) -> BoxFuture<'static, bool> {
        self.in_background(|family| family.has_living_member(&HashSet::new()))
    }
}

struct EndOnDrop(Family);

impl Drop for EndOnDrop {
    fn drop(&mut self) {
        kill_all(|| self.0.members());
    }
}

fn with_descendants(mut unvisited: Vec<Pid>) -> HashSet<Pid> {
    let mut found = HashSet::new();
    while let Some(pid) = unvisited.pop() {
        if found.insert(pid) {
            unvisited.extend(procfs::children(pid).unwrap_or_default());
        }
    }
    found
}

/// A process may fork or be adopted during a search, so this looks until two in a row find nothing new.
fn kill_all(search: impl Fn() -> HashSet<Pid>) -> HashSet<Pid> {
    let mut killed = HashSet::new();
    let mut quiet_passes = 0;
    for _ in 0..MAX_PASSES {
        quiet_passes += 1;
        for pid in search() {
            if killed.insert(pid) {
                let _already_gone = kill_process(pid, Signal::KILL);
                quiet_passes = 0;
            }
        }
        if quiet_passes == 2 {
            break;
        }
    }
    killed
}
