//! Tells the processes of a shell's latest call from the rest of its family.
//!
//! Each call stamps the shell with a random soft limit on file locks, which Linux does not enforce.
//! Whatever the call starts inherits it. A variable would not do: `/proc` shows none that a subshell
//! got after bash started, and `env -i` drops it.

use std::collections::HashSet;

use futures_util::future::BoxFuture;
use rustix::process::{Pid, Resource, Rlimit, Signal, kill_process, prlimit};
use tokio::task::spawn_blocking;

use super::Jobs;
use crate::process_tree::{
    family::{Family, kill_all, with_descendants},
    procfs,
};

#[derive(Clone)]
pub(super) struct StampedJobs {
    family: Family,
    /// The latest call's stamp.
    stamp: u64,
}

impl StampedJobs {
    pub(super) fn new(family: Family) -> Self {
        Self { family, stamp: 0 }
    }

    fn has_living_member(&self, except: &HashSet<Pid>) -> bool {
        let is_alive = |&pid: &Pid| procfs::status(pid).is_some_and(|status| !status.is_zombie);
        self.family.members().difference(except).any(is_alive)
    }

    fn end_latest_call(&self) -> bool {
        let is_stamped = |&pid: &Pid| procfs::lock_limit(pid) == Some(self.stamp);
        if !is_stamped(&self.family.leader) {
            return false;
        }
        // First, or it would go on to the command's next step.
        let _already_gone = kill_process(self.family.leader, Signal::KILL);
        let mut killed = kill_all(|| {
            let mut members = self.family.members();
            members.remove(&self.family.leader);
            with_descendants(members.into_iter().filter(is_stamped).collect())
        });
        killed.insert(self.family.leader);
        self.has_living_member(&killed)
    }

    fn in_background(&self, work: fn(&Self) -> bool) -> BoxFuture<'static, bool> {
        let jobs = self.clone();
        Box::pin(async move { spawn_blocking(move || work(&jobs)).await.unwrap_or(false) })
    }
}

impl Jobs for StampedJobs {
    fn begin_call(&mut self) {
        self.stamp = uuid::Uuid::new_v4().as_u64_pair().0 >> 1;
        let limit = Rlimit {
            current: Some(self.stamp),
            maximum: None,
        };
        // Without its stamp, a call that times out ends every job.
        let _unstamped = prlimit(Some(self.family.leader), Resource::Locks, limit);
    }

    fn end_call(&self) -> BoxFuture<'static, bool> {
        self.in_background(Self::end_latest_call)
    }

    fn are_running(&self) -> BoxFuture<'static, bool> {
        self.in_background(|jobs| jobs.has_living_member(&HashSet::new()))
    }
}
