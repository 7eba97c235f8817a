//! The proxy against calling the mock directly. It reads the proxy's memory from /proc.

mod support;

use std::time::Duration;

use dsh_mimic_mock::{MockProvider, MockReply};
use futures_util::future::join_all;
use support::{process::Proxy, race, request_body, status_kib};

const STREAMS: u64 = 10_000;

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
    // A stream takes two files in the proxy, and two here.
    let streams = STREAMS.min((rlimit::increase_nofile_limit(u64::MAX).unwrap() - 64) / 2);
    let paced = |words, millis| {
        MockReply::text("word ".repeat(words)).with_pace(Duration::from_millis(millis))
    };
    let mock = MockProvider::builder()
        .without_recording()
        .with_responder(move |_| paced(200, 10))
        .start()
        .await
        .unwrap();
    let proxy = Proxy::serve(env!("CARGO_BIN_EXE_dsh-mimic"), mock.url());
    let url = &proxy.url;

    // The catalog has no editor, so every event of the reply is read for calls to translate.
    let (http, body) = (
        reqwest::Client::builder().no_proxy().build().unwrap(),
        request_body(20_000),
    );
    let (through, direct) = race(
        5,
        async || assert!(stream(&http, url, &body, 200).await),
        async || assert!(stream(&http, mock.url(), &body, 200).await),
    )
    .await;
    let added = (through.div_duration_f64(direct) - 1.0) * 100.0;
    println!("a reply at 100 events a second: {added:+.2}% ({through:.3?} / {direct:.3?})");

    let idle = status_kib(proxy.id(), "VmRSS");
    (0..streams).for_each(|_| mock.push(paced(60, 500)));
    let mut most_open = 0;
    let watch = async {
        loop {
            most_open = most_open.max(mock.open_replies());
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    };
    let outcomes = tokio::select! {
        outcomes = join_all((0..streams).map(|_| stream(&http, url, &body, 60))) => outcomes,
        never = watch => never,
    };
    let lost = outcomes.iter().filter(|&&is_whole| !is_whole).count();
    let each = (status_kib(proxy.id(), "VmHWM") - idle) / streams as usize;
    println!("{most_open} streams at once, at 2 events a second: {lost} lost, {each} KiB each");
}
