//! Which replies are dead, and what the caller gets in their place.

use dsh_mimic::Stage;

use super::{replies::MARKUP, *};

fn dead_kinds() -> [(Said, &'static str, &'static str); 5] {
    let leak = format!("Running\n\n{MARKUP}\n");
    [
        (Said::new("", ""), "empty", ""),
        (Said::new("Next.", ""), "reasoning-only", "Next."),
        (Said::new("Hm.", &leak), "leaked-markup", "Hm.Running\n\n"),
        (Said::new(&leak, ""), "leaked-markup", "Running\n\n"),
        (
            Said::new(&leak, "I ran it."),
            "leaked-markup",
            "Running\n\n",
        ),
    ]
}

#[test]
fn a_dead_reply_is_asked_for_again_and_the_caller_gets_one_reply() {
    for api in ALL {
        for (dead, cause, shown) in dead_kinds() {
            let replies = [dead.clone(), dead, Said::call()];
            let upstream = Upstream::streaming(api, &replies);
            let got = upstream.ask(api, &everyday(), &later(api), None);
            assert_eq!(upstream.causes(), [cause; 2]);
            assert!(upstream.bodies().windows(2).all(|two| two[0] == two[1]));
            assert_eq!(got.prose, format!("{shown}{shown}Go."), "{api:?}");
            assert_eq!((got.calls, got.input_tokens), (1, Some(102)), "{api:?}");
            assert!(!got.raw.contains('｜'));

            let got = Upstream::whole(api, &replies).ask(api, &everyday(), &later(api), None);
            assert_eq!(got.raw, Said::call().whole(api, 2).to_string());
        }
    }
}

#[test]
fn framing_and_line_ends_change_nothing() {
    for api in ALL {
        let replies = [
            Said::new("Hm.", MARKUP),
            Said::new(" \n", " \n"),
            Said::call(),
        ];
        for (size, line_end) in [(1, "\n"), (7, "\r\n"), (1, "\r\n"), (100, "\n")] {
            let upstream = Upstream::new((0..).zip(&replies).map(|(id, said)| {
                let stream = said
                    .stream(api, id)
                    .join(": busy\n\n")
                    .replace('\n', line_end);
                Ok(http::Response::new(framed(stream, size, false)))
            }));
            let got = upstream.ask(api, &everyday(), &later(api), None);
            assert_eq!(got.prose.split_whitespace().collect::<String>(), "Hm.Go.");
            assert_eq!((got.calls, upstream.causes().len()), (1, 2));
        }
    }
}

#[test]
fn every_other_reply_passes_byte_for_byte() {
    for api in ALL {
        let error = event(json!({"type": "error", "error": {"message": "busy"}}));
        let thought = Said::new("Hm.", "").stream(api, 0);
        let mut bodies = vec![
            Said::new("Hm.", "Done.").stream(api, 0).concat(),
            Said::new("Hm.", MARKUP).with_call().stream(api, 0).concat(),
            Said::new("Hm.", "")
                .cut_by_the_limit()
                .stream(api, 0)
                .concat(),
            Said::new("", MARKUP)
                .cut_by_the_limit()
                .stream(api, 0)
                .concat(),
            thought[..2].concat() + &error,
            thought[..2].concat() + "data: {\"cut",
            format!("\n\n{:#}\n", Said::new("", "Done.").whole(api, 0)),
            "<html>Log in</html>".into(),
            String::new(),
        ];
        let refusal =
            json!({"type": "message", "content": [{"type": "refusal", "refusal": "No."}]});
        bodies.extend(match api {
            Api::Chat => vec![
                chunk(json!({"refusal": "No."}), Some("stop")),
                chunk(json!({}), Some("content_filter")),
            ],
            Api::Messages => vec![json!({"content": [], "stop_reason": "refusal"}).to_string()],
            Api::Responses => [json!({"type": "tool_search_call"}), refusal]
                .map(|item| json!({"status": "completed", "output": [item]}).to_string())
                .into(),
        });
        for body in bodies {
            let upstream = Upstream::new([Ok(ok(&body))]);
            let response = upstream.open(&everyday(), post(api.url(), later(api), None));
            let got = response.collect().now_or_never().unwrap().unwrap();
            assert_eq!(got.to_bytes(), body);
        }
    }
}

#[test]
fn a_side_request_and_another_model_get_no_second_try() {
    for api in ALL {
        let mut requests = [later(api), later(api), later(api)];
        requests[0]["tools"] = json!([]);
        requests[1]["tool_choice"] = json!({"type": "function", "name": "bash"});
        requests[2]["model"] = "another".into();
        for request in requests {
            let upstream = Upstream::streaming(api, &[Said::new("Hm.", "")]);
            assert_eq!(upstream.ask(api, &everyday(), &request, None).prose, "Hm.");
        }
    }
}

