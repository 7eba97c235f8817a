//! The repairs alone.

use dsh_mimic_judge::{Format, MODEL};
use proptest::{prelude::*, sample::Index};
use serde_json::json;

use crate::{assert_same, fitted, generate::dialogue, prompt, request::*, seeded};

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn an_accepted_request_keeps_its_prompt_and_a_refused_one_is_mended(
        dialogue in dialogue(),
        end in any::<Index>(),
        has_tools in prop::bool::weighted(0.8),
    ) {
        let mut request = dialogue.requests().pop().unwrap();
        let opening = dialogue.first.items.len();
        request.items.truncate(opening + end.index(request.items.len() - opening + 1));
        if !has_tools {
            request.tools = Tools::None;
        }
        for format in Format::ALL {
            let body = request.body(format);
            let sent = fitted(format, &body);
            let case = format!("{format:?} {body}");
            assert_same(&prompt(format, &sent), &prompt(format, request.mended(format)), &case);
            let mut later = request.items.iter().skip_while(|item| item.is_instruction());
            if let (Ok(own), false) = (format.prompt(&body), later.any(Item::is_instruction)) {
                assert_same(&format.prompt(&sent).unwrap(), &own, &case);
            }
        }
    }
}

fn tool_loop(reasoning: Option<&str>) -> Request {
    let call = Call {
        callee: Callee::Read,
        argument: "a".into(),
        result: "ok 😀".into(),
    };
    let answer = Answer {
        reasoning: reasoning.map(String::from),
        text: None,
        calls: vec![call],
    };
    Request {
        system: None,
        has_billing_header: false,
        items: vec![Item::User("fix it".into()), Item::Answer(answer)],
        shell: Shell {
            name: "bash",
            argument: "command",
        },
        tools: Tools::Own {
            has_editor: false,
            has_exotic: false,
        },
        effort: None,
        habits: Habits::default(),
    }
}

#[test]
fn each_repair_turns_a_refusal_into_a_prompt() {
    for format in Format::ALL {
        let sound = tool_loop(Some("hm")).body(format);
        for (body, refusal, reads) in [
            (
                tool_loop(None).body(format),
                "must be passed back",
                "<think></think>",
            ),
            (sound.replace('😀', r"\ud83d"), "escape", "ok \u{fffd}"),
            (
                sound.replace(r#""type":"object","#, ""),
                "type",
                r#""type": "object""#,
            ),
        ] {
            let said = format.prompt(&body).unwrap_err();
            assert!(said.contains(refusal), "{format:?}: {said}");
            assert!(
                prompt(format, fitted(format, &body)).contains(reads),
                "{format:?}: {said}"
            );
        }
    }
}

#[test]
fn a_schema_with_no_type_is_mended_and_a_missing_schema_is_left() {
    let schema = tool_loop(None).functions()[0]["parameters"].to_string();
    for format in Format::ALL {
        let with = |other| tool_loop(Some("hm")).body(format).replace(&schema, other);
        for body in ["{}", r#"{"type":null}"#, r#"{"anyOf":[{}]}"#].map(with) {
            assert!(format.prompt(&body).unwrap_err().contains("Invalid schema"));
            assert_eq!(format.prompt(fitted(format, &body)).err(), None, "{body}");
        }
        if format != Format::Messages {
            let body = with("null");
            assert_same(
                &prompt(format, fitted(format, &body)),
                &prompt(format, &body),
                &body,
            );
        }
    }
}

// The rest are the limits that docs/evidence.md lists.

#[test]
fn reasoning_under_its_other_name_reaches_the_model_only_when_fitted() {
    let mut request = tool_loop(Some("my thought"));
    request.items.push(Item::User("go on".into()));
    let body = request
        .body(Format::Chat)
        .replace("reasoning_content", "reasoning");
    assert!(!prompt(Format::Chat, &body).contains("my thought"));
    assert!(
        prompt(Format::Chat, fitted(Format::Chat, &body)).contains("<think>my thought</think>")
    );
}

#[test]
fn in_responses_the_space_for_missing_reasoning_goes_at_the_next_user_message() {
    let (format, mut request) = (Format::Responses, tool_loop(None));
    let read = |request: &Request| {
        format
            .prompt(fitted(format, &request.body(format)))
            .unwrap()
    };
    assert!(read(&request).contains("<think> </think>"));
    request.items.push(Item::User("go on".into()));
    assert!(read(&request).contains("<think></think>"));
}

#[test]
fn a_later_system_message_stays_in_its_place_only_when_fitted() {
    let items =
        json!([{"role": "user", "content": "first"}, {"role": "system", "content": "second"}]);
    for (format, key) in [(Format::Chat, "messages"), (Format::Responses, "input")] {
        let body = json!({"model": MODEL, key: items}).to_string();
        assert!(prompt(format, &body).contains("second<｜User｜>first"));
        assert!(prompt(format, fitted(format, &body)).contains("first\n\nsecond"));
    }
}
