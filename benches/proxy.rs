//! The proxy against calling the mock directly. It reads the proxy's memory from /proc.

mod support;

use std::{
    io::{BufRead, BufReader},
    process::{Command, Stdio},
    time::Duration,
};

use dsh_mimic_mock::{MockProvider, MockReply};
use futures_util::future::join_all;
use support::{race, request_body, status_kib};

const STREAMS: usize = 1_000;

/// Reads a whole reply, and says whether it had all of its words and its end.
async fn stream(http: &reqwest::Client, base: &str, body: &bytes::Bytes, words: usize) -> bool {
    let reply = async {
        http.post(format!("{base}/chat/completions"))
            .body(body.clone())
            .send()
            .await?
            .text()
            .await
    };
    reply
        .await
        .is_ok_and(|text| text.matches("word ").count() == words && text.ends_with("[DONE]\n\n"))
}

#[tokio::main]
async fn main() {
    rlimit::increase_nofile_limit(u64::MAX).unwrap();
    let paced = |words| MockReply::text("word ".repeat(words)).with_pace(Duration::from_millis(10));
    let mock = MockProvider::builder()
        .without_recording()
        .with_responder(move |_| paced(200))
        .start()
        .await
        .unwrap();
    let mut proxy = Command::new(env!("CARGO_BIN_EXE_dsh-mimic"))
        .args([
            "serve",
            "--listen",
            "127.0.0.1:0",
            "--preset",
            "mimic",
            "--provider",
            "deepseek",
            "--upstream",
            mock.url(),
        ])
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut log = BufReader::new(proxy.stderr.take().unwrap()).lines();
    let url = log
        .next()
        .unwrap()
        .unwrap()
        .rsplit(' ')
        .next()
        .unwrap()
        .to_owned();
    std::thread::spawn(|| log.count());

    // The catalog has no editor, so every event of the reply is read for calls to translate.
    let (http, body) = (
        reqwest::Client::builder().no_proxy().build().unwrap(),
        request_body(20_000),
    );
    let (through, direct) = race(
        5,
        async || assert!(stream(&http, &url, &body, 200).await),
        async || assert!(stream(&http, mock.url(), &body, 200).await),
    )
    .await;
    let added = (through.div_duration_f64(direct) - 1.0) * 100.0;
    println!(
        "a reply at 100 events a second: {added:+.2}% ({through:.3?} / {direct:.3?}; reach: under 1%)"
    );

    let idle = status_kib(proxy.id(), "VmRSS");
    (0..STREAMS).for_each(|_| mock.push(paced(1_000)));
    let mut most_open = 0;
    let watch = async {
        loop {
            most_open = most_open.max(mock.open_replies());
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    };
    let outcomes = tokio::select! {
        outcomes = join_all((0..STREAMS).map(|_| stream(&http, &url, &body, 1_000))) => outcomes,
        never = watch => never,
    };
    let lost = outcomes.iter().filter(|&&is_whole| !is_whole).count();
    let each = (status_kib(proxy.id(), "VmHWM") - idle) / STREAMS;
    println!(
        "{most_open} such streams at once: {lost} lost, {each} KiB each (reach: none lost, under 256 KiB)"
    );
    proxy.kill().and_then(|()| proxy.wait()).unwrap();
}
