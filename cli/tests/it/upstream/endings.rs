//! A reply's own last event decides whether the caller sees a clean end.

use serde_json::json;

use super::{peers::*, *};
use crate::support::{self, first_request, text_reply};

/// Only the socket's close ends a body with this head.
const UNTIL_CLOSE: &str = "HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\n\r\n";

/// What the caller reads when the upstream writes `reply` and drops its socket, and whether the
/// body ended cleanly.
async fn relay(scheme: &'static str, reply: String) -> (String, bool) {
    let upstream = Peer::start(move |mut socket| {
        let reply = reply.clone();
        async move {
            if scheme == "https" {
                socket = socket.tls().await?;
            }
            socket.request().await?;
            socket.write(reply).await
        }
    })
    .await;
    let url = format!("{scheme}://{}", upstream.address);
    let serve = Serve::start("SSL_CERT_FILE=ours.pem", &url).await;
    let mut request = first_request();
    // With no editor on offer, a call of it is held back to be translated.
    request["tools"].as_array_mut().unwrap().pop();
    let mut response = serve.post(request).await;
    let mut text = String::new();
    loop {
        match timeout(PATIENCE, response.chunk()).await.unwrap() {
            Ok(Some(chunk)) => text += str::from_utf8(&chunk).unwrap(),
            end => return (text, end.is_ok()),
        }
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_whole_stream_ends_cleanly_without_close_notify() {
    let reply = format!("{UNTIL_CLOSE}{}", text_reply());
    assert_eq!(relay("https", reply).await, (text_reply(), true));
}

#[tokio::test]
async fn a_stream_that_reached_its_last_event_needs_no_last_chunk() {
    let error = "data: {\"error\":{\"message\":\"busy\"}}\n\n".to_owned();
    for events in [text_reply(), error] {
        let reply = format!("{CHUNKED}{}", chunk(&events));
        assert_eq!(relay("http", reply).await, (events, true));
    }
}

#[tokio::test]
async fn a_stream_that_stops_early_is_broken_however_it_is_framed() {
    let words = support::chunk(json!({"content": "Let me look."}), None);
    let function = json!({"name": "str_replace_editor", "arguments": "{\"command\":\"vi"});
    let call = json!({"index": 0, "id": "call_1", "type": "function", "function": function});
    let half_a_call = support::chunk(json!({"tool_calls": [call]}), None);
    for rest in [&half_a_call[..], &half_a_call[..150], ""] {
        let events = format!("{words}{rest}");
        for reply in [
            format!("{UNTIL_CLOSE}{events}"),
            format!("{CHUNKED}{}0\r\n\r\n", chunk(&events)),
        ] {
            let (text, is_clean) = relay("http", reply).await;
            assert!(text.starts_with(&words) && !is_clean, "{text}");
        }
    }
}

#[tokio::test]
async fn a_body_that_is_no_stream_ends_as_the_upstream_ended_it() {
    let page = "<html>Sign in</html>";
    let reply = format!("HTTP/1.1 200 OK\r\ncontent-type: text/html\r\n\r\n{page}");
    assert_eq!(relay("http", reply).await, (page.into(), true));
}
