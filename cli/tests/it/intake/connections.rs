use super::*;

#[tokio::test]
async fn idle_and_half_sent_callers_are_closed_and_a_silent_reply_is_not() {
    let rig = Rig::start("--caller-timeout-seconds 2").await;
    let closing = format!("{POST}\r\nConnection: close");
    let mut before_its_head = (rig.call(&closing, b"{}").await, rig.accept().await);
    let mut in_its_body = (rig.call(&closing, b"{}").await, rig.accept().await);
    before_its_head.1.message().await;
    in_its_body.1.message().await;
    in_its_body.1.open_reply().await;

    let mut silent = rig.connect().await;
    let mut half_a_head = rig.connect().await;
    half_a_head.send(POST).await;
    let mut half_a_body = rig.call_in_part(POST, 100, b"{").await;
    let mut kept_alive = rig.call("GET /healthz HTTP/1.1", b"").await;
    assert_eq!(kept_alive.message().await.status(), "200");
    half_a_body.message().await.assert_is("408", "too slowly");
    for caller in [
        &mut silent,
        &mut half_a_head,
        &mut half_a_body,
        &mut kept_alive,
    ] {
        assert_eq!(caller.until_closed().await, "");
    }

    before_its_head.1.open_reply().await;
    for (mut caller, mut upstream) in [before_its_head, in_its_body] {
        upstream.end_reply().await;
        assert!(caller.until_closed().await.contains("the end"));
    }
}

#[tokio::test]
async fn a_trickle_does_not_keep_a_request_open() {
    let rig = Rig::start("--caller-timeout-seconds 1").await;
    let mut caller = rig.call_in_part(POST, MIB, b"{").await;
    in_the_end(async {
        while caller.0.write_all(b" ").await.is_ok() {
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    })
    .await;
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn running_out_of_files_is_logged_and_outlived() {
    let mut rig = Rig::start("").await;
    let pid = rig.child.id().unwrap().try_into().unwrap();
    rlimit::prlimit(pid, rlimit::Resource::NOFILE, Some((32, 32)), None).unwrap();
    let mut callers = Vec::new();
    for _ in 0..40 {
        callers.push(rig.connect().await);
    }
    let line = in_the_end(rig.log.next_line()).await.unwrap().unwrap();
    assert!(
        line.contains("can't take a connection") && line.contains("os error 24"),
        "{line}"
    );
    drop(callers);
    let mut caller = rig.call("GET /healthz HTTP/1.1", b"").await;
    assert_eq!(caller.message().await.status(), "200");
}
