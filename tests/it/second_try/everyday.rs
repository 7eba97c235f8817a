//! A first answer is redone, and the bootstrap waits for work.

use dsh_mimic::{Action, Reason, Stage};

use super::{replies::MARKUP, *};

fn reminder(text: &str) -> String {
    format!("<system-reminder>\n{text}\n</system-reminder>\n")
}

/// Adds the model's answer and the user's next turn.
fn talk(api: Api, request: &mut Value, turn: &str) {
    let answer = json!({"role": "assistant", "content": "Hello."});
    api.items(request)
        .extend([answer, json!({"role": "user", "content": turn})]);
}

fn greeting() -> [Said; 2] {
    [
        Said::new("Hm.", "Without rules."),
        Said::new("Ah.", "With rules."),
    ]
}

#[test]
fn a_first_answer_is_written_again_with_the_callers_rules_and_tools() {
    for api in ALL {
        for (upstream, prose) in [
            (Upstream::streaming(api, &greeting()), "Hm.Ah.With rules."),
            (Upstream::whole(api, &greeting()), "Ah.With rules."),
        ] {
            let got = upstream.ask(api, &everyday(), &first(api), None);
            assert_eq!((&*got.prose, got.input_tokens), (prose, Some(101)));
            assert!(!got.raw.contains("Without"));
            assert_eq!(upstream.causes(), ["first-answer"]);
            let [bootstrap, redo] = &upstream.bodies()[..] else {
                panic!()
            };
            assert_eq!(api.tool_names(bootstrap), ["bash", "str_replace_editor"]);
            assert_eq!(api.tool_names(redo), ["bash", "read"]);
            let (prompt, messages) = api.split(redo);
            assert_eq!(
                (&*prompt, &messages[0]["content"]),
                (PERSONA, &json!(RULES))
            );
            assert_eq!(upstream.decisions()[1].reason(), Reason::Redone);
        }
    }
}

#[test]
fn text_before_a_first_call_is_delivered_with_it() {
    for api in ALL {
        let said = Said::new("Hm.", "Looking.").with_call();
        let upstream = Upstream::streaming(api, std::slice::from_ref(&said));
        let got = upstream.ask(api, &everyday(), &first(api), None);
        assert_eq!(got.raw, said.stream(api, 0).concat());
    }
}

#[test]
fn leaked_markup_is_no_first_answer() {
    let upstream = Upstream::streaming(
        Api::Chat,
        &[Said::new("", &format!("So.{MARKUP}")), Said::call()],
    );
    let got = upstream.ask(Api::Chat, &everyday(), &first(Api::Chat), None);
    assert_eq!(
        (upstream.causes(), &*got.prose),
        (vec!["leaked-markup"], "Go.")
    );
    assert_eq!(upstream.decisions()[1].action(), Action::Bootstrap);
}

#[test]
fn the_bootstrap_waits_three_turns_and_withholds_the_context_of_each() {
    let layer = MimicLayer::new(Policy::new(Preset::Everyday));
    for api in ALL {
        for conversation in [None, Some(Conversation::new())] {
            let layer = if conversation.is_some() {
                layer.clone()
            } else {
                everyday()
            };
            let mut request = first(api);
            for turn in 1..=4 {
                let upstream = Upstream::streaming(api, &greeting());
                upstream.ask(api, &layer, &request, conversation.as_ref());
                let (sent, is_waiting) = (upstream.bodies()[0].to_string(), turn <= 3);
                assert_eq!(upstream.decisions()[0].looks_exact(), is_waiting);
                assert_eq!(upstream.bodies().len(), 1 + usize::from(is_waiting));
                assert_eq!(sent.matches("Go on.").count(), turn - 1);
                assert_eq!(sent.matches("Hello.").count(), turn - 1);
                for hidden in [RULES, "It is Monday.", "The branch is main."] {
                    assert_eq!(sent.contains(hidden), !is_waiting, "{api:?} {turn}");
                }
                if let Some(conversation) = &conversation {
                    assert_eq!(conversation.stage() == Stage::Execute, turn >= 3);
                }
                talk(api, &mut request, &(reminder("It is Monday.") + "Go on."));
                api.items(&mut request)
                    .push(json!({"role": "system", "content": "The branch is main."}));
            }
        }
    }
}

#[test]
fn a_call_ends_the_wait_even_in_a_redone_answer() {
    let layer = MimicLayer::new(Policy::new(Preset::Everyday));
    for replies in [vec![Said::call()], vec![Said::new("", "Hi."), Said::call()]] {
        let conversation = Conversation::new();
        Upstream::streaming(Api::Chat, &replies).ask(
            Api::Chat,
            &layer,
            &first(Api::Chat),
            Some(&conversation),
        );
        assert_eq!(conversation.stage(), Stage::Execute);
    }
}

#[test]
fn what_the_user_attached_in_a_waiting_turn_stays() {
    let (api, mut request) = (Api::Messages, first(Api::Messages));
    let attached = reminder("Result of calling the Read tool: fn main");
    talk(
        api,
        &mut request,
        &format!("{}{attached}Read it.", reminder("It is Monday.")),
    );
    let upstream = Upstream::streaming(api, &[Said::call()]);
    upstream.ask(api, &everyday(), &request, None);
    assert_eq!(
        upstream.bodies()[0]["messages"][2]["content"],
        attached + "Read it."
    );
}

#[test]
fn plan_mode_in_a_waiting_turn_stops_the_bootstrap_for_good() {
    for api in ALL {
        for (role, text) in [
            ("user", reminder("Plan mode is active.")),
            ("system", "Plan mode is active.".into()),
        ] {
            let mut request = first(api);
            talk(api, &mut request, "Plan it.");
            api.items(&mut request)
                .push(json!({"role": role, "content": text}));
            for _ in 0..2 {
                let upstream = Upstream::streaming(api, &greeting());
                upstream.ask(api, &everyday(), &request, None);
                assert_eq!(upstream.decisions().len(), 1);
                assert_eq!(upstream.decisions()[0].reason(), Reason::PlanMode);
                api.add_call(&mut request, "bash", json!({}));
            }
        }
    }
}

#[test]
fn under_anchor_the_redone_answer_promotes() {
    let layer = MimicLayer::new(Policy::new(Preset::Anchor).with_redo_first_answer(true));
    let (conversation, upstream) = (
        Conversation::new(),
        Upstream::streaming(Api::Chat, &greeting()),
    );
    let got = upstream.ask(Api::Chat, &layer, &first(Api::Chat), Some(&conversation));
    assert!(got.prose.ends_with("With rules."));
    assert_eq!(conversation.stage(), Stage::Execute);
}
