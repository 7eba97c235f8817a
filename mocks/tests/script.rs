//! Matching replies to requests, verifying, and fixed ids.

mod common;

use std::panic::{AssertUnwindSafe, catch_unwind};

use common::*;
use dsh_mimic_mock::{
    MockProvider, MockReply,
    matchers::{input_contains, offers_tool, system_contains},
};
use futures_util::future::join_all;
use serde_json::json;

fn failure(run: impl FnOnce()) -> String {
    let payload = catch_unwind(AssertUnwindSafe(run)).unwrap_err();
    *payload.downcast().unwrap()
}

async fn status(mock: &MockProvider) -> u16 {
    post(mock, &ask(false)).await.status().as_u16()
}

#[tokio::test]
async fn each_request_takes_the_first_reply_that_matches() {
    for path in PATHS {
        let mock = MockProvider::start([
            MockReply::text("result").when(input_contains("a.rs")),
            MockReply::text("both")
                .when(offers_tool("read"))
                .when(system_contains("review")),
            MockReply::text("task").when(input_contains("list")),
            MockReply::text("fallback").times(2),
        ])
        .await
        .unwrap();
        for (system, tool, results, expected) in [
            // The task is no longer new input, and one condition of two is not enough.
            ("review", "bash", &["ok"][..], "fallback"),
            ("code", "read", &["a.rs", "ok"], "fallback"),
            ("code", "bash", &[], "task"),
            ("review", "read", &[], "both"),
            ("code", "bash", &["a.rs"], "result"),
        ] {
            let body = task(path, system, &[tool], "list", results);
            let got = exchange(&mock, path, &[], &body).await.text();
            assert!(got.contains(&format!("\"{expected}\"")), "{path}: {got}");
        }
        mock.verify();
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn concurrent_requests_never_overdraw_a_reply() {
    let slow = |_: &_| {
        std::thread::yield_now();
        true
    };
    let script = [
        MockReply::error(500, "never").times(0),
        MockReply::error(429, "Wait").when(slow).times(5),
        MockReply::text("ok").repeatedly(),
    ];
    let mock = MockProvider::start(script).await.unwrap();
    let mut statuses = join_all((0..20).map(|_| status(&mock))).await;
    statuses.sort_unstable();
    assert_eq!(statuses, [&[200; 15][..], &[429; 5]].concat());
    mock.verify();
}

#[tokio::test]
async fn verify_lists_unused_replies_and_refusals_even_without_recording() {
    let script = [MockReply::tool_call("bash", "{}").when(|_| false).times(2)];
    let builder = MockProvider::builder()
        .with_key("right")
        .without_recording();
    let mock = builder.with_script(script).start().await.unwrap();
    for key in ["Bearer right", "Bearer wrong"] {
        post_with(&mock, &[("authorization", key)], &ask(false)).await;
    }
    assert_eq!(
        failure(|| mock.verify()),
        "The mock provider's check failed.\n\
         Unused replies: 1\n\
         - reply 1, a call to bash: 2 more expected\n\
         Refused requests (0 expected): 2\n\
         - request 1, to /chat/completions: The mock's script has no reply that matches this request\n\
         - request 2, to /chat/completions: The key is wrong or missing"
    );
    // Dropping it checks none of this.
}

#[tokio::test]
async fn expected_refusals_must_happen() {
    let builder = MockProvider::builder().with_expected_refusals(1);
    let mock = builder.start().await.unwrap();
    assert!(failure(|| mock.verify()).ends_with("(1 expected): 0"));
    assert_eq!(status(&mock).await, 400);
    mock.verify();
}

#[tokio::test]
async fn verifying_on_drop_never_hides_the_tests_own_failure() {
    let start = || {
        let builder = MockProvider::builder().with_verify_on_drop();
        builder.with_script([MockReply::text("Hi")]).start()
    };
    let mock = start().await.unwrap();
    assert!(failure(|| drop(mock)).contains("reply 1, text \"Hi\""));

    let mock = start().await.unwrap();
    let own = failure(move || {
        let mock = mock;
        panic!("at {}", mock.url())
    });
    assert!(own.starts_with("at http"));
}

#[tokio::test]
async fn a_responders_panic_fails_the_test_on_drop() {
    for path in PATHS {
        let builder = MockProvider::builder().with_responder(|_| panic!("no bash"));
        let mock = builder.start().await.unwrap();
        let got = exchange(&mock, path, &[], &task(path, "", &[], "go", &[])).await;
        assert_eq!(got.status, 400);
        assert_eq!(
            got.error_message(),
            "The mock's responder panicked: no bash"
        );
        assert_eq!(mock.requests().len(), 1);
        assert!(failure(|| drop(mock)).contains("responder panicked: no bash"));
    }
}

#[tokio::test]
async fn a_matchers_panic_is_reported_once() {
    let reply = MockReply::empty().when(|request| panic!("at {}", request.path()));
    let mock = MockProvider::start([reply]).await.unwrap();
    assert_eq!(status(&mock).await, 400);
    assert!(
        failure(|| mock.verify()).contains("Panics: 1\n- The mock's matcher panicked: at /chat")
    );
}

#[tokio::test]
async fn fixed_ids_give_the_same_bytes_in_every_run() {
    for path in PATHS {
        for stream in [false, true] {
            let body = with(
                task(path, "", &["bash"], "go", &[]),
                json!({"stream": stream}),
            );
            let mut runs = Vec::new();
            for _ in 0..2 {
                let mock = start_calling(MockProvider::builder().with_fixed_ids()).await;
                let first = exchange(&mock, path, &[], &body).await.text();
                assert_ne!(first, exchange(&mock, path, &[], &body).await.text());
                runs.push(first);
            }
            assert_eq!(runs[0], runs[1]);
            assert!(runs[0].contains("_000000000000000000000001\""));
            assert!(path == MESSAGES || runs[0].contains("1767225600"));
        }
    }
}

#[test]
fn a_reply_keeps_its_auto_traits() {
    fn check<T: Send + Sync + Unpin>() {}
    check::<MockReply>();
}