#[test]
fn the_setting_is_off_in_released_presets_and_works_under_each() {
    for preset in [
        Preset::Mimic,
        Preset::Anchor,
        Preset::AnchorRestore,
        Preset::Minimal,
        Preset::Native,
    ] {
        for (policy, requests) in [
            (Policy::new(preset), 1),
            (Policy::new(preset).with_retry_dead(true), 2),
        ] {
            let upstream =
                Upstream::streaming(Api::Chat, &[Said::new("Hm.", ""), Said::new("", "Hi.")]);
            upstream.ask(Api::Chat, &MimicLayer::new(policy), &first(Api::Chat), None);
            assert_eq!(upstream.bodies().len(), requests, "{preset}");
        }
    }
}

#[test]
fn a_discarded_reply_never_promotes() {
    let layer = MimicLayer::new(mimic_policy().with_retry_dead(true));
    for api in ALL {
        let leak = Said::new("Hm.", MARKUP);
        for (last, stage) in [
            (leak.clone(), Stage::Bootstrap),
            (Said::call(), Stage::Execute),
        ] {
            let conversation = Conversation::new();
            let upstream = Upstream::streaming(api, &[leak.clone(), leak.clone(), last]);
            upstream.ask(api, &layer, &first(api), Some(&conversation));
            assert!(upstream.decisions().iter().all(Decision::looks_exact));
            assert_eq!(conversation.stage(), stage);
        }
    }
}

#[test]
fn prose_streams_until_markup_may_begin() {
    for api in ALL {
        let said = Said::new("Let me see", &format!("So.{MARKUP}"));
        let events = said.stream(api, 0);
        let start = events.iter().take_while(|event| !event.contains("bas"));
        let upstream = Upstream::new([Ok(stalling(start.cloned().collect()))]);
        let mut response = upstream.open(&everyday(), post(api.url(), later(api), None));
        let frame = response.frame().now_or_never().unwrap().unwrap().unwrap();
        assert_eq!(
            parse_reply(frame.data_ref().unwrap()).prose,
            "Let me seeSo."
        );
        assert!(response.frame().now_or_never().is_none());
    }
}

#[test]
fn a_reply_too_large_to_hold_is_delivered_unless_it_lacks_the_rules() {
    let piece = chunk(
        json!({"content": "<|DSML|tool_calls>".repeat(1 << 16)}),
        None,
    );
    let body = piece.repeat(9) + &chunk(json!({}), Some("stop"));
    let upstream = Upstream::new([Ok(ok(&body))]);
    let response = upstream.open(&everyday(), post(CHAT, later(Api::Chat), None));
    let got = response.collect().now_or_never().unwrap().unwrap();
    assert!(got.to_bytes() == body);

    let redone = Said::call().stream(Api::Chat, 1).concat();
    let upstream = Upstream::new([Ok(ok(&body)), Ok(ok(redone))]);
    let got = upstream.ask(Api::Chat, &everyday(), &first(Api::Chat), None);
    assert_eq!(
        (upstream.causes(), &*got.prose),
        (vec!["first-answer"], "Go.")
    );
}

#[test]
fn a_joined_responses_stream_is_valid_though_events_had_several_data_lines() {
    let api = Api::Responses;
    let upstream = Upstream::new(
        [
            Said::new("Hm.", ""),
            Said::new("Hm.", ""),
            Said::new("Hm.", ""),
        ]
        .map(|said| {
            let stream = said.stream(api, 0).concat();
            Ok(ok(stream.replace(
                r#""type":"reasoning"}"#,
                "\ndata: \"type\":\"reasoning\"}",
            )))
        }),
    );
    let response = upstream.open(&everyday(), post(api.url(), later(api), None));
    let got = response
        .collect()
        .now_or_never()
        .unwrap()
        .unwrap()
        .to_bytes();
    let got = str::from_utf8(&got).unwrap();
    let is_field =
        |line: &str| line.is_empty() || line.starts_with("data: ") || line.starts_with("event: ");
    assert!(
        got.contains("response.failed") && got.lines().all(is_field),
        "{got}"
    );
}

#[test]
fn what_is_left_of_a_discarded_message_is_no_final_answer() {
    let api = Api::Responses;
    let replies = [
        Said::new("", &format!("So far.\n{MARKUP}")),
        Said::new("", "Done."),
    ];
    let got = Upstream::streaming(api, &replies).ask(api, &everyday(), &later(api), None);
    let last: Value = got.raw.rsplit("data: ").next().unwrap().parse().unwrap();
    let items = last["response"]["output"].as_array().unwrap();
    let phases = Vec::from_iter(items.iter().map(|item| &item["phase"]));
    assert_eq!(phases, ["commentary", "final_answer"]);
}
