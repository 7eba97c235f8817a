use std::io;

use serde_json::{Value, json};

use super::counts::{Stats, StatsError};

const JOURNAL: &str = include_str!("../../../tests/fixtures/schema-1/journal.jsonl");

fn stats(log: &[u8]) -> Value {
    json!(Stats::read(log).unwrap())
}

fn replies_and_tears(log: &[u8]) -> Value {
    let stats = stats(log);
    json!([stats["assistantMessages"], stats["tornLines"]])
}

/// A request's line and its reply's.
fn exchange() -> Vec<u8> {
    let lines = JOURNAL.split_inclusive('\n').take(2);
    lines.collect::<String>().into()
}

#[test]
fn pis_log_is_counted() {
    assert_eq!(
        stats(include_bytes!("../../../tests/fixtures/pi-log.jsonl")),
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
        let StatsError { line, cause } = Stats::read(log.as_bytes()).unwrap_err();
        let error = format!("line {line}: {cause}");
        assert!(error.contains(says), "{error}");
    }
    assert!(
        Stats::read(io::repeat(b'x'))
            .unwrap_err()
            .cause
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
fn deep_nesting_and_lone_surrogates_lose_no_reply() {
    let deep = "[{\"a\":".repeat(100_000) + "0" + &"}]".repeat(100_000);
    let thinking = r#"{"type":"thinking","thinking":"We need \ud83d"}"#;
    let message = format!(r#"{{"role":"assistant","content":[{deep},{thinking}]}}"#);
    let line = format!(r#"{{"type":"message","message":{message}}}"#);
    assert_eq!(stats(line.as_bytes())["phrases"]["exact"]["We need"], 1);
}

#[test]
fn a_line_torn_anywhere_loses_only_that_line() {
    let line = r#"{"schema":1,"type":"reply","reasoning":"路\n\u0001","status":200,"tokens":null}"#;
    for end in 1..line.len() {
        let log = [&line.as_bytes()[..end], b"\n", &exchange()].concat();
        assert_eq!(replies_and_tears(&log), json!([1, [1]]), "{end}");
    }
}

#[test]
fn the_zeros_that_a_crash_leaves_are_a_torn_line() {
    let whole = exchange();
    let all = whole.len();
    for (kept, replies, torn) in [
        (all, 1, 3),
        (all - 1, 1, 2),
        (all - 9, 0, 2),
        (9, 0, 1),
        (0, 0, 1),
    ] {
        let crashed = [&whole[..kept], &[0; 4096]].concat();
        assert_eq!(replies_and_tears(&crashed), json!([replies, [torn]]));
        let resumed = [&crashed[..], b"\n", &whole].concat();
        assert_eq!(replies_and_tears(&resumed), json!([replies + 1, [torn]]));
    }

    let reply = "{\"type\":\"message\",\"message\":{\"role\":\"assistant\"}}\n";
    let of_pi = format!("{reply}{{\"type\":\"mess\0\0\0{reply}\0\0");
    assert_eq!(replies_and_tears(of_pi.as_bytes()), json!([2, [2, 3]]));
}

#[test]
fn other_files_with_zeros_are_no_logs() {
    let disk_image = [&[0; 4096][..], b"CD001"].concat();
    for bytes in [&disk_image[..], b"{\0}\0\n\0", b"notes\0\0"] {
        assert!(Stats::read(bytes).is_err());
    }
}
