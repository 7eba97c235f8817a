//! A bootstrap reply is delivered only if all of its calls just look.

use dsh_mimic::{Reason, Stage};
use serde::Deserialize;

use super::*;

const CHANGE: &str = "git push";

fn change() -> Said {
    Said::new("Hm.", "Pushing.").with_command(CHANGE)
}

#[test]
fn every_first_call_case_holds_in_every_format() {
    #[derive(Deserialize)]
    struct Case {
        calls: Vec<(String, Value)>,
        looks: bool,
    }
    let cases = include_str!("../../cases/first-calls.json");
    for case in serde_json::from_str::<Vec<Case>>(cases).unwrap() {
        let texts = Vec::from_iter(
            case.calls
                .iter()
                .map(|(name, arguments)| (name, arguments.to_string())),
        );
        let calls = Vec::from_iter(
            texts
                .iter()
                .map(|(name, arguments)| (name.as_str(), arguments.as_str())),
        );
        let shell = if calls[0].0 == "pwsh" {
            "powershell"
        } else {
            "shell"
        };
        for api in ALL {
            let request = api.request(
                RULES,
                "fix it".into(),
                api.tools(&[(shell, "command"), ("read", "path")]),
            );
            let redone = Said::new("", "Done.");
            for replies in [
                [api.calling(&calls), redone.stream(api, 1).concat()],
                [api.whole(&calls), redone.whole(api, 1).to_string()],
            ] {
                let upstream = Upstream::new(replies.map(|reply| Ok(ok(reply))));
                let response = upstream.open(&everyday(), post(api.url(), &request, None));
                let got = response
                    .collect()
                    .now_or_never()
                    .unwrap()
                    .unwrap()
                    .to_bytes();
                let delivered = parse_reply(&got).calls.len();
                let expected = if case.looks {
                    (calls.len(), vec![])
                } else {
                    (0, vec!["first-change"])
                };
                assert_eq!(
                    (delivered, upstream.causes()),
                    expected,
                    "{api:?} {calls:?}"
                );
            }
        }
    }
}

#[test]
fn a_first_change_is_redone_with_the_rules_and_only_the_redone_call_promotes() {
    for api in ALL {
        let replies = [change(), Said::new("Ah.", "").with_command("touch a")];
        for (upstream, prose) in [
            (Upstream::streaming(api, &replies), "Hm.Ah."),
            (Upstream::whole(api, &replies), "Ah."),
        ] {
            let conversation = Conversation::new();
            let got = upstream.ask(api, &everyday(), &first(api), Some(&conversation));
            assert_eq!((&*got.prose, got.calls), (prose, 1));
            assert!(got.raw.contains("touch a") && !got.raw.contains(CHANGE));
            assert_eq!(upstream.causes(), ["first-change"]);
            assert_eq!(upstream.decisions()[1].reason(), Reason::Redone);
            assert!(upstream.bodies()[1].to_string().contains(RULES));
            assert_eq!(conversation.stage(), Stage::Execute);
        }
    }
}

#[test]
fn reasoning_streams_while_a_call_is_held() {
    for api in ALL {
        let events = change().stream(api, 0);
        let upstream = Upstream::new([Ok(stalling(events[..events.len() - 1].concat()))]);
        let mut response = upstream.open(&everyday(), post(api.url(), first(api), None));
        let frame = response.frame().now_or_never().unwrap().unwrap().unwrap();
        let got = parse_reply(frame.data_ref().unwrap());
        assert_eq!((&*got.prose, got.calls.len()), ("Hm.", 0));
    }
}

#[test]
fn no_part_of_a_change_is_delivered_wherever_its_reply_breaks_off() {
    let error = event(json!({"type": "error", "error": {"message": "busy"}}));
    for api in ALL {
        let events = change().stream(api, 0);
        for count in 0..events.len() {
            let start = events[..count].concat();
            let unended = events[..=count].concat().trim_end().to_owned();
            let garbled = format!("{start}data: ?\n\n{}", events[count..].concat());
            for body in [start.clone(), unended, start.clone() + &error, garbled] {
                let redone = Said::new("", "Done.").stream(api, 1).concat();
                let upstream = Upstream::new([Ok(ok(&body)), Ok(ok(redone))]);
                let response = upstream.open(&everyday(), post(api.url(), first(api), None));
                let got = response
                    .collect()
                    .now_or_never()
                    .unwrap()
                    .unwrap()
                    .to_bytes();
                let got = str::from_utf8(&got).unwrap();
                assert!(!got.contains(CHANGE), "{body}");
                assert_eq!(
                    got.contains("busy"),
                    body.contains("busy") && upstream.causes().is_empty()
                );
            }
        }
    }
}

