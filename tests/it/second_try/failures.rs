//! What the caller gets when no try gives a reply.

use super::{replies::MARKUP, *};

#[test]
fn a_reply_that_stays_dead_is_an_error_that_agents_do_not_retry() {
    for api in ALL {
        for (dead, cause) in [
            (Said::new("", ""), "no answer and no tool call"),
            (Said::new("Hm.", ""), "only reasoning"),
            (Said::new("Hm.", MARKUP), "markup"),
        ] {
            let replies = vec![dead; 3];
            let streamed =
                Upstream::streaming(api, &replies).ask(api, &everyday(), &later(api), None);
            let whole = Upstream::whole(api, &replies).ask(api, &everyday(), &later(api), None);
            assert_eq!([streamed.status, whole.status], [200, 400]);
            for got in [&streamed, &whole] {
                assert!(got.message().contains("dead reply") && got.message().contains(cause));
            }
            let error = streamed.error.unwrap();
            assert!(error["type"] == "invalid_request_error" || error["code"] == "invalid_prompt");
            assert_eq!(whole.error.unwrap()["type"], "invalid_request_error");
        }
    }
}

#[test]
fn one_request_makes_at_most_four() {
    let (dead, answer) = (Said::new("Hm.", ""), Said::new("Hm.", "Hi."));
    for at in 0..3 {
        let mut replies = vec![dead.clone(); 9];
        replies[at] = answer.clone();
        let upstream = Upstream::streaming(Api::Chat, &replies);
        let got = upstream.ask(Api::Chat, &everyday(), &first(Api::Chat), None);
        assert_eq!(upstream.bodies().len(), 4);
        assert!(got.message().contains("dead reply") && !got.prose.contains("Hi."));
    }
}

#[test]
fn a_second_try_that_fails_gives_its_cause_and_no_third() {
    let status = |code: u16, body: &str| {
        let response = http::Response::builder()
            .status(code)
            .header("retry-after", "7");
        Ok(response.body(framed(body, 5, false)).unwrap())
    };
    let said = r#"{"error":{"message":"Insufficient Balance"}}"#;
    for api in ALL {
        let dead = Said::new("Hm.", "");
        for is_streamed in [true, false] {
            for (second, code, cause) in [
                (status(402, said), 402, "Insufficient Balance"),
                (status(503, "<html>Busy</html>"), 503, "Busy"),
                (Err(io::Error::other("no route")), 502, "no route"),
            ] {
                let body = if is_streamed {
                    dead.stream(api, 0).concat()
                } else {
                    dead.whole(api, 0).to_string()
                };
                let got =
                    Upstream::new([Ok(ok(body)), second]).ask(api, &everyday(), &later(api), None);
                assert_eq!(got.status, if is_streamed { 200 } else { code });
                assert!(got.message().contains(cause), "{got:?}");
            }
        }
        for (second, cause) in [
            (said, "Insufficient Balance"),
            ("<html>\n</html>", "not the reply"),
            ("", "not the reply"),
        ] {
            let upstream = Upstream::new([Ok(ok(dead.stream(api, 0).concat())), Ok(ok(second))]);
            let got = upstream.ask(api, &everyday(), &later(api), None);
            assert!(got.message().contains(cause), "{got:?}");
        }
    }
}

#[test]
fn a_second_try_that_is_cut_is_cut_for_the_caller() {
    for api in ALL {
        let start = Said::call().stream(api, 1)[..3].concat();
        let upstream = Upstream::new([
            Ok(ok(Said::new("Hm.", "").stream(api, 0).concat())),
            Ok(http::Response::new(framed(start, 9, true))),
        ]);
        let response = upstream.open(&everyday(), post(api.url(), later(api), None));
        let error = response.collect().now_or_never().unwrap().unwrap_err();
        assert_eq!(error.kind(), io::ErrorKind::ConnectionReset);
    }
}

#[test]
fn a_caller_that_leaves_is_not_charged_a_second_try() {
    let upstream = Upstream::streaming(Api::Chat, &[Said::new("Hm.", ""), Said::call()]);
    drop(upstream.open(&everyday(), post(CHAT, later(Api::Chat), None)));
    assert_eq!(upstream.bodies().len(), 1);
}

#[test]
fn a_blank_line_from_the_upstream_does_not_cost_an_error_its_status() {
    for api in ALL {
        let body = format!("\n\r\n{}", Said::new("Hm.", "").whole(api, 0));
        let upstream =
            Upstream::new([(); 3].map(|()| Ok(http::Response::new(framed(&body, 1, false)))));
        let got = upstream.ask(api, &everyday(), &later(api), None);
        assert_eq!(got.status, 400);
        assert!(got.message().contains("dead reply"));
    }
}

#[test]
fn in_messages_a_failed_second_try_has_its_statuss_type() {
    let api = Api::Messages;
    for (status, kind) in [
        (402, "billing_error"),
        (413, "request_too_large"),
        (500, "api_error"),
        (503, "overloaded_error"),
    ] {
        let refusal = http::Response::builder()
            .status(status)
            .body(framed("No.", 9, false));
        let dead = ok(Said::new("Hm.", "").stream(api, 0).concat());
        let got = Upstream::new([Ok(dead), Ok(refusal.unwrap())]).ask(
            api,
            &everyday(),
            &later(api),
            None,
        );
        assert_eq!(got.error.unwrap()["type"], kind);
    }
}
