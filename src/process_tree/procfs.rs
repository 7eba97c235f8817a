//! What Linux tells about processes. One that is gone gives nothing.

use std::fs;

use rustix::process::{Pid, child_subreaper, getpid, getppid};

pub(crate) struct ProcessStatus {
    pub(crate) is_zombie: bool,
    pub(super) parent: Option<Pid>,
    pub(super) session: Option<Pid>,
}

pub(crate) fn status(pid: Pid) -> Option<ProcessStatus> {
    let stat = fs::read(path(pid, "stat")).ok()?;
    let after_name = str::from_utf8(&stat[memchr::memrchr(b')', &stat)?..]).ok()?;
    let field = |index| after_name.split(' ').nth(index);
    Some(ProcessStatus {
        is_zombie: field(1)? == "Z",
        parent: parse_pid(field(2)?),
        session: parse_pid(field(4)?),
    })
}

pub(super) fn has_variable(pid: Pid, name: &str) -> bool {
    fs::read(path(pid, "environ"))
        .is_ok_and(|all| memchr::memmem::find(&all, name.as_bytes()).is_some())
}

/// The soft limit on file locks, unless there is none.
#[cfg_attr(not(feature = "_tools"), allow(dead_code))]
pub(crate) fn lock_limit(pid: Pid) -> Option<u64> {
    let limits = fs::read_to_string(path(pid, "limits")).ok()?;
    let (_, values) = limits.split_once("Max file locks")?;
    values.split_whitespace().next()?.parse().ok()
}

/// `None` also where the kernel was built without these lists.
pub(super) fn children(pid: Pid) -> Option<Vec<Pid>> {
    let threads = fs::read_dir(path(pid, "task")).ok()?.flatten();
    let lists =
        threads.filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok());
    let all = lists.reduce(|all, list| all + " " + &list)?;
    Some(all.split_whitespace().filter_map(parse_pid).collect())
}

/// Every process that may be an orphan of one that we started.
///
/// Only init or one of our ancestors can adopt it, so other shells and their jobs are not looked at.
pub(super) fn possible_orphans() -> Vec<Pid> {
    children_of_adopters().unwrap_or_else(|| {
        let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
        entries
            .filter_map(|entry| parse_pid(entry.file_name().to_str()?))
            .collect()
    })
}

fn children_of_adopters() -> Option<Vec<Pid>> {
    let mut found = children(Pid::INIT)?;
    let mut next = match child_subreaper().ok()? {
        Some(_) => Some(getpid()),
        None => getppid(),
    };
    while let Some(adopter) = next.filter(|pid| !pid.is_init()) {
        found.extend(children(adopter)?);
        next = status(adopter)?.parent;
    }
    Some(found)
}

fn path(pid: Pid, file: &str) -> String {
    format!("/proc/{}/{file}", pid.as_raw_nonzero())
}

fn parse_pid(text: &str) -> Option<Pid> {
    Pid::from_raw(text.parse().ok().filter(|&id| id > 0)?)
}