#[test]
fn a_call_after_the_finish_reason_is_judged_too() {
    let call = |index: u64, command: &str| {
        let function =
            json!({"name": "bash", "arguments": json!({"command": command}).to_string()});
        let calls = json!([{"index": index, "id": format!("c{index}"), "function": function}]);
        chunk(json!({"tool_calls": calls}), Some("tool_calls"))
    };
    let body = call(0, "ls") + &call(1, CHANGE) + "data: [DONE]\n\n";
    let redone = Said::new("", "Done.").stream(Api::Chat, 1).concat();
    let upstream = Upstream::new([Ok(ok(body)), Ok(ok(redone))]);
    let got = upstream.ask(Api::Chat, &everyday(), &first(Api::Chat), None);
    assert_eq!((upstream.causes(), got.calls), (vec!["first-change"], 0));
}

#[test]
fn a_compressed_bootstrap_reply_is_redone_unread() {
    let compressed = |body: &str| {
        let response = http::Response::builder().header("content-encoding", "gzip");
        Ok(response.body(framed(body, 2, false)).unwrap())
    };
    let upstream = Upstream::new([compressed("first"), compressed("second")]);
    let response = upstream.open(&everyday(), post(CHAT, first(Api::Chat), None));
    assert_eq!(response.headers()["content-encoding"], "gzip");
    let got = response.collect().now_or_never().unwrap().unwrap();
    assert_eq!(
        (got.to_bytes(), upstream.causes()),
        ("second".into(), vec!["first-change"])
    );
}

#[test]
fn a_request_for_several_replies_keeps_its_rules() {
    let mut request = first(Api::Chat);
    request["n"] = 2.into();
    assert_eq!(send(&everyday(), &request, None).json(), request);
}

#[test]
fn the_presets_of_the_experiments_deliver_any_first_call() {
    for preset in [
        Preset::Mimic,
        Preset::Anchor,
        Preset::AnchorRestore,
        Preset::Minimal,
    ] {
        let upstream = Upstream::streaming(Api::Chat, &[change()]);
        let layer = MimicLayer::new(Policy::new(preset).with_retry_dead(true));
        let got = upstream.ask(Api::Chat, &layer, &first(Api::Chat), None);
        assert!(got.raw.contains(CHANGE));
    }
}

#[test]
fn a_change_is_withheld_wherever_a_provider_puts_it() {
    let whole = |api| change().whole(api, 0);
    let stream = |api, said: Said| said.stream(api, 0);
    let mut beside_error = whole(Api::Chat);
    beside_error["choices"][0]["error"] = json!({"code": 502, "message": "x"});
    let other_choice = stream(Api::Chat, change())
        .concat()
        .replace(r#"}]},"index":0"#, r#"}]},"index":1"#);
    let mut restated = stream(Api::Responses, change());
    restated.pop();
    restated.extend(stream(Api::Responses, Said::new("Hm.", "Pushing.").with_call()).pop());
    let look = stream(Api::Messages, Said::call());
    let in_block_start = look
        .concat()
        .replace(r#""input":{}"#, r#""input":{"command":"git push"}"#);
    let in_message_start = event(json!({"type": "message_start", "message": whole(Api::Messages)}))
        + &look[1..].concat();
    for (api, body) in [
        (Api::Chat, beside_error.to_string()),
        (Api::Chat, other_choice),
        (Api::Responses, restated.concat()),
        (Api::Messages, in_block_start),
        (Api::Messages, in_message_start),
    ] {
        let upstream = Upstream::new([Ok(ok(&body)), Ok(ok(stream(api, Said::call()).concat()))]);
        let response = upstream.open(&everyday(), post(api.url(), first(api), None));
        let got = response
            .collect()
            .now_or_never()
            .unwrap()
            .unwrap()
            .to_bytes();
        assert!(
            body.contains(CHANGE) && !str::from_utf8(&got).unwrap().contains(CHANGE),
            "{body}"
        );
    }
}

#[test]
fn a_first_answer_is_withheld_however_it_ends() {
    let events = Said::new("", "No!").stream(Api::Chat, 0);
    for body in [events.concat().replace("stop", "eos"), events[..2].concat()] {
        let upstream = Upstream::new([
            Ok(ok(&body)),
            Ok(ok(Said::call().stream(Api::Chat, 1).concat())),
        ]);
        let response = upstream.open(&everyday(), post(CHAT, first(Api::Chat), None));
        let got = response
            .collect()
            .now_or_never()
            .unwrap()
            .unwrap()
            .to_bytes();
        assert!(body.contains("No!") && !str::from_utf8(&got).unwrap().contains("No!"));
    }
}
