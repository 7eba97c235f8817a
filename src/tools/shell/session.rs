//! One bash process, and the framing that tells a command's output from the next one's.
//!
//! bash reads a script from its stdin. Each command is one quoted word for `eval`, so no text can
//! leave a quote or a here-document open. A random mark and a status follow its output. Both
//! go to a descriptor that the command never sees, and its own streams are restored after it, so
//! `exec >file` and `set -x` can't hide or fake the mark.

use std::{pin::Pin, time::Duration};

use futures_util::{FutureExt, future::BoxFuture};
use memchr::memmem::Finder;
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt},
    sync::{mpsc, oneshot},
    time::{sleep, timeout},
};

use super::capture::{Capture, Unshown};
use crate::tools::{Process, workspace::Jobs};

/// Rare in output, so that the reader seldom has to hold bytes back.
const MARK_START: char = '\x1e';
/// The most bytes to hold back for a status that has begun.
const MAX_STATUS: usize = 64 << 10;
/// How long to read on after the shell has ended, in case something still holds its pipe.
const LAST_OUTPUT_WAIT: Duration = Duration::from_millis(500);

/// What the shell reports after a command, as three fields that each end in NUL.
pub(super) struct CommandStatus {
    pub(super) code: i32,
    pub(super) folder: String,
    pub(super) previous_folder: Option<String>,
}

impl CommandStatus {
    /// With its length in bytes, or `None` if it has not all arrived.
    fn parse(bytes: &[u8]) -> Option<(Self, usize)> {
        let end = memchr::memchr_iter(0, bytes).nth(2)?;
        let text = String::from_utf8_lossy(&bytes[..end]);
        let mut fields = text.split('\0').map(String::from);
        let status = Self {
            code: fields.next()?.parse().unwrap_or(1),
            folder: fields.next()?,
            previous_folder: fields.next().filter(|folder| !folder.is_empty()),
        };
        Some((status, end + 1))
    }
}

pub(super) enum CommandEnding {
    Finished(Session, CommandStatus),
    Exited(Option<i32>),
    /// With the ended session, if jobs of its earlier calls run on. They end when it is dropped.
    TimedOut(Duration, Option<Session>),
}

pub(super) struct Session {
    stdin: Pin<Box<dyn AsyncWrite + Send>>,
    exit: BoxFuture<'static, Option<i32>>,
    jobs: Option<Box<dyn Jobs>>,
    unshown: Unshown,
    id: String,
    mark: String,
    /// What must run before the first command.
    setup: &'static str,
    /// Each command's output and status. It closes at the end of the output.
    reports: mpsc::Receiver<(Capture, CommandStatus)>,
    /// Dropping it stops the reader.
    _reading: oneshot::Sender<()>,
}

impl Session {
    pub(super) fn new(process: Process, unshown: Unshown) -> Self {
        let mark = format!("{MARK_START}{}", uuid::Uuid::new_v4().simple());
        let (report, reports) = mpsc::channel(1);
        let (reading, stop) = oneshot::channel();
        // It reads between calls too, or a background job would stall on a full pipe.
        tokio::spawn(read_reports(
            process.stdout,
            mark.clone(),
            unshown.clone(),
            report,
            stop,
        ));
        Self {
            stdin: process.stdin,
            exit: process.exit,
            jobs: process.jobs,
            unshown,
            id: uuid::Uuid::new_v4().simple().to_string(),
            mark,
            setup: "exec 63>&1 >/dev/null 2>&1\n",
            reports,
            _reading: reading,
        }
    }

    pub(super) fn id(&self) -> &str {
        &self.id
    }

    /// Moves a new shell to where an earlier one was, if it can.
    pub(super) async fn enter(
        self,
        folder: &str,
        previous: Option<&str>,
        limit: Duration,
    ) -> Option<Self> {
        let set_previous = match previous {
            Some(previous) => format!("OLDPWD={}", quoted(previous)),
            None => "unset OLDPWD".into(),
        };
        // `cd ''` would succeed, and stay in the root.
        let folder = quoted(folder);
        let command = format!("[ -d {folder} ] && cd -- {folder} 2>/dev/null && {set_previous}");
        let unshown = self.unshown.clone();
        let (capture, ending) = self.run(&command, Some(limit)).await;
        unshown.put_back(capture);
        match ending {
            CommandEnding::Finished(session, CommandStatus { code: 0, .. }) => Some(session),
            _ => None,
        }
    }

