//! What the model reads of each try under `everyday`, with the mock answering.

use bytes::Bytes;
use dsh_mimic::{Effort, MimicLayer, Policy, Preset, Provider};
use dsh_mimic_judge::Format;
use dsh_mimic_mock::{MockProvider, MockReply};
use http_body_util::BodyExt;
use proptest::{
    strategy::{Strategy, ValueTree},
    test_runner::TestRunner,
};
use tower::{ServiceExt, service_fn};

use crate::{
    assert_same,
    generate::{Dialogue, dialogue},
    presets::{PAIR, PERSONA, changed_by},
    prompt,
    request::*,
    seeded,
};

const CASES: u32 = 20;

fn dialogues() -> impl Iterator<Item = Dialogue> {
    let mut runner = TestRunner::new(seeded(CASES));
    (0..CASES).map(move |_| dialogue().new_tree(&mut runner).unwrap().current())
}

fn call() -> MockReply {
    MockReply::tool_call("bash", r#"{"command":"ls"}"#)
}

/// The prompt of each try that one request takes.
async fn tries(
    policy: &Policy,
    format: Format,
    request: &Request,
    script: Vec<MockReply>,
) -> Vec<String> {
    let mock = MockProvider::start(script).await.unwrap();
    let http = reqwest::Client::builder().no_proxy().build().unwrap();
    let transport = service_fn(|request: http::Request<Bytes>| {
        let sending = http.execute(request.try_into().unwrap());
        async { sending.await.map(http::Response::from) }
    });
    let request = http::Request::post(format!("{}{}", mock.url(), format.path()))
        .extension(Provider::DeepSeek)
        .body(request.body(format).into());
    let layer = MimicLayer::new(policy.clone());
    let response = tower::Layer::layer(&layer, transport).oneshot(request.unwrap());
    response.await.unwrap().collect().await.unwrap();
    mock.verify();
    let requests = mock.requests();
    requests
        .iter()
        .map(|it| prompt(format, it.body()))
        .collect()
}

/// The talk so far, as Minimal would send it.
fn as_minimal(request: &Request, talk: Vec<Item>, format: Format) -> String {
    let minimal = Request {
        system: Some(PERSONA.into()),
        has_billing_header: false,
        items: talk,
        tools: Tools::Minimal(PAIR),
        ..request.clone()
    };
    prompt(format, minimal.mended(format))
}

#[tokio::test]
async fn a_dead_reply_is_asked_for_with_the_same_prompt_and_a_first_answer_or_change_with_anchors()
{
    let policy = Policy::new(Preset::Everyday);
    for Dialogue { task, first, .. } in dialogues() {
        let change = MockReply::tool_call("bash", r#"{"command":"git push"}"#);
        let cases = Format::ALL.map(|format| {
            [
                (format, MockReply::text("Hello.")),
                (format, change.clone()),
            ]
        });
        for (format, without_rules) in cases.into_iter().flatten() {
            let script = vec![
                MockReply::markup_in_text("ls"),
                without_rules,
                MockReply::reasoning_only("Hm."),
                call(),
            ];
            let got = tries(&policy, format, &first, script).await;
            let minimal = as_minimal(&first, vec![Item::User(task.clone())], format);
            let anchors = prompt(
                format,
                changed_by(Preset::Anchor, format, &first).mended(format),
            );
            for (got, expected) in got.iter().zip([&minimal, &minimal, &anchors, &anchors]) {
                assert_same(got, expected, format_args!("{format:?}"));
            }
        }
    }
}

#[tokio::test]
async fn three_turns_of_talk_are_minimals_and_the_fourth_is_anchors() {
    let policy = Policy::new(Preset::Everyday);
    let answer = Item::Answer(Answer {
        reasoning: Some("Hm.".into()),
        text: Some("Hello.".into()),
        calls: Vec::new(),
    });
    let asked = "<system-reminder>\nA date.\n</system-reminder>\nAnd then?";
    for Dialogue {
        task, mut first, ..
    } in dialogues()
    {
        let mut talk = vec![Item::User(task)];
        for turn in 2..=4 {
            first
                .items
                .extend([answer.clone(), Item::Context, Item::User(asked.into())]);
            talk.extend([answer.clone(), Item::User("And then?".into())]);
            for format in Format::ALL {
                let expected = if turn <= 3 {
                    as_minimal(&first, talk.clone(), format)
                } else {
                    prompt(
                        format,
                        changed_by(Preset::Anchor, format, &first).mended(format),
                    )
                };
                let got = tries(&policy, format, &first, vec![call()]).await;
                assert_same(&got[0], &expected, format_args!("{format:?} turn {turn}"));
            }
        }
    }
}

#[tokio::test]
async fn with_the_effort_set_the_model_reads_what_it_would_had_the_caller_set_it() {
    let policy = Policy::new(Preset::Everyday);
    let at_max = policy.clone().with_effort(Effort::Max);
    for dialogue in dialogues() {
        for request in [&dialogue.first, dialogue.requests().last().unwrap()] {
            let callers = Request {
                effort: Some("max"),
                ..request.clone()
            };
            for format in Format::ALL {
                let got = tries(&at_max, format, request, vec![call()]).await;
                let expected = tries(&policy, format, &callers, vec![call()]).await;
                assert_same(&got[0], &expected[0], format_args!("{format:?}"));
            }
        }
    }
}
