//! What `Stats` makes of a log.

use dsh_mimic::trajectory::{JournalLine, Record};

use super::*;

#[test]
fn pis_log_is_counted() {
    assert_eq!(
        stats(include_bytes!("../../fixtures/pi-log.jsonl")),
        json!({
            "assistantMessages": 4, "successfulAssistantResponses": 2, "reasoningBlocks": 3,
            "phrases": {"exact": {"We need": 2, "Let me": 1}, "normalized": {"we need": 3, "let me": 2}},
            "toolCalls": 3, "tools": {"bash": 2, "read": 1},
            "stopReasons": {"toolUse": 1, "error": 1, "unknown": 1, "stop": 1},
            "lastSerializedAssistantStopReason": "stop",
            "tokens": {"input": 1328, "cacheHit": 128, "output": 70},
        })
    );
}

#[test]
fn the_words_and_lines_of_another_release_are_read() {
    let request =
        json!({"schema": 1, "type": "request", "id": "a", "reason": "new-reason", "new": 1});
    let line: JournalLine = serde_json::from_value(request).unwrap();
    let Record::Request(request) = line.record() else {
        panic!("no request");
    };
    assert_eq!(request.reason(), Some("new-reason"));
    let line: JournalLine = serde_json::from_str(r#"{"schema":1,"type":"new"}"#).unwrap();
    assert!(matches!(line.record(), Record::Unknown));
}

#[test]
fn a_stored_line_is_read_whole() {
    for text in include_str!("../../fixtures/schema-1/journal.jsonl").lines() {
        let line: JournalLine = serde_json::from_str(text).unwrap();
        assert_eq!(serde_json::to_string(&line).unwrap(), text);
    }
}

#[test]
fn a_bad_line_is_named() {
    for (log, says) in [
        ("{}\n{", "line 2: EOF"),
        ("\n{}\n{\"type\":\"mess", "line 3: EOF"),
        ("{\n  \"type\": \"message\"\n}", "not pretty-printed"),
        (
            "{\"schema\":2,\"type\":\"reply\"}",
            "line 1: unknown schema 2",
        ),
    ] {
        let error = Stats::read(log.as_bytes()).unwrap_err().to_string();
        assert!(error.contains(says), "{error}");
    }
    assert!(
        Stats::read(io::repeat(b'x'))
            .unwrap_err()
            .message()
            .contains("64 MiB")
    );
}

#[test]
fn pis_tokens_outside_replies_are_counted_as_pi_counts_them() {
    let usage = json!({"input": 1, "output": 2, "cacheRead": 30, "cacheWrite": 400});
    let message = |role| json!({"role": role, "content": [], "usage": usage});
    let kept = [message("assistant")];
    for (entry, is_counted) in [
        (
            json!({"type": "usage", "kind": "cache_warm", "usage": usage}),
            true,
        ),
        (
            json!({"type": "compaction", "usage": usage, "retainedTail": kept}),
            true,
        ),
        (json!({"type": "branch_summary", "usage": usage}), true),
        (
            json!({"type": "message", "message": message("toolResult")}),
            true,
        ),
        (json!({"type": "compaction", "tokensBefore": 9}), false),
        (json!({"type": "custom", "usage": usage}), false),
    ] {
        let stats = stats(entry.to_string().as_bytes());
        let tokens = if is_counted {
            json!({"input": 431, "cacheHit": 30, "output": 2})
        } else {
            json!({"input": null, "cacheHit": null, "output": null})
        };
        assert_eq!(stats["tokens"], tokens, "{entry}");
        assert_eq!(stats["assistantMessages"], 0);
    }
}

#[test]
fn the_zeros_that_a_crash_leaves_are_a_torn_line() {
    let file = tempfile::NamedTempFile::new().unwrap();
    record_first(&Journal::open(file.path()).unwrap());
    let whole = fs::read(file.path()).unwrap();
    let counts = |log: &[u8]| json!([stats(log)["assistantMessages"], stats(log)["tornLines"]]);
    let all = whole.len();
    for (kept, replies, torn) in [
        (all, 1, 3),
        (all - 1, 1, 2),
        (all - 9, 0, 2),
        (9, 0, 1),
        (0, 0, 1),
    ] {
        let crashed = [&whole[..kept], &[0; 4096]].concat();
        assert_eq!(counts(&crashed), json!([replies, [torn]]));
        fs::write(file.path(), crashed).unwrap();
        record_first(&Journal::open(file.path()).unwrap());
        let resumed = fs::read(file.path()).unwrap();
        assert_eq!(counts(&resumed), json!([replies + 1, [torn]]));
    }

    let reply = "{\"type\":\"message\",\"message\":{\"role\":\"assistant\"}}\n";
    let of_pi = format!("{reply}{{\"type\":\"mess\0\0\0{reply}\0\0");
    assert_eq!(counts(of_pi.as_bytes()), json!([2, [2, 3]]));
}

#[test]
fn other_files_with_zeros_are_no_logs() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let disk_image = [&[0; 4096][..], b"CD001"].concat();
    for bytes in [&disk_image[..], b"{\0}\0\n\0", b"notes\0\0"] {
        assert!(Stats::read(bytes).is_err());
        fs::write(file.path(), bytes).unwrap();
        assert!(Journal::open(file.path()).is_err());
    }
}
