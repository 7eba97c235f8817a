use Outcome::{IncompleteRecord, NotBootstrapped, ProviderFailure};
use serde_json::{Value, json};

use super::*;

const FIRST: (&str, u16, &str) = ("first-request", 200, "toolUse");

/// Each exchange is a request's reason, and its reply's status and stop reason.
fn lines(exchanges: &[(&str, u16, &str)]) -> Vec<Value> {
    let mut lines = Vec::new();
    for (id, &(reason, status, stop)) in exchanges.iter().enumerate() {
        let action = if reason == FIRST.0 {
            "bootstrap"
        } else {
            "pass"
        };
        let id = id.to_string();
        lines.push(json!({"type": "request", "id": id, "action": action, "reason": reason}));
        lines.push(json!({"type": "reply", "request": id, "status": status, "stopReason": stop, "tokens": {}}));
    }
    lines
}

fn outcome(lines: &[Value], seconds: u64, timed_out: bool) -> Option<Outcome> {
    let journal: String = lines.iter().map(|line| format!("{line}\n")).collect();
    let time = Duration::from_secs(seconds);
    let traffic = Traffic::from_lines(journal.as_bytes()).unwrap();
    Some(traffic.fault(true, AgentsRun { time, timed_out })?.0)
}

#[test]
fn only_a_failure_that_the_agent_did_not_get_past_is_the_providers() {
    let busy = ("promoted", 503, "error");
    for (exchanges, expected) in [
        (vec![FIRST, busy, ("promoted", 200, "stop")], None),
        (vec![FIRST, ("side-request", 500, "error")], None),
        (vec![FIRST, ("promoted", 400, "error")], None),
        (vec![("first-request", 200, "aborted")], None),
        (vec![FIRST, busy], Some(ProviderFailure)),
        (
            vec![FIRST, busy, ("promoted", 200, "aborted")],
            Some(ProviderFailure),
        ),
        (
            vec![FIRST, ("promoted", 200, "error")],
            Some(ProviderFailure),
        ),
        (vec![("first-request", 400, "error")], Some(ProviderFailure)),
        (vec![("no-shell", 200, "stop")], Some(NotBootstrapped)),
        (vec![], Some(NotBootstrapped)),
    ] {
        assert_eq!(
            outcome(&lines(&exchanges), 9, false),
            expected,
            "{exchanges:?}"
        );
    }
}

#[test]
fn a_stall_is_a_wait_for_a_quarter_of_the_agents_time() {
    // Each wait is its end and its length, in seconds.
    for (waits, seconds, timed_out, is_stall) in [
        (vec![(1800, 460)], 1800, true, true),
        (vec![(1800, 440)], 1800, true, false),
        (vec![(4, 2)], 4, true, true),
        (vec![(1500, 300), (1800, 300)], 1800, true, true),
        (vec![(1800, 300), (1800, 300)], 1800, true, false),
        (vec![(400, 300)], 400, false, true),
        (vec![(4, 2)], 4, false, false),
    ] {
        let mut exchanges = vec![FIRST];
        exchanges.extend(waits.iter().map(|_| ("promoted", 200, "aborted")));
        let mut lines = lines(&exchanges);
        for (reply, (end, length)) in lines.iter_mut().skip(3).step_by(2).zip(&waits) {
            (reply["unixMs"], reply["silentMs"]) = (json!(end * 1000), json!(length * 1000));
        }
        let expected = is_stall.then_some(ProviderFailure);
        assert_eq!(outcome(&lines, seconds, timed_out), expected, "{waits:?}");
    }
}

#[test]
fn a_timeout_while_a_retry_reasons_is_the_agents() {
    let mut lines = lines(&[
        FIRST,
        ("promoted", 503, "error"),
        ("promoted", 200, "aborted"),
    ]);
    (lines[5]["reasoning"], lines[5]["silentMs"]) = (json!("Hm."), json!(40));
    assert_eq!(outcome(&lines, 9, true), None);
}

#[test]
fn a_journal_that_lacks_any_one_line_is_not_judged() {
    let whole = lines(&[FIRST, ("promoted", 503, "error")]);
    for lost in 0..whole.len() {
        let (mut short, mut torn) = (whole.clone(), whole.clone());
        short.remove(lost);
        torn[lost] = json!("torn");
        for lines in [short, torn] {
            assert_eq!(
                outcome(&lines, 9, false),
                Some(IncompleteRecord),
                "{lines:?}"
            );
        }
    }
}

#[test]
fn a_request_in_flight_at_the_timeout_matters_only_if_it_may_have_stalled() {
    for (second, expected) in [(80, None), (70, Some(IncompleteRecord))] {
        let mut lines = lines(&[FIRST, ("promoted", 200, "stop")]);
        (lines[0]["unixMs"], lines[2]["unixMs"]) = (json!(0), json!(second * 1000));
        assert_eq!(outcome(&lines[..3], 100, true), expected);
    }
}
