//! Bodies that are kept while the model thinks, since a second try may follow.

use super::{
    encodings::{encoded_as, gzip},
    *,
};

const STREAM_HEAD: &str =
    "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nConnection: close\r\n\r\n";

fn thought(length: usize) -> String {
    let delta = serde_json::json!({"reasoning_content": "m".repeat(length)});
    format!("data: {{\"choices\":[{{\"index\":0,\"delta\":{delta}}}]}}\n\n")
}

/// The caller and the upstream of a request that has been sent on, and has no reply yet.
async fn sent_on(rig: &Rig, length: usize) -> (Peer, Peer) {
    let mut caller = rig.call(POST, &request_of(length)).await;
    let mut upstream = tokio::select! {
        upstream = rig.accept() => upstream,
        refusal = caller.message() => panic!("{}", refusal.head),
    };
    upstream.message().await;
    (caller, upstream)
}

async fn thinking(rig: &Rig, length: usize) -> (Peer, Peer) {
    let (mut caller, mut upstream) = sent_on(rig, length).await;
    upstream.send(STREAM_HEAD.to_owned() + &thought(1)).await;
    assert_eq!(caller.message().await.status(), "200");
    (caller, upstream)
}

/// Three callers that read no more, whose bodies leave no room for a fourth in 4 MiB.
async fn three_that_stop_reading(rig: &Rig) -> Vec<Peer> {
    let mut callers = Vec::new();
    for _ in 0..3 {
        let (caller, mut upstream) = thinking(rig, MIB).await;
        callers.push(caller);
        let thought = thought(60_000);
        tokio::spawn(
            async move { while upstream.0.write_all(thought.as_bytes()).await.is_ok() {} },
        );
    }
    callers
}

#[tokio::test]
async fn a_kept_body_counts_once() {
    let rig = Rig::start("--preset everyday --body-budget-mib 4 --body-wait-seconds 3").await;
    let mut streams = Vec::new();
    for _ in 0..7 {
        streams.push(thinking(&rig, MIB / 2).await);
    }
    let eighth = rig.call(POST, &request_of(MIB / 2)).await;
    rig.refusal(eighth)
        .await
        .assert_is("503", "body_budget_mib");
}

#[tokio::test]
async fn a_kept_body_counts_once_before_the_head_of_its_reply_too() {
    let rig = Rig::start("--preset everyday --body-budget-mib 4 --body-wait-seconds 10").await;
    let mut waiting = Vec::new();
    for _ in 0..3 {
        waiting.push(sent_on(&rig, MIB).await);
    }
}

#[tokio::test]
async fn a_small_request_never_waits_for_the_budget() {
    let rig = Rig::start("--preset everyday --body-budget-mib 4 --body-wait-seconds 3600").await;
    let mut streams = Vec::new();
    for _ in 0..2 {
        streams.push(thinking(&rig, MIB).await);
    }
    // One of unknown size, which asks for more than is left and takes all of that.
    let large = gzip(&request_of(MIB));
    let _first_in_line = rig.call(&encoded_as("gzip"), &large).await;
    let small = request_of(1000);
    for _ in 0..5 {
        for (head, body) in [(POST, &small), (&encoded_as("gzip"), &gzip(&small))] {
            let _caller = rig.call(head, body).await;
            assert!(rig.answer().await.body.len() < MIB / 2);
        }
    }
}

#[tokio::test]
async fn a_second_try_never_waits_for_the_budget() {
    let rig = Rig::start("--preset everyday --body-budget-mib 4 --body-wait-seconds 3600").await;
    let _other = thinking(&rig, MIB).await;
    let (_caller, mut upstream) = thinking(&rig, MIB).await;
    let large = gzip(&request_of(2 * MIB / 3));
    let _first_in_line = rig.call(&encoded_as("gzip"), &large).await;
    let end = r#"data: {"choices":[{"index":0,"delta":{},"finish_reason":"stop"}]}"#;
    upstream.send(format!("{end}\n\ndata: [DONE]\n\n")).await;
    drop(upstream);
    assert!(rig.accept().await.message().await.body.len() > 3 * MIB / 4);
}

#[tokio::test]
async fn callers_that_stop_reading_give_way_to_one_that_waits() {
    let flags = "--preset everyday --body-budget-mib 4 --caller-timeout-seconds 3600";
    let rig = Rig::start(flags).await;
    let _callers = three_that_stop_reading(&rig).await;
    thinking(&rig, MIB).await;
}

#[tokio::test]
async fn callers_that_stop_reading_lose_their_share_though_nobody_waits() {
    let flags = "--preset everyday --body-budget-mib 4 --caller-timeout-seconds 2";
    let rig = Rig::start(flags).await;
    let (_caller, mut upstream) = thinking(&rig, MIB).await;
    let thought = thought(60_000);
    in_the_end(async { while upstream.0.write_all(thought.as_bytes()).await.is_ok() {} }).await;
}

#[tokio::test]
async fn a_caller_that_holds_no_share_may_pause() {
    let rig = Rig::start("--caller-timeout-seconds 1").await;
    let (mut caller, mut upstream) = sent_on(&rig, MIB).await;
    let reply = async {
        let length = 32 * MIB;
        let head = format!("HTTP/1.1 200 OK\r\nContent-Length: {length}\r\n\r\n");
        upstream.send(head + &"x".repeat(length)).await;
    };
    let read_late = async {
        tokio::time::sleep(Duration::from_secs(4)).await;
        caller.message().await
    };
    assert_eq!(tokio::join!(reply, read_late).1.body.len(), 32 * MIB);
}
