//! Error classes, retries, deadlines and keys.

use bytes::Bytes;
use dsh_mimic::client::ErrorKind::{self, *};
use dsh_mimic_mock::Fault;
use futures_util::{StreamExt, stream};
use http_body::Frame;
use http_body_util::StreamBody;
use serde_json::json;
use tokio::time::{Instant, sleep};
use tower::{layer::layer_fn, service_fn};

use super::*;
use crate::support::{capture_logs, chunk, text_reply};

#[tokio::test]
async fn errors_are_classed_by_status_first_and_keep_the_message() {
    let (mock, client) = start([]).await;
    for (status, label, message, kind) in [
        (401, "authentication_error", "Authentication Fails", BadKey),
        (401, "CreditsError", "No credits", NoBalance),
        (401, "ModelError", "No such model", BadRequest),
        (402, "unknown_error", "Insufficient Balance", NoBalance),
        (403, "RegionError", "Only in China", RegionOptIn),
        (
            400,
            "x",
            "This Go model requires Global regions.",
            RegionOptIn,
        ),
        (429, "x", "Please top up your balance", RateLimit),
        (
            400,
            "x",
            "This model's maximum context length is 1048576 tokens.",
            ContextTooLong,
        ),
        (422, "x", "Bad parameter", BadRequest),
        (503, "x", "maximum context length", Server),
    ] {
        let body =
            json!({"error": {"type": label, "message": message, "code": "invalid_request_error"}});
        mock.push(MockReply::raw(
            status,
            "application/octet-stream",
            body.to_string(),
        ));
        let error = ask(&client).await.unwrap_err();
        assert_eq!(
            (error.kind(), error.status(), error.message()),
            (kind, Some(status), message)
        );
    }
}

#[tokio::test]
async fn failures_under_200_are_classed() {
    let text = || MockReply::text("one two three");
    let huge = "x".repeat(16 << 20);
    let (mock, client) = start([]).await;
    for (reply, kind, says) in [
        (text().with_fault(2, Fault::Cut), CutStream, "ended"),
        (text().with_fault(2, Fault::Reset), CutStream, "broke"),
        (
            text().with_fault(2, Fault::Error("later".into())),
            Server,
            "later",
        ),
        (
            events("data: {\"error\":{\"code\":402,\"message\":\"m\"}}\n\n".into()),
            NoBalance,
            "m",
        ),
        (
            text().with_finish_reason("content_filter"),
            Filtered,
            "content_filter",
        ),
        (text().with_finish_reason("aborted"), Server, "aborted"),
        (
            MockReply::empty().with_reasoning("hm"),
            EmptyReply,
            "no text",
        ),
        (
            MockReply::tool_call("bash", "").with_finish_reason("length"),
            EmptyReply,
            "max_tokens",
        ),
        (events("data: <html>\n\n".into()), InvalidReply, "<html>"),
        (
            MockReply::raw(200, "text/html", "<h1>Log in</h1>"),
            InvalidReply,
            "Log in",
        ),
        (
            events(r#"{"code":7,"message":"invalid token"}"#.into()),
            InvalidReply,
            "invalid token",
        ),
        (
            events("event: error\ndata: overloaded\n\n".into()),
            Server,
            "overloaded",
        ),
        (
            events(r#"{"error":{"code":"context_length_exceeded","message":"m"}}"#.into()),
            ContextTooLong,
            "m",
        ),
        (MockReply::raw(502, "text/html", huge.clone()), Server, "x…"),
        (
            events(chunk(json!({"content": huge}), None)),
            InvalidReply,
            "16 MiB",
        ),
        (
            MockReply::raw(200, "application/json", json!({"x": huge}).to_string()),
            InvalidReply,
            "16 MiB",
        ),
        (
            MockReply::raw(502, "text/html", "<h1>Bad gateway</h1>"),
            Server,
            "Bad gateway",
        ),
    ] {
        mock.push(reply);
        let error = ask(&client).await.unwrap_err();
        assert!(
            error.kind() == kind && error.message().contains(says),
            "{error}"
        );
    }
}

#[tokio::test]
async fn what_can_pass_is_retried_as_request_1() {
    let script = [
        MockReply::error(429, "slow down"),
        MockReply::error(500, "oops"),
        MockReply::text("x").with_fault(1, Fault::Reset),
        MockReply::empty(),
        MockReply::text("Done."),
    ];
    let mock = MockProvider::start(script).await.unwrap();
    let client = builder(&mock).with_retry(quick_retry()).build().unwrap();
    assert_eq!(ask(&client).await.unwrap().text(), "Done.");
    let requests = mock.requests();
    assert!(requests.len() == 5 && requests.iter().all(|r| r.body() == requests[0].body()));
}

#[tokio::test]
async fn a_402_for_requests_in_flight_is_a_rate_limit() {
    let metadata =
        json!({"reason": "in_flight_budget_exhausted", "error_type": "payment_required"});
    let body = json!({"error": {"code": 402, "message": "Wait.", "metadata": metadata}});
    for reply in [
        MockReply::raw(402, "application/json", body.to_string()),
        events(format!("data: {body}\n\n")),
    ] {
        let (mock, client) = start([reply.times(2), MockReply::text("Done.")]).await;
        assert_eq!(ask(&client).await.unwrap_err().kind(), RateLimit);
        let client = builder(&mock).with_retry(quick_retry()).build().unwrap();
        assert_eq!(ask(&client).await.unwrap().text(), "Done.");
    }
}

#[tokio::test]
async fn nothing_else_is_retried() {
    let delivered = MockReply::text("one two")
        .with_fault(2, Fault::Reset)
        .with_pace(Duration::from_millis(20));
    let far_off = |value: &str| MockReply::error(429, "quota").with_header("retry-after", value);
    for reply in [
        MockReply::error(400, "no"),
        MockReply::error(402, "no"),
        far_off("18000"),
        far_off("Fri, 31 Dec 2100 23:59:59 GMT"),
        delivered,
    ] {
        let mock = MockProvider::start([reply, MockReply::text("Done.")])
            .await
            .unwrap();
        ask(&builder(&mock).with_retry(quick_retry()).build().unwrap())
            .await
            .unwrap_err();
        assert_eq!(mock.requests().len(), 1);
    }
}

#[tokio::test]
async fn a_server_that_is_gone_is_a_transport_error() {
    // Bound but not listening, so the port stays ours and refuses.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let endpoint = Endpoint::at(&format!(
        "http://{}/?key={KEY}",
        socket.local_addr().unwrap()
    ));
    let client = builder_at(endpoint.unwrap()).with_retry(quick_retry());
    let error = ask(&client.build().unwrap()).await.unwrap_err();
    assert_eq!(error.kind(), Transport);
    assert!(!format!("{error:?}").contains(KEY));
}

