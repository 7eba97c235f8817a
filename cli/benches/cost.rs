//! What `serve` costs as users run it: a TLS upstream, a journal, and events at a model's pace.
//! It needs Linux, and `nginx` on PATH.

mod support;

use std::time::Duration;

use bytes::Bytes;
use dsh_mimic_mock::{MockProvider, MockReply};
use futures_util::future::{join_all, try_join_all};
use support::{median, process::Proxy, report, request_body, status_kib};
use tokio::time::sleep;

const STREAMS: u32 = 10_000;

#[tokio::main]
async fn main() {
    // A stream takes two files in each process. The children inherit the limit.
    let files = rlimit::increase_nofile_limit(u64::MAX).unwrap();
    let streams = u64::from(STREAMS).min((files - 128) / 2) as u32;

    let (ours, nginx) = compare_cpu(Work::new(400_000, 300, 10), 16, 7).await;
    report(
        "400 KB and 300 events, 16 at once: CPU against nginx",
        ours,
        nginx,
    );
    let (ours, nginx) = compare_cpu(Work::new(4_000_000, 1, 10), 1, 41).await;
    report("4 MB: CPU against nginx", ours, nginx);
    hold_streams(Work::new(20_000, 90, 500), streams).await;
}

/// A later request, and the reply that it gets.
struct Work {
    body: Bytes,
    words: usize,
    pace: Duration,
    http: reqwest::Client,
}

impl Work {
    fn new(request_bytes: usize, words: usize, millis_per_word: u64) -> Self {
        Self {
            body: request_body(request_bytes),
            words,
            pace: Duration::from_millis(millis_per_word),
            http: reqwest::Client::builder().no_proxy().build().unwrap(),
        }
    }

    /// The mock, and the TLS in front of it.
    async fn start_upstream(&self) -> (MockProvider, Proxy) {
        // The request has no editor tool, so the proxy reads the reply for calls to translate.
        let reply = MockReply::text("word ".repeat(self.words))
            .with_tool_call("bash", r#"{"command":"ls"}"#)
            .with_pace(self.pace);
        let mock = MockProvider::builder()
            .without_recording()
            .with_responder(move |_| reply.clone());
        let mock = mock.start().await.unwrap();
        let front = Proxy::tls_front(mock.url());
        (mock, front)
    }

    /// An error says why the reply lacks some of its words or its end.
    async fn exchange(&self, proxy: &Proxy) -> Result<(), String> {
        let request = self.http.post(format!("{}/chat/completions", proxy.url));
        let reply = async { request.body(self.body.clone()).send().await?.text().await };
        let text = reply.await.map_err(|error| format!("{error:?}"))?;
        if text.matches("word ").count() == self.words && text.ends_with("[DONE]\n\n") {
            Ok(())
        } else {
            Err(text.chars().take(200).collect())
        }
    }
}

fn serve(upstream: &Proxy) -> Proxy {
    let flags = ["--journal", "journal.jsonl"];
    Proxy::serve(
        env!("CARGO_BIN_EXE_dsh-mimic"),
        "everyday",
        &upstream.url,
        &flags,
    )
}

/// The median CPU time for one exchange, of `serve` and of nginx. They take turns.
async fn compare_cpu(work: Work, at_once: u32, rounds: usize) -> (Duration, Duration) {
    let (_mock, upstream) = work.start_upstream().await;
    let (serve, nginx) = (serve(&upstream), Proxy::nginx_relay(&upstream.url));
    let cost = async |proxy: &Proxy| {
        let before = proxy.cpu_time();
        let exchanges = (0..at_once).map(|_| work.exchange(proxy));
        try_join_all(exchanges).await.unwrap();
        // The journal's work after the last byte counts too.
        sleep(Duration::from_millis(100)).await;
        (proxy.cpu_time() - before) / at_once
    };
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    for _ in 0..rounds {
        ours.push(cost(&serve).await);
        theirs.push(cost(&nginx).await);
    }
    (median(ours), median(theirs))
}

/// Opens a stream every 2 ms, and reports the peak resident memory over idle.
async fn hold_streams(work: Work, streams: u32) {
    let (mock, upstream) = work.start_upstream().await;
    let serve = serve(&upstream);
    let idle_kib = status_kib(serve.id(), "VmRSS");
    let stream = async |number| {
        sleep(Duration::from_millis(2) * number).await;
        work.exchange(&serve).await
    };
    let mut most_open = 1;
    let watch = async {
        loop {
            most_open = most_open.max(mock.open_replies());
            sleep(Duration::from_millis(50)).await;
        }
    };
    let outcomes = tokio::select! {
        outcomes = join_all((0..streams).map(&stream)) => outcomes,
        never = watch => never,
    };
    let mut losses: Vec<_> = outcomes.into_iter().filter_map(Result::err).collect();
    let lost = losses.len();
    let each = (status_kib(serve.id(), "VmHWM") - idle_kib) / most_open;
    println!("{most_open} of {streams} streams open at once: {lost} lost, {each} KiB each");
    losses.sort();
    losses.dedup();
    for cause in losses.iter().take(5) {
        println!("  lost to {cause}");
    }
}
