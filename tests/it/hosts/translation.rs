//! What is held, what goes ahead, and what passes byte for byte.

use http_body::Body;

use super::*;

const LS: &str = r#"{"command":"ls"}"#;

fn host(api: Api) -> Value {
    with_shell(api, "Bash", &["command"], &[])
}

#[test]
fn a_call_that_the_host_can_run_and_a_cut_one_pass_byte_for_byte() {
    for api in ALL {
        let described = with_shell(api, "bash", &["command", "description"], &[]);
        let runnable = [("bash", r#"{ "description": "List", "command": "ls" }"#)];
        let events = api.events("", &[("bash", LS)], "tool_calls");
        let unfinished = events[..events.len() - 3].concat();
        for (request, reply) in [
            (&described, api.calling(&runnable)),
            (&described, api.whole(&runnable)),
            (&host(api), api.calling(&[("Bash", LS), ("read", "{}")])),
            (
                &host(api),
                api.events("hi", &[("bash", r#"{"command":"l"#)], "length")
                    .concat(),
            ),
            (
                &host(api),
                api.events("hi", &[("bash", "")], "length").concat(),
            ),
            (&host(api), unfinished.clone() + "data: {\"cut"),
            (&host(api), unfinished.clone() + "data: {\"error\":{}}\n\n"),
            (&host(api), unfinished + "data: not JSON\n\n"),
        ] {
            for reply in [
                reply.replace('\n', "\r\n"),
                format!("\u{feff}{reply}"),
                reply,
            ] {
                for size in [1, 7, usize::MAX] {
                    assert_eq!(
                        String::from_utf8(deliver(api, request, &reply, size)).unwrap(),
                        reply
                    );
                }
            }
        }
    }
}

#[test]
fn an_oversized_call_passes_byte_for_byte() {
    let fragment = |function| {
        chunk(
            json!({"tool_calls": [{"index": 0, "function": function}]}),
            None,
        )
    };
    let open = fragment(json!({"name": "bash", "arguments": "{\"command\":\""}));
    let close = fragment(json!({"arguments": "\"}"})) + &chunk(json!({}), Some("tool_calls"));
    for (size, count) in [(1 << 20, 17), (17 << 20, 1)] {
        let reply = [
            open.as_str(),
            &fragment(json!({"arguments": "x".repeat(size)})).repeat(count),
            &close,
        ]
        .concat();
        assert!(deliver(Api::Chat, &host(Api::Chat), &reply, 1 << 16) == reply.as_bytes());
    }
}

#[test]
fn text_reasoning_and_keep_alives_never_wait_for_a_call() {
    let call = |index, function| json!([{"index": index, "id": format!("id{index}"), "function": function}]);
    let frames = [
        chunk(
            json!({"tool_calls": call(0, json!({"name": "bash", "arguments": "{\"command\":"}))}),
            None,
        ),
        chunk(json!({"content": "one "}), None),
        ": keep-alive\n".into(),
        chunk(
            json!({"reasoning_content": "two", "tool_calls": call(1, json!({"name": "bash", "arguments": LS}))}),
            None,
        ),
        chunk(
            json!({"tool_calls": [{"index": 0, "function": {"arguments": "\"pwd\"}"}}]}),
            Some("tool_calls"),
        ),
    ];
    let body = futures_util::stream::iter(
        frames
            .clone()
            .map(|frame| Ok(http_body::Frame::data(frame.into()))),
    );
    let body = http_body_util::BodyExt::boxed(http_body_util::StreamBody::new(body));
    let request = post(CHAT, host(Api::Chat), None);
    let mut exchange = exchange(&mimic_layer(), request, http::Response::new(body));

    assert_eq!(exchange.next_frame().unwrap().unwrap(), frames[1]);
    assert_eq!(exchange.next_frame().unwrap().unwrap(), frames[2]);
    assert_eq!(
        parse_reply(&exchange.next_frame().unwrap().unwrap()),
        ParsedReply {
            prose: "two".into(),
            calls: vec![]
        }
    );
    let rest = parse_reply(&exchange.read());
    assert_eq!(
        rest.calls,
        [["id0", "Bash", r#"{"command":"pwd"}"#], ["id1", "Bash", LS]]
    );
    assert_eq!(rest.prose, "");
}

#[test]
fn held_bytes_come_before_the_error_that_cut_them() {
    let reply = Api::Chat.events("", &[("bash", LS)], "")[..4].concat();
    let response = http::Response::new(framed(&reply, usize::MAX, true));
    let mut exchange = exchange(&mimic_layer(), post(CHAT, host(Api::Chat), None), response);
    let frames = [
        exchange.next_frame().unwrap().unwrap(),
        exchange.next_frame().unwrap().unwrap(),
    ];
    assert_eq!(frames.concat(), reply.as_bytes());
    assert!(exchange.next_frame().unwrap().is_err());
}

#[test]
fn a_reply_that_may_be_translated_loses_its_length() {
    let reply = Api::Chat.whole(&[("bash", LS)]);
    let body = http_body_util::Full::new(bytes::Bytes::from(reply.clone()));
    let body =
        http_body_util::BodyExt::boxed(http_body_util::BodyExt::map_err(
            body,
            |never| match never {},
        ));
    let response = http::Response::builder()
        .header("content-length", reply.len())
        .body(body)
        .unwrap();
    let exchange = exchange(&mimic_layer(), post(CHAT, host(Api::Chat), None), response);
    assert_eq!(exchange.sent.headers()["accept-encoding"], "identity");
    assert!(
        exchange.response.headers().is_empty()
            && exchange.response.body().size_hint().exact().is_none()
    );
}

#[test]
fn a_whole_call_before_a_cut_one_is_still_translated() {
    for api in ALL {
        let reply = api
            .events("", &[("bash", LS), ("bash", "{")], "length")
            .concat();
        let parsed = parse_reply(&deliver(api, &host(api), &reply, 5));
        assert_eq!(parsed.calls, [["id0", "Bash", LS], ["id1", "bash", "{"]]);
    }
}

#[test]
fn a_caller_that_answers_the_minimal_tools_gets_them_as_they_are() {
    let layer = MimicLayer::new(mimic_policy().with_any_catalog(true));
    let reply = Api::Chat.calling(&[("bash", LS), ("str_replace_editor", "{}")]);
    assert_eq!(
        Api::Chat
            .send(&layer, &host(Api::Chat), None, &reply)
            .read(),
        reply.as_bytes()
    );
}

#[test]
fn a_call_with_no_arguments_keeps_its_place_before_a_later_block() {
    let mut events = Api::Messages.events("hi", &[("bash", "")], "tool_calls");
    // The call's start and stop go ahead of the text block.
    events[4..9].rotate_right(2);
    let delivered = String::from_utf8(deliver(
        Api::Messages,
        &host(Api::Messages),
        &events.concat(),
        9,
    ))
    .unwrap();
    assert!(delivered.find("Nothing was run").unwrap() < delivered.find(&events[6]).unwrap());
}

#[test]
fn a_later_call_does_not_wait_for_the_end_behind_a_whole_one() {
    let events = Api::Chat.events("", &[("bash", LS), ("read", "{")], "");
    let parsed = parse_reply(&deliver(
        Api::Chat,
        &host(Api::Chat),
        &events[..events.len() - 2].concat(),
        9,
    ));
    assert_eq!(parsed.calls, [["id0", "Bash", LS], ["id1", "read", "{"]]);
}

#[test]
fn whole_calls_that_share_an_index_stay_apart() {
    let call = |id| {
        chunk(
            json!({"tool_calls": [{"index": 0, "id": id, "function": {"name": "bash", "arguments": LS}}]}),
            None,
        )
    };
    let reply = [call("a"), call("b"), chunk(json!({}), Some("tool_calls"))].concat();
    assert_eq!(
        deliver(Api::Chat, &host(Api::Chat), &reply, 9),
        reply.replace("bash", "Bash").as_bytes()
    );
}

#[test]
fn a_forced_call_after_promotion_is_translated_though_its_request_passes() {
    let mut request = host(Api::Chat);
    Api::Chat.add_call(&mut request, "Bash", json!({}));
    request["tool_choice"] = "required".into();
    let reply = Api::Chat.calling(&[("bash", LS)]);
    let mut exchange = Api::Chat.send(&mimic_layer(), &request, None, &reply);
    assert_eq!(exchange.json(), request);
    assert_eq!(parse_reply(&exchange.read()).calls, [["id0", "Bash", LS]]);
}
