//! `serve` while its log and its journal are in trouble.

use std::{fs, time::Duration};

use dsh_mimic_mock::{Fault, MockProvider, MockReply};
use tokio::io::{AsyncBufReadExt, BufReader};

use super::*;
use crate::support::*;

/// Only a hang takes this long.
const PATIENCE: Duration = Duration::from_secs(20);

struct Served {
    home: Home,
    child: Child,
    mock: MockProvider,
    url: String,
    http: reqwest::Client,
}

impl Served {
    /// `setup` runs first, in the shell that becomes the proxy. Nobody reads its stderr.
    async fn start(setup: &str, script: Vec<MockReply>) -> Self {
        let (home, mock) = (Home::new(), MockProvider::start(script).await.unwrap());
        let flags = "--listen 127.0.0.1:0 --preset mimic --journal journal";
        let child = Command::new("sh")
            .args([
                "-c",
                &format!("{setup}\nexec \"$0\" serve {flags} --upstream \"$1\""),
            ])
            .args([env!("CARGO_BIN_EXE_dsh-mimic"), mock.url()])
            .env_clear()
            .env("HOME", home.path())
            .current_dir(home.path())
            .stderr(Stdio::piped())
            .kill_on_drop(true)
            .spawn()
            .unwrap();
        let id = child.id().unwrap();
        until(|| port_of(id).is_some()).await;
        let http = reqwest::Client::builder().no_proxy().timeout(PATIENCE);
        Self {
            home,
            child,
            mock,
            url: format!("http://127.0.0.1:{}", port_of(id).unwrap()),
            http: http.build().unwrap(),
        }
    }

    async fn send(&self, path: &str, prompt: &str) -> reqwest::Response {
        let mut body = first_request();
        body["messages"][0]["content"] = prompt.into();
        body["stream"] = true.into();
        let request = self.http.post(format!("{}{path}", self.url));
        request.body(body.to_string()).send().await.unwrap()
    }

    async fn chat(&self, prompt: &str) {
        let response = self.send("/chat/completions", prompt).await;
        assert!(response.text().await.unwrap().contains("[DONE]"));
    }

    /// Fills a pipe that takes the log, and one that takes the journal.
    async fn fill_pipes(&self) {
        let path = format!("/{}", "x".repeat(900));
        for _ in 0..200 {
            assert_eq!(self.send(&path, "").await.status(), 404);
        }
        self.chat(&"x".repeat(2 << 20)).await;
    }

    async fn exit_code(&mut self) -> Option<i32> {
        let status = tokio::time::timeout(PATIENCE, self.child.wait()).await;
        status.unwrap().unwrap().code()
    }

    fn journal(&self) -> String {
        fs::read_to_string(self.home.path().join("journal")).unwrap_or_default()
    }
}

/// The port that our child listens on, since its log may be unable to say.
fn port_of(id: u32) -> Option<u16> {
    let files = fs::read_dir(format!("/proc/{id}/fd")).ok()?.flatten();
    let files: Vec<_> = files.flat_map(|file| fs::read_link(file.path())).collect();
    let sockets = fs::read_to_string(format!("/proc/{id}/net/tcp")).ok()?;
    sockets.lines().find_map(|line| {
        let fields: Vec<_> = line.split_whitespace().collect();
        let is_its = files.contains(&format!("socket:[{}]", fields[9]).into());
        let port = u16::from_str_radix(fields[1].split_once(':')?.1, 16).ok()?;
        (is_its && fields[3] == "0A").then_some(port)
    })
}

fn replies(count: usize) -> Vec<MockReply> {
    vec![MockReply::text("Done."); count]
}

#[tokio::test]
async fn a_full_disk_or_a_limit_on_file_size_stops_no_request() {
    for setup in [
        "ln -s /dev/full journal; exec 2>/dev/full",
        "ulimit -f 0; exec 2>log",
    ] {
        let mut served = Served::start(setup, replies(3)).await;
        for _ in 0..3 {
            served.chat("Never push.").await;
        }
        signal(&served.child, "TERM");
        assert_eq!(served.exit_code().await, Some(0));
    }
}

#[tokio::test]
async fn an_unread_log_or_a_stalled_journal_stops_neither_requests_nor_the_exit() {
    for setup in ["", "mkfifo journal; exec 2>log"] {
        let mut served = Served::start(setup, replies(2)).await;
        served.fill_pipes().await;
        served.chat("Never push.").await;
        signal(&served.child, "TERM");
        assert_eq!(served.exit_code().await, Some(0));
    }
}

#[tokio::test]
async fn a_second_signal_works_while_both_are_stalled() {
    let script = [
        replies(1),
        vec![MockReply::text("Do").with_fault(1, Fault::Stall)],
    ];
    let mut served = Served::start("mkfifo journal", script.concat()).await;
    served.fill_pipes().await;
    let _open = served.send("/chat/completions", "Never push.").await;
    signal(&served.child, "TERM");
    signal(&served.child, "INT");
    assert_eq!(served.exit_code().await, Some(1));
}

#[tokio::test]
async fn a_log_that_is_read_again_says_how_much_it_lost() {
    // More than the pipe and the queue hold.
    const LINES: usize = 4400;
    let mut served = Served::start("", Vec::new()).await;
    let path = format!("/{}", "x".repeat(990));
    for _ in 0..LINES {
        served.send(&path, "").await;
    }
    let mut log = BufReader::new(served.child.stderr.take().unwrap()).lines();
    let mut accounted_for = 0;
    let mut lost = 0;
    while accounted_for + lost < LINES {
        let line = tokio::time::timeout(PATIENCE, log.next_line()).await;
        let line = line.unwrap().unwrap().unwrap();
        accounted_for += usize::from(line.starts_with("POST /x"));
        if let Some(count) = line.strip_prefix("log lines lost: ") {
            lost += count.parse::<usize>().unwrap();
        }
    }
    assert!(lost > 0 && accounted_for + lost == LINES);
}

#[tokio::test]
async fn a_rotation_with_sighup_goes_on_in_a_new_file_that_is_whole_at_exit() {
    let script = [
        replies(2),
        vec![MockReply::text("Do").with_fault(1, Fault::Stall)],
    ];
    let mut served = Served::start("", script.concat()).await;
    served.chat("Never push.").await;
    until(|| served.journal().lines().count() == 2).await;
    let folder = served.home.path();
    fs::rename(folder.join("journal"), folder.join("journal.1")).unwrap();
    signal(&served.child, "HUP");
    served.chat("Never push.").await;

    let _open = served.send("/chat/completions", "Never push.").await;
    signal(&served.child, "TERM");
    signal(&served.child, "INT");
    assert_eq!(served.exit_code().await, Some(1));
    let journal = served.journal();
    assert_eq!(
        (served.mock.requests().len(), journal.lines().count()),
        (3, 4)
    );
    assert!(
        journal.contains("Never push.") && journal.contains("aborted"),
        "{journal}"
    );
}
