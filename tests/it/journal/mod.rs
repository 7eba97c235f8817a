//! The journal as a layer.

#[cfg(target_os = "linux")]
mod queued;
mod reading;
#[cfg(unix)]
mod rotation;

use std::{fs, io, path::Path, time::Duration};

use dsh_mimic::{
    MimicLayer, Policy, Preset,
    trajectory::{Journal, JournalLine},
};
use futures_util::FutureExt;
use http_body_util::BodyExt;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tower::{ServiceBuilder, ServiceExt};

use crate::{api::*, support::*};

const PATIENCE: Duration = Duration::from_secs(60);

/// Sends one request, waits for its lines, and gives the hash of what went out.
fn record(
    journal: &Journal,
    preset: Preset,
    url: &str,
    body: &Value,
    reply: io::Result<http::Response<TestBody>>,
) -> String {
    let (hash, reply) = (
        std::cell::RefCell::new(String::new()),
        std::cell::RefCell::new(Some(reply)),
    );
    let service = ServiceBuilder::new()
        .layer(MimicLayer::new(Policy::new(preset)))
        .layer(journal)
        .service_fn(|request: http::Request<bytes::Bytes>| {
            *hash.borrow_mut() = Sha256::digest(request.body())
                .iter()
                .map(|byte| format!("{byte:02x}"))
                .collect();
            std::future::ready(reply.take().unwrap())
        });
    let mut request = post(url, body, None);
    request
        .headers_mut()
        .insert("authorization", "Bearer sk-secret".parse().unwrap());
    if let Ok(response) = service.oneshot(request).now_or_never().unwrap() {
        drop(response.collect().now_or_never());
    }
    assert!(journal.flush(PATIENCE));
    hash.take()
}

/// A first request and its reply: two lines.
fn record_first(journal: &Journal) {
    let reply = Ok(ok(text_reply()));
    record(journal, Preset::Mimic, CHAT, &first_request(), reply);
}

fn lines(path: &Path) -> Vec<Value> {
    fs::read_to_string(path)
        .unwrap()
        .lines()
        .map(|line| line.parse().unwrap())
        .collect()
}

/// Whether each line can be read.
fn are_whole(log: &[u8]) -> Vec<bool> {
    let lines = log.split_inclusive(|&byte| byte == b'\n');
    lines
        .map(|line| serde_json::from_slice::<JournalLine>(line).is_ok())
        .collect()
}

#[test]
fn a_journal_holds_decisions_and_replies_and_no_header() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let journal = Journal::open(file.path()).unwrap();
    let usage = "data: {\"choices\":[],\"usage\":{\"prompt_tokens\":9,\"prompt_cache_hit_tokens\":4,\"completion_tokens\":3}}\n\n";
    let reply = Api::Chat
        .calling(&[("bash", "{}")])
        .replace("data: [DONE]\n\n", usage);
    let hash = record(
        &journal,
        Preset::Mimic,
        CHAT,
        &first_request(),
        Ok(ok(reply)),
    );
    let mut second = second_request();
    second["messages"][2]["content"] = Value::Null;
    record(&journal, Preset::Mimic, CHAT, &second, Ok(ok(text_reply())));

    let [request, reply, later, _] = &lines(file.path())[..] else {
        panic!("not four lines")
    };
    assert_eq!(
        [&request["schema"], &request["action"], &request["sha256"]],
        [&json!(1), &json!("bootstrap"), &json!(hash)]
    );
    let texts = |items: &Value| {
        Value::from_iter(
            items
                .as_array()
                .unwrap()
                .iter()
                .map(|item| item["text"].clone()),
        )
    };
    assert_eq!(
        texts(&request["added"]),
        json!([PERSONA, "bash", "str_replace_editor"])
    );
    assert_eq!(
        texts(&request["withheld"]),
        json!(["Never push.", "read", "bash", "str_replace_editor"])
    );
    assert_eq!(
        later["withheld"],
        json!([{"kind": "system-prompt", "sha256": request["withheld"][0]["sha256"]}])
    );
    assert_eq!(later["fitted"], json!({"content": 1}));

    assert_eq!(reply["request"], request["id"]);
    assert_eq!(
        json!([reply["reasoning"], reply["tools"], reply["stopReason"]]),
        json!(["hm ", ["bash"], "toolUse"])
    );
    assert_eq!(
        reply["tokens"],
        json!({"input": 9, "cacheHit": 4, "output": 3})
    );
    assert!(
        !fs::read_to_string(file.path())
            .unwrap()
            .contains("sk-secret")
    );
}

#[test]
fn every_reply_gets_one_record_however_it_ends() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let journal = Journal::open(file.path()).unwrap();
    let stalled = http_body_util::StreamBody::new(futures_util::stream::pending()).boxed();
    for (reply, stop_reason) in [
        (
            Ok(ok(Api::Messages.events("hi", &[], "stop").concat())),
            "stop",
        ),
        (
            Ok(ok(Api::Messages.events("", &[], "length").concat())),
            "length",
        ),
        (
            Ok(ok(Api::Messages.events("hi", &[], "refusal").concat())),
            "refusal",
        ),
        (Ok(http::Response::new(framed("data: {", 1, true))), "error"),
        (
            Ok(http::Response::builder()
                .status(429)
                .body(framed("", 1, false))
                .unwrap()),
            "error",
        ),
        (Err(io::ErrorKind::ConnectionRefused.into()), "error"),
        (Ok(http::Response::new(stalled)), "aborted"),
    ] {
        record(
            &journal,
            Preset::Mimic,
            Api::Messages.url(),
            &json!({}),
            reply,
        );
        let reply = lines(file.path()).pop().unwrap();
        assert_eq!(reply["stopReason"], stop_reason);
        assert_eq!(reply["silentMs"].is_u64(), stop_reason == "aborted");
    }
    assert_eq!(lines(file.path()).len(), 14);
}

