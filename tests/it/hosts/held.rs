//! The limit on a held call counts its arguments, and not their framing.

use super::*;

const LIMIT: usize = 16 << 20;

fn host(api: Api) -> Value {
    with_shell(api, "Bash", &["command"], &[])
}

fn arguments(filling: &str) -> String {
    format!(r#"{{"command":"{filling}"}}"#)
}

/// A reply whose one `bash` command is `piece`, sent `count` times in an event each.
fn reply(api: Api, piece: &str, count: usize, finish: &str) -> String {
    // The builder cuts arguments every 24 characters, so the mark gets an event to itself.
    let (head, mark) = (" ".repeat(12), "@".repeat(24));
    let call = head + &arguments(&mark);
    let quoted = json!(piece).to_string();
    let piece = &quoted[1..quoted.len() - 1];
    let events = api.events("", &[("bash", &call)], finish).into_iter();
    let stretched = events.map(|event| {
        if event.contains(&format!(":\"{mark}\"")) {
            event.replace(&mark, piece).repeat(count)
        } else {
            event.replace(&mark, &piece.repeat(count))
        }
    });
    stretched.collect()
}

fn assert_hears(delivered: &[u8], name: &str, filling: &str) {
    let [[_, called, text]] = &parse_reply(delivered).calls[..] else {
        panic!("not one call");
    };
    assert_eq!(called, name);
    assert!(text.trim_start() == arguments(filling));
}

#[test]
fn a_call_in_one_token_events_is_translated() {
    for api in ALL {
        // As wide as a real provider's events.
        let padding = format!("data: {{\"padding\":\"{}\",", "p".repeat(200));
        let reply = reply(api, "abcd", 60_000, "tool_calls").replace("data: {", &padding);
        assert!(reply.len() > LIMIT);
        let delivered = deliver(api, &host(api), &reply, 1 << 16);
        assert_hears(&delivered, "Bash", &"abcd".repeat(60_000));
        assert!(delivered.len() < 6 << 20);
    }
}

#[test]
fn the_limit_is_on_the_text_that_the_model_wrote() {
    // The wire escapes each backslash, so the events that repeat this call are over 16 MiB.
    let piece = "x".repeat(3584) + &r"\\".repeat(256);
    for api in ALL {
        for (count, name) in [((LIMIT >> 12) - 1, "Bash"), (LIMIT >> 12, "bash")] {
            let reply = reply(api, &piece, count, "tool_calls");
            let delivered = deliver(api, &host(api), &reply, 1 << 16);
            assert_hears(&delivered, name, &piece.repeat(count));
        }
    }
}

#[test]
fn a_long_call_that_is_cut_comes_whole_in_any_framing() {
    let piece = "路".repeat(300);
    for api in ALL {
        let reply = reply(api, &piece, 5000, "length").replace('\n', "\r\n");
        // Without its last piece it is no JSON.
        let reply = reply.replace(r#"\"}""#, "\"");
        let delivered = deliver(api, &host(api), &reply, usize::MAX);
        assert!(delivered.len() < reply.len());
        assert!(parse_reply(&delivered) == parse_reply(reply.as_bytes()));
        assert!(deliver(api, &host(api), &reply, 1009) == delivered);
    }
}

#[test]
fn long_calls_that_take_turns_stay_apart() {
    let event = |index: usize, function| {
        let call = json!({"index": index, "function": function});
        chunk(json!({"tool_calls": [call]}), None)
    };
    let both = |[a, b]: [Value; 2]| event(0, a) + &event(1, b);
    let texts = ["a", "b"].map(|letter| letter.repeat(500));
    let open = |name| json!({"name": name, "arguments": "{\"command\":\""});
    let reply = both(["bash", "read"].map(open))
        + &both(texts.each_ref().map(|text| json!({"arguments": text}))).repeat(5000)
        + &both([0, 1].map(|_| json!({"arguments": "\"}"})))
        + &chunk(json!({}), Some("tool_calls"));
    let delivered = deliver(Api::Chat, &host(Api::Chat), &reply, 1 << 16);
    let [a, b] = texts.map(|text| arguments(&text.repeat(5000)));
    assert!(parse_reply(&delivered).calls == [["", "Bash", &a], ["", "read", &b]]);
}

#[test]
fn a_last_event_over_48_mib_passes_as_it_came() {
    let api = Api::Responses;
    let mut events = api.events("", &[("bash", &arguments("ls"))], "tool_calls");
    let padding = format!("data: {{\"padding\":\"{}\",", "p".repeat(3 * LIMIT));
    let last = events.pop().unwrap().replace("data: {", &padding);
    let earlier = deliver(api, &host(api), &events.concat(), usize::MAX);
    let delivered = deliver(api, &host(api), &(events.concat() + &last), 1 << 16);
    assert!(delivered == [&earlier, last.as_bytes()].concat());
}