/// A client whose provider lives in virtual time: each frame follows a wait in seconds.
fn paced(status: u16, frames: Vec<(u64, String)>) -> Client {
    let provider = service_fn(move |_: http::Request<Bytes>| {
        let frames = stream::iter(frames.clone()).then(|(wait, frame)| async move {
            sleep(Duration::from_secs(wait)).await;
            Ok::<_, http::Error>(Frame::data(Bytes::from(frame)))
        });
        let response = http::Response::builder()
            .status(status)
            .header("retry-after", "25");
        std::future::ready(response.body(StreamBody::new(frames)))
    });
    let builder = builder_at(Endpoint::at("http://127.0.0.1").unwrap());
    builder
        .with_layer(layer_fn(move |_| provider.clone()))
        .build()
        .unwrap()
}

async fn outcome(client: Client) -> (Option<ErrorKind>, u64) {
    let started = Instant::now();
    (
        ask(&client).await.err().map(|error| error.kind()),
        started.elapsed().as_secs(),
    )
}

#[tokio::test(start_paused = true)]
async fn deadlines_count_output_and_not_keep_alives() {
    let keep_alives = vec![(7, ": keep-alive\n\n".to_owned()); 200];
    let word = |wait| vec![(wait, chunk(json!({"reasoning_content": "hm"}), None))];
    let role = vec![(1, chunk(json!({"role": "assistant", "content": ""}), None))];
    let waiting = [role, keep_alives.clone()].concat();
    assert_eq!(outcome(paced(200, waiting)).await, (Some(Timeout), 600));
    assert_eq!(
        outcome(paced(200, [word(10), keep_alives].concat())).await,
        (Some(Timeout), 310)
    );

    let slow = [word(590), word(290), word(290), vec![(290, text_reply())]].concat();
    assert_eq!(outcome(paced(200, slow)).await, (None, 1460));
    let lingering = vec![
        (1, chunk(json!({"content": "hi"}), Some("stop"))),
        (9999, String::new()),
    ];
    assert_eq!(outcome(paced(200, lingering)).await, (None, 6));
}

#[tokio::test(start_paused = true)]
async fn retry_after_is_honoured_within_the_total_wait() {
    assert_eq!(outcome(paced(429, Vec::new())).await, (Some(RateLimit), 50));
}

#[tokio::test]
async fn the_key_is_never_shown_and_follows_no_redirect() {
    let (logs, _guard) = capture_logs();
    let elsewhere = MockProvider::start([MockReply::text("x")]).await.unwrap();
    let location = format!("{}/chat/completions", elsewhere.url());
    let redirect = MockReply::raw(307, "text/plain", "").with_header("location", location);
    let (_mock, client) =
        start([MockReply::error(401, format!("{KEY} is invalid")), redirect]).await;

    let refused = ask(&client).await.unwrap_err();
    assert_eq!(refused.message(), "[key] is invalid");
    assert_eq!(ask(&client).await.unwrap_err().status(), Some(307));
    assert!(elsewhere.requests().is_empty());
    assert!(!format!("{client:?}{refused:?}{}", logs()).contains(KEY));
}

#[tokio::test]
async fn a_secret_in_the_url_is_hidden_and_a_key_never_set_is_named() {
    let mock = MockProvider::start([MockReply::error(401, "no /?token=in-the-query")])
        .await
        .unwrap();
    let endpoint = Endpoint::at(&format!("{}?token=in-the-query", mock.url())).unwrap();
    assert!(endpoint.is_loopback() && !Endpoint::of(Provider::DeepSeek).unwrap().is_loopback());
    let client = Client::builder(endpoint.with_provider(Provider::DeepSeek))
        .build()
        .unwrap();
    let error = ask(&client).await.unwrap_err();
    assert!(
        error.message().starts_with("no /?token=[key]")
            && error.message().contains("DEEPSEEK_API_KEY")
    );
}
