//! Any interleaving of what can happen to a conversation, against a model of the stage table.

use dsh_mimic::{Action, Conversation, MimicLayer, PromoteOn, Stage};
use proptest::{
    collection::vec,
    prelude::*,
    sample::{Index, select},
};
use serde_json::json;

use crate::{api::*, support::*};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Answer {
    Call,
    Message,
}

#[derive(Clone, Debug)]
enum Step {
    Request {
        api: Api,
        history: Option<Answer>,
        is_side: bool,
        reply: Option<Answer>,
    },
    Read(Index),
    Drop(Index),
    Reset,
    SaveAndResume,
}

fn step() -> impl Strategy<Value = Step> {
    let answer =
        |weight| prop::option::weighted(weight, select(&[Answer::Call, Answer::Message][..]));
    let request = (
        select(&ALL[..]),
        answer(0.3),
        prop::bool::weighted(0.15),
        answer(0.6),
    );
    prop_oneof![
        5 => request.prop_map(|(api, history, is_side, reply)| Step::Request { api, history, is_side, reply }),
        4 => any::<Index>().prop_map(Step::Read),
        1 => any::<Index>().prop_map(Step::Drop),
        2 => Just(Step::Reset),
        1 => Just(Step::SaveAndResume),
    ]
}

fn meets(rule: PromoteOn, answer: Option<Answer>) -> bool {
    match rule {
        PromoteOn::Either => answer.is_some(),
        PromoteOn::ToolCall => answer == Some(Answer::Call),
        PromoteOn::Message => answer == Some(Answer::Message),
        _ => false,
    }
}

fn table(rule: PromoteOn, stage: Stage, history: Option<Answer>) -> (Stage, Action) {
    match stage {
        Stage::Fresh if history.is_some() => (Stage::Native, Action::Pass),
        Stage::Fresh | Stage::Bootstrap if !meets(rule, history) => {
            (Stage::Bootstrap, Action::Bootstrap)
        }
        Stage::Bootstrap | Stage::Execute => (Stage::Execute, Action::Execute),
        _ => (Stage::Native, Action::Pass),
    }
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn any_interleaving_agrees_with_the_table(
        rule in select(&[PromoteOn::Either, PromoteOn::ToolCall, PromoteOn::Message, PromoteOn::Never][..]),
        steps in vec(step(), 1..40),
    ) {
        let layer = MimicLayer::new(mimic_policy().with_promote_on(rule));
        let (mut conversation, mut stage) = (Conversation::new(), Stage::Fresh);
        // Each reply in flight, and whether reading it should promote.
        let mut in_flight: Vec<(Exchange, bool)> = Vec::new();
        for step in steps {
            match step {
                Step::Request { api, history, is_side, reply } => {
                    let tools = if is_side { vec![] } else { api.tools(&[("read", "path"), ("bash", "command")]) };
                    let mut request = api.request("Rules.", "fix it".into(), tools);
                    match history {
                        Some(Answer::Call) => api.add_call(&mut request, "bash", json!({})),
                        Some(Answer::Message) => api.items(&mut request).push(json!({"role": "assistant", "content": "hi"})),
                        None => {}
                    }
                    let body = match reply {
                        Some(Answer::Call) => api.calling(&[("bash", "{}")]),
                        Some(Answer::Message) => api.events("hi", &[], "stop").concat(),
                        None => api.events("hi", &[], "content_filter").concat(),
                    };
                    let exchange = api.send(&layer, &request, Some(&conversation), &body);
                    let action;
                    (stage, action) = if is_side { (stage, Action::Pass) } else { table(rule, stage, history) };
                    prop_assert_eq!(exchange.decision().action(), action);
                    prop_assert_eq!(exchange.text().contains(PERSONA), action != Action::Pass);
                    prop_assert_eq!(exchange.text().contains("XML-escaped"), action == Action::Bootstrap);
                    in_flight.push((exchange, action == Action::Bootstrap && meets(rule, reply)));
                }
                Step::Read(_) | Step::Drop(_) if in_flight.is_empty() => {}
                Step::Read(which) => {
                    let (mut exchange, promotes) = in_flight.remove(which.index(in_flight.len()));
                    exchange.read();
                    if promotes {
                        stage = Stage::Execute;
                    }
                }
                Step::Drop(which) => drop(in_flight.remove(which.index(in_flight.len()))),
                Step::Reset | Step::SaveAndResume => {
                    in_flight.iter_mut().for_each(|(_, promotes)| *promotes = false);
                    if matches!(step, Step::Reset) {
                        conversation.reset();
                        stage = Stage::Fresh;
                    } else {
                        conversation = json!(conversation).to_string().parse().unwrap();
                    }
                }
            }
            prop_assert_eq!(conversation.stage(), stage);
        }
    }
}