    /// Once this is true, the session must be dropped.
    pub(super) fn has_ended(&mut self) -> bool {
        self.reports.is_closed() || (&mut self.exit).now_or_never().is_some()
    }

    pub(super) async fn has_jobs(&mut self) -> bool {
        match self.jobs.as_deref().map(Jobs::are_running) {
            Some(are_running) => are_running.await,
            None => false,
        }
    }

    pub(super) async fn run(
        mut self,
        command: &str,
        limit: Option<Duration>,
    ) -> (Capture, CommandEnding) {
        let script = self.script(command);
        let limit = limit.unwrap_or(Duration::MAX);
        if let Some(jobs) = &mut self.jobs {
            jobs.begin_call();
        }
        let finished = async {
            // A shell that can't be written to is about to exit, which is reported below.
            if self.stdin.write_all(script.as_bytes()).await.is_ok() {
                drop(self.stdin.flush().await);
            }
            match self.reports.recv().await {
                Some(report) => report,
                None => std::future::pending().await,
            }
        };
        let ending = tokio::select! {
            biased;
            (capture, status) = finished => return (capture, CommandEnding::Finished(self, status)),
            code = &mut self.exit => CommandEnding::Exited(code),
            () = sleep(limit) => CommandEnding::TimedOut(limit, None),
        };

        if matches!(ending, CommandEnding::TimedOut(..))
            && let Some(has_spared_jobs) = self.jobs.as_deref().map(Jobs::end_call)
            && has_spared_jobs.await
        {
            let capture = last_output(&mut self.reports, &self.unshown).await;
            return (capture, CommandEnding::TimedOut(limit, Some(self)));
        }
        drop(self.exit);
        (last_output(&mut self.reports, &self.unshown).await, ending)
    }

    fn script(&mut self, command: &str) -> String {
        let setup = std::mem::take(&mut self.setup);
        let command = quoted(command);
        // In two halves, so that no trace of this script holds the mark.
        let (left, right) = self.mark.split_at(self.mark.len() / 2);
        // `&& :` keeps `set -e` from ending the shell over a status that it would have let pass.
        // The report has a line of its own, because some errors make bash drop the rest of a line.
        format!(
            "{setup}\\builtin eval -- {command} </dev/null >&63 2>&1 63>&- && :\n\
             __dsh_code=$?;\\unset -f builtin;\\builtin set +eu +o pipefail;\
             \\builtin printf '%s%s%s\\0%s\\0%s\\0' {left} {right} \
             \"$__dsh_code\" \"$PWD\" \"$OLDPWD\" >&63\n"
        )
    }
}

fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

async fn last_output(
    reports: &mut mpsc::Receiver<(Capture, CommandStatus)>,
    unshown: &Unshown,
) -> Capture {
    match timeout(LAST_OUTPUT_WAIT, reports.recv()).await {
        Ok(Some((capture, _))) => capture,
        _ => unshown.take(),
    }
}

async fn read_reports(
    mut stdout: Pin<Box<dyn AsyncRead + Send>>,
    mark: String,
    unshown: Unshown,
    reports: mpsc::Sender<(Capture, CommandStatus)>,
    mut stop: oneshot::Receiver<()>,
) {
    let finder = Finder::new(&mark);
    let mut unread = Vec::with_capacity(128 << 10);
    while tokio::select! {
        biased;
        _ = &mut stop => return,
        count = stdout.read_buf(&mut unread) => count.is_ok_and(|count| count > 0),
    } {
        while let Some(at) = finder.find(&unread)
            && let Some((status, length)) = CommandStatus::parse(&unread[at + mark.len()..])
        {
            unshown.push(&unread[..at]);
            unread.drain(..at + mark.len() + length);
            if reports.send((unshown.take(), status)).await.is_err() {
                return;
            }
        }
        // The last bytes may be the start of a report.
        let tail = unread.len().saturating_sub(mark.len() + MAX_STATUS);
        let settled = finder
            .find(&unread[tail..])
            .map(|at| tail + at)
            .or_else(|| {
                let tail = unread.len().saturating_sub(mark.len());
                memchr::memrchr(MARK_START as u8, &unread[tail..]).map(|at| tail + at)
            });
        let settled = settled.unwrap_or(unread.len());
        unshown.push(&unread[..settled]);
        unread.drain(..settled);
    }
    unshown.push(&unread);
}
