use futures_util::future::{join_all, select_all};

use super::{
    encodings::{encoded_as, gzip},
    *,
};

#[tokio::test]
async fn past_the_budget_a_request_gets_503_until_bodies_have_gone_upstream() {
    let rig = Rig::start("--body-budget-mib 64 --body-wait-seconds 1 --journal j").await;
    // Too long for the sockets' buffers, so each is held for as long as the upstream doesn't read.
    let body = request_of(16 * MIB);
    let mut streams = Vec::new();
    for _ in 0..3 {
        streams.push((rig.call(POST, &body).await, rig.accept().await));
    }
    let refusal = rig.refusal(rig.call(POST, &body).await).await;
    refusal.assert_is("503", "body_budget_mib");
    assert_eq!(refusal.header("retry-after"), Some("5"));

    let _bodiless = rig.call("GET /models HTTP/1.1", b"").await;
    assert!(rig.answer().await.head.starts_with("GET /models"));

    for (caller, upstream) in &mut streams {
        upstream.message().await;
        upstream.open_reply().await;
        assert_eq!(caller.message().await.status(), "200");
    }
    // The replies are still open.
    let _fourth = rig.call(POST, &body).await;
    assert!(rig.answer().await.body.len() > 15 * MIB);
}

#[tokio::test]
async fn many_times_the_budget_gets_through_whether_or_not_lengths_are_declared() {
    let rig = &Rig::start("--body-budget-mib 4").await;
    let body = &b"0123456789abcdef".repeat(MIB / 16);
    let callers = (0..40).map(|number| async move {
        let mut caller = if number % 2 == 0 {
            rig.call_in_chunks(body).await
        } else {
            rig.call(POST, body).await
        };
        assert_eq!(caller.message().await.status(), "200");
    });
    let upstream = async {
        for _ in 0..40 {
            assert!(rig.answer().await.body == *body);
        }
    };
    tokio::join!(join_all(callers), upstream);
}

#[tokio::test]
async fn one_body_may_be_a_quarter_of_the_budget() {
    let rig = Rig::start("--body-budget-mib 4").await;
    let body = request_of(MIB + 1);
    for caller in [rig.call(POST, &body).await, rig.call_in_chunks(&body).await] {
        rig.refusal(caller).await.assert_is("413", "1 MiB");
    }
}

#[tokio::test]
async fn a_length_that_is_only_declared_takes_no_room() {
    let rig = Rig::start("--body-budget-mib 4 --body-wait-seconds 0").await;
    let mut half_sent = Vec::new();
    for _ in 0..20 {
        half_sent.push(rig.call_in_part(POST, MIB, b"{").await);
    }
    let _caller = rig.call(POST, &request_of(MIB)).await;
    assert!(rig.answer().await.body.len() > MIB / 2);
}

#[tokio::test]
async fn a_stalled_caller_gives_way_to_those_that_wait() {
    let rig = Rig::start("--body-budget-mib 64 --caller-timeout-seconds 3600").await;
    let body = vec![b' '; 16 * MIB];
    let mut stalled = Vec::new();
    for _ in 0..3 {
        stalled.push(rig.call_in_part(POST, body.len(), &body[1..]).await);
    }
    let (_caller, request) = tokio::join!(rig.call(POST, &body), rig.answer());
    assert!(request.body == body);
    let answers = stalled.iter_mut().map(|caller| Box::pin(caller.message()));
    select_all(answers).await.0.assert_is("408", "too slowly");
}

#[tokio::test]
async fn callers_that_trickle_small_bodies_keep_nobody_out() {
    let rig = Rig::start("--body-wait-seconds 2").await;
    let (head, small) = (encoded_as("gzip"), gzip(&request_of(9000)));
    let mut tricklers = Vec::new();
    for _ in 0..3 {
        tricklers.push(rig.call_in_part(&head, small.len(), &[]).await);
    }
    let trickle = async {
        for piece in small.chunks(small.len() / 30) {
            for caller in &mut tricklers {
                caller.send(piece).await;
            }
            tokio::time::sleep(Duration::from_millis(400)).await;
        }
    };
    let others = async {
        tokio::time::sleep(Duration::from_secs(1)).await;
        let large = request_of(200_000);
        let callers = [
            rig.call(&head, &small).await,
            rig.call_in_chunks(&large).await,
        ];
        for mut caller in callers {
            assert_eq!(caller.message().await.status(), "200");
        }
    };
    let upstream = async {
        loop {
            rig.answer().await;
        }
    };
    tokio::select! {
        () = others => {}
        () = trickle => panic!("the others waited for the whole trickle"),
        () = upstream => {}
    }
}

#[tokio::test]
async fn a_flow_of_smaller_requests_does_not_starve_a_large_one() {
    let rig = &Rig::start("--body-budget-mib 1 --body-wait-seconds 10").await;
    let (small, large) = (&request_of(70_000), &request_of(250_000));
    // Together they want over twice the budget, and a body counts until its reply begins.
    let flow = join_all((0..36).map(|number| async move {
        tokio::time::sleep(Duration::from_millis(10 * number)).await;
        loop {
            rig.call(POST, small).await.message().await;
        }
    }));
    let upstream = async {
        loop {
            let mut upstream = rig.accept().await;
            tokio::spawn(async move {
                while upstream.0.fill_buf().await.is_ok_and(|it| !it.is_empty()) {
                    upstream.message().await;
                    tokio::time::sleep(Duration::from_millis(300)).await;
                    upstream.send("HTTP/1.1 204 No Content\r\n\r\n").await;
                }
            });
        }
    };
    let large = async {
        tokio::time::sleep(Duration::from_secs(1)).await;
        rig.call(POST, large).await.message().await
    };
    tokio::select! {
        reply = large => assert_eq!(reply.status(), "204"),
        _ = flow => {}
        () = upstream => {}
    }
}

#[cfg(target_os = "linux")]
fn process_status(rig: &Rig) -> String {
    std::fs::read_to_string(format!("/proc/{}/status", rig.child.id().unwrap())).unwrap()
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn serve_takes_no_huge_pages() {
    let rig = Rig::start("").await;
    let status = process_status(&rig);
    assert!(!status.contains("THP_enabled:\t1"), "{status}");
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn memory_comes_back_after_a_burst() {
    let rig = Rig::start("").await;
    let resident_mib = || {
        let status = process_status(&rig);
        let mut words = status.split("RssAnon:").nth(1).unwrap().split_whitespace();
        words.next().unwrap().parse::<usize>().unwrap() >> 10
    };
    let body = vec![b'x'; 3 * MIB];
    let mut callers = Vec::new();
    // The first raises the size up to which malloc keeps what is freed.
    for burst in [1, 60] {
        let calls = (0..burst).map(|_| rig.call_in_part(POST, body.len() + 1, &body));
        for mut caller in join_all(calls).await {
            caller.send(" ").await;
            rig.answer().await;
            callers.push(caller);
        }
    }
    // Half of what the burst held.
    in_the_end(async {
        while resident_mib() > 90 {
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
    })
    .await;
}