#[test]
fn a_journal_grows_with_the_conversation_and_not_its_square() {
    for preset in [Preset::Mimic, Preset::Minimal] {
        let file = tempfile::NamedTempFile::new().unwrap();
        let (journal, mut body) = (Journal::open(file.path()).unwrap(), first_request());
        let sizes: Vec<_> = (0..100)
            .map(|turn| {
                record(&journal, preset, CHAT, &body, Ok(ok(text_reply())));
                Api::Chat.add_call(&mut body, "bash", json!({}));
                body["messages"]
                    .as_array_mut()
                    .unwrap()
                    .push(json!({"role": "system", "content": format!("Turn {turn}.")}));
                file.as_file().metadata().unwrap().len()
            })
            .collect();
        assert!(
            sizes[99] - sizes[98] <= sizes[10] - sizes[9] + 4,
            "{sizes:?}"
        );
    }
}

#[test]
fn a_line_torn_anywhere_loses_only_that_line() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let append = || {
        let reply = chunk(
            json!({"reasoning_content": "路\n\u{1}", "content": "hi"}),
            Some("stop"),
        );
        record(
            &Journal::open(file.path()).unwrap(),
            Preset::Mimic,
            CHAT,
            &json!({}),
            Ok(ok(reply)),
        );
    };
    append();
    let whole = fs::read(file.path()).unwrap();
    let first_end = whole.iter().position(|&byte| byte == b'\n').unwrap();
    for end in (1..first_end).chain(first_end + 2..whole.len() - 1) {
        fs::write(file.path(), &whole[..end]).unwrap();
        append();
        let mut expected = vec![true; 3 + usize::from(end > first_end)];
        expected[usize::from(end > first_end)] = false;
        assert_eq!(are_whole(&fs::read(file.path()).unwrap()), expected);
    }
}

#[cfg(unix)]
#[test]
fn only_its_owner_can_read_it_and_another_file_is_left_alone() {
    use std::os::unix::fs::PermissionsExt;

    let folder = tempfile::tempdir().unwrap();
    let [new, empty, other] = ["new", "empty", "other"].map(|name| folder.path().join(name));
    fs::write(&empty, "").unwrap();
    for path in [new, empty] {
        Journal::open(&path).unwrap();
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }
    for text in [
        "my notes",
        "{\n  \"model\": 1\n}",
        r#"{"schema":1,"stage":"fresh"}"#,
    ] {
        fs::write(&other, text).unwrap();
        assert!(
            Journal::open(&other)
                .unwrap_err()
                .to_string()
                .contains("no journal")
        );
        assert_eq!(fs::read_to_string(&other).unwrap(), text);
    }
}

#[test]
fn repairs_are_recorded_and_so_is_the_usage_of_a_failed_reply() {
    let history = json!([
        {"role": "user", "content": "x"},
        {"type": "function_call", "call_id": "a", "name": "t", "arguments": "{}"},
        {"type": "function_call_output", "call_id": "a", "output": "x"},
    ]);
    let tools = json!([{"type": "function", "name": "t", "parameters": {}}]);
    let body = json!({"model": MODEL, "input": history, "tools": tools});
    let error = json!({"message": "overloaded"});
    let usage = json!({"input_tokens": 9, "output_tokens": 3});
    let failed = json!({"status": "failed", "error": error, "usage": usage, "output": []});
    let responses = "https://api.deepseek.com/responses";
    let of_chat = json!({"error": error, "usage": {"prompt_tokens": 9, "completion_tokens": 3}});
    for (url, reply) in [
        (responses, failed.to_string()),
        (
            responses,
            event(json!({"type": "response.failed", "response": failed})),
        ),
        (
            Api::Messages.url(),
            event(json!({"type": "error", "error": error, "usage": usage})),
        ),
        (CHAT, of_chat.to_string()),
        (CHAT, format!("event: error\ndata: {of_chat}\n\n")),
    ] {
        let file = tempfile::NamedTempFile::new().unwrap();
        let journal = Journal::open(file.path()).unwrap();
        record(&journal, Preset::Native, url, &body, Ok(ok(reply)));
        let [request, reply] = &lines(file.path())[..] else {
            panic!("expected two lines");
        };
        assert_eq!(reply["stopReason"], "error");
        assert_eq!(
            [&reply["tokens"]["input"], &reply["tokens"]["output"]],
            [9, 3]
        );
        if url == responses {
            assert_eq!(request["fitted"], json!({"reasoning": 1, "schema-type": 1}));
        }
    }
}

#[test]
fn a_body_of_known_length_that_holds_no_reply_is_an_error_though_its_end_is_never_polled() {
    for body in ["<html>Log in</html>", r#"{"choices":[{"mess"#, ""] {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("journal");
        let journal = Journal::open(&path).unwrap();
        let service = ServiceBuilder::new().layer(&journal).service_fn(|_| {
            let response = http::Response::builder().header("content-length", body.len());
            std::future::ready(response.body(framed(body, usize::MAX, false)))
        });
        let request = post(CHAT, first_request(), None);
        let mut response = service.oneshot(request).now_or_never().unwrap().unwrap();
        if !body.is_empty() {
            response.frame().now_or_never().unwrap();
        }
        drop(response);
        assert!(journal.flush(PATIENCE));
        assert_eq!(lines(&path)[1]["stopReason"], "error", "{body}");
    }
}
