//! The proxy's CPU time against that of nginx relaying the same bytes. It needs `nginx` on PATH.

mod support;

use std::time::Duration;

use bytes::Bytes;
use dsh_mimic_mock::{MockProvider, MockReply};
use support::{median, process::Proxy, report, request_body};

const EVENTS: usize = 20_000;

#[tokio::main]
async fn main() {
    let (long_history, short_history) = (request_body(4_000_000), request_body(20_000));
    let short = MockReply::text("Done.");
    // The catalog has no editor, so the reply is read for calls to translate.
    let long =
        MockReply::text("word ".repeat(EVENTS)).with_tool_call("bash", r#"{"command":"ls"}"#);
    let in_bulk = long.clone().with_frame_size(16 << 10);
    let streaming = "proxy_request_buffering off;";
    for (work, body, reply, settings) in [
        ("a later request of 4 MB", &long_history, &short, ""),
        (
            "the same, nginx not buffering it",
            &long_history,
            &short,
            streaming,
        ),
        ("20,000 events, a chunk each", &short_history, &long, ""),
        (
            "20,000 events, in 16 KiB chunks",
            &short_history,
            &in_bulk,
            "",
        ),
    ] {
        let Some((ours, theirs)) = compare(body, reply.clone(), settings).await else {
            return println!("nginx is not on PATH");
        };
        report(&format!("{work}: CPU against nginx"), ours, theirs);
    }
}

/// The median CPU times of one exchange, taken in turns.
async fn compare(body: &Bytes, reply: MockReply, settings: &str) -> Option<(Duration, Duration)> {
    let mock = MockProvider::builder().without_recording();
    let mock = mock
        .with_responder(move |_| reply.clone())
        .start()
        .await
        .unwrap();
    let folder = tempfile::tempdir().unwrap();
    let nginx = Proxy::nginx(folder.path(), mock.url(), settings)?;
    let serve = Proxy::serve(env!("CARGO_BIN_EXE_dsh-mimic"), mock.url());
    let http = reqwest::Client::builder().no_proxy().build().unwrap();
    let cost = async |proxy: &Proxy| {
        let before = proxy.cpu_time();
        let request = http.post(format!("{}/chat/completions", proxy.url));
        let reply = request.body(body.clone()).send().await.unwrap();
        assert!(reply.bytes().await.unwrap().ends_with(b"[DONE]\n\n"));
        // What a proxy does after the last byte counts too.
        tokio::time::sleep(Duration::from_millis(5)).await;
        proxy.cpu_time() - before
    };
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    for _ in 0..41 {
        ours.push(cost(&serve).await);
        theirs.push(cost(&nginx).await);
    }
    Some((median(ours), median(theirs)))
}
