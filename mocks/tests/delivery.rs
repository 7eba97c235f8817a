//! Frames, keep-alives, pace and faults.

mod common;

use std::time::Duration;

use common::*;
use dsh_mimic_mock::{Fault, MockProvider, MockReply};
use futures_util::FutureExt;
use http_body_util::BodyExt;

const TICK: Duration = Duration::from_millis(1);

fn counting() -> MockReply {
    MockReply::text("one two three")
}

#[tokio::test]
async fn frames_are_no_larger_than_asked() {
    for size in [0, 1, 7, 1000] {
        let got = play(MockReply::text("你好 🦀").with_frame_size(size), &ask(true)).await;
        assert_eq!(
            got.frames.iter().map(|frame| frame.len()).max(),
            Some(size.max(1))
        );
        assert_eq!(got.content().await, "你好 🦀");
    }
}

#[tokio::test]
async fn the_bom_and_keep_alives_come_first() {
    let reply = counting().with_bom().with_keep_alives(2, TICK);
    let text = play(reply.clone(), &ask(true)).await.text();
    assert!(text.starts_with("\u{feff}: keep-alive\n\n: keep-alive\n\ndata: {"));
    assert!(
        play(reply, &ask(false))
            .await
            .text()
            .starts_with("\u{feff}\n\n{")
    );
}

#[tokio::test]
async fn paced_events_come_one_to_a_frame() {
    let got = play(counting().with_pace(TICK), &ask(true)).await;
    assert_eq!((got.frames.len(), got.events().await.len()), (6, 6));
}

#[tokio::test]
async fn a_late_stream_catches_up_with_its_schedule() {
    let hour = Duration::from_secs(3600);
    let mock = MockProvider::start([counting().with_pace(hour)])
        .await
        .unwrap();
    let response = post(&mock, &ask(true)).await;
    tokio::time::pause();
    assert_eq!(mock.open_replies(), 1);
    tokio::time::advance(hour * 5).await;
    // Back on the real clock, a schedule that had drifted would need four more hours.
    tokio::time::resume();
    assert_eq!(receive(response).await.content().await, "one two three");
}

#[tokio::test]
async fn cut_and_reset_deliver_exactly_the_earlier_events() {
    for (fault, broken) in [(Fault::Cut, false), (Fault::Reset, true)] {
        for (after, events) in [(0, 0), (3, 3), (usize::MAX, 6)] {
            let got = play(counting().with_fault(after, fault.clone()), &ask(true)).await;
            assert_eq!((got.status, got.broken), (200, broken));
            assert_eq!(got.events().await.len(), events);
        }
    }
}

#[tokio::test]
async fn a_reset_waits_for_more_than_the_socket_holds() {
    let body = vec![b'x'; 16 << 20];
    let reply = MockReply::raw(200, "text/plain", body.clone()).with_fault(1, Fault::Reset);
    let got = play(reply, &ask(true)).await;
    assert!(got.broken && got.frames.concat() == body);
}

#[tokio::test]
async fn an_error_fault_is_the_last_event_or_the_whole_body() {
    let fault = Fault::Error("Too slow".into());
    let raw = MockReply::raw(200, "text/event-stream", "data: 1\n\ndata: 2\n\n");
    for reply in [counting(), raw] {
        let got = play(reply.with_fault(2, fault.clone()), &ask(true)).await;
        let events = got.events().await;
        assert_eq!((got.status, got.broken, events.len()), (200, false, 3));
        assert_eq!(events[2]["error"]["message"], "Too slow");
    }
    let got = play(counting().with_fault(2, fault), &ask(false)).await;
    assert_eq!((got.status, &*got.error_message()), (200, "Too slow"));
}

#[tokio::test]
async fn faults_break_unstreamed_and_raw_bodies() {
    let whole = play(counting(), &ask(false)).await.text().len();
    for (fault, broken) in [(Fault::Cut, false), (Fault::Reset, true)] {
        for (after, lengths) in [
            (0, 0..=0),
            (1, 1..=whole / 6),
            (5, whole / 2..=whole - 1),
            (6, whole..=whole),
        ] {
            let got = play(counting().with_fault(after, fault.clone()), &ask(false)).await;
            assert_eq!(got.broken, broken);
            assert!(lengths.contains(&got.text().len()), "after {after}");
        }
        for (after, text) in [(0, ""), (1, "body")] {
            let reply = MockReply::raw(200, "text/plain", "body").with_fault(after, fault.clone());
            let got = play(reply, &ask(false)).await;
            assert_eq!((got.broken, &*got.text()), (broken, text));
        }
    }
}

#[tokio::test]
async fn a_silent_reply_stays_open_until_the_caller_leaves() {
    for (reply, stream) in [
        (counting().with_fault(2, Fault::Stall), true),
        (counting().with_fault(2, Fault::Stall), false),
        (counting().with_pace(Duration::MAX), true),
        (
            counting().with_keep_alives(usize::MAX, Duration::MAX),
            false,
        ),
    ] {
        let mock = MockProvider::start([reply, counting()]).await.unwrap();
        let mut body = post(&mock, &ask(stream)).await.into_body();
        body.frame().await.unwrap().unwrap();
        // A whole exchange gives the silent reply every chance to go on.
        receive(post(&mock, &ask(true)).await).await;
        assert!(body.frame().now_or_never().is_none());
        assert_eq!(mock.open_replies(), 1);
        drop(body);
        while mock.open_replies() > 0 {
            tokio::time::sleep(TICK).await;
        }
    }
}
