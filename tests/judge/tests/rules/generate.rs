//! Conversations as agents write them.

use proptest::{bool::weighted, collection::vec, option, prelude::*, sample::select};

use crate::request::*;

const REMINDER: &str = "<system-reminder>\nSkills: a, b\n</system-reminder>";

#[derive(Clone, Debug)]
pub struct Dialogue {
    /// What the user asked, without what the agent put around it.
    pub task: Text,
    pub first: Request,
    /// What each later request adds.
    pub turns: Vec<Vec<Item>>,
}

impl Dialogue {
    pub fn requests(&self) -> Vec<Request> {
        let mut requests = vec![self.first.clone()];
        for turn in &self.turns {
            let mut next = requests.last().unwrap().clone();
            next.items.extend(turn.clone());
            requests.push(next);
        }
        requests
    }
}

fn words() -> impl Strategy<Value = String> {
    let pieces = [
        "a", " ", "\"", "\\", "\n", "\r\n", "}],", "路", "😀", "\u{1}", "\u{2028}", "\\ud83d",
        "</think>",
    ];
    vec(select(pieces.to_vec()), 0..5).prop_map(|pieces| format!("x{}y", pieces.concat()))
}

fn text() -> impl Strategy<Value = Text> {
    prop_oneof![
        4 => words().prop_map(Text::Plain),
        4 => vec(words(), 1..4).prop_map(Text::Parts),
        1 => (words(), words()).prop_map(|(a, b)| Text::Parts(vec![a, String::new(), b])),
    ]
}

fn instruction() -> impl Strategy<Value = Item> {
    (select(&["system", "developer"][..]), text())
        .prop_map(|(role, text)| Item::Instruction(role, text))
}

fn with_reminders(text: &Text, [before, after]: [bool; 2]) -> Text {
    let reminder = |is_there: bool| is_there.then(|| REMINDER.to_owned());
    let parts = reminder(before).into_iter().chain(text.parts().to_vec());
    let parts = Vec::from_iter(parts.chain(reminder(after)));
    match text {
        Text::Plain(_) => Text::Plain(parts.join("\n")),
        Text::Parts(_) => Text::Parts(parts),
    }
}

prop_compose! {
    fn call()(
        callee in select(&[Callee::Shell, Callee::Shell, Callee::Read, Callee::Custom, Callee::Nested][..]),
        argument in words(),
        result in text(),
    ) -> Call {
        Call { callee, argument, result }
    }
}

prop_compose! {
    /// An answer, and what comes before the next request.
    fn turn()(
        reasoning in option::weighted(0.75, words()),
        (said, has_text) in (text(), any::<bool>()),
        calls in vec(call(), 0..4),
        (asked, has_question) in (text(), weighted(0.25)),
        reminders in [weighted(0.2), weighted(0.2)],
        instruction in option::weighted(0.15, instruction()),
        has_context in weighted(0.1),
    ) -> Vec<Item> {
        let is_final = calls.is_empty();
        let text = (has_text || is_final).then_some(said);
        let mut items = vec![Item::Answer(Answer { reasoning, text, calls })];
        items.extend(instruction);
        items.extend(has_context.then_some(Item::Context));
        items.extend((has_question || is_final).then(|| Item::User(with_reminders(&asked, reminders))));
        items
    }
}

prop_compose! {
    /// The task, and the items of request 1.
    fn opening()(
        leading in vec(instruction(), 0..3),
        has_context in weighted(0.3),
        between in option::weighted(0.15, instruction()),
        task in text(),
        reminders in [weighted(0.3), weighted(0.3)],
        trailing in option::weighted(0.2, instruction()),
    ) -> (Text, Vec<Item>) {
        let mut items = leading;
        items.extend(has_context.then_some(Item::Context));
        items.extend(between);
        items.push(Item::User(with_reminders(&task, reminders)));
        items.extend(trailing);
        (task, items)
    }
}

prop_compose! {
    pub fn dialogue()(
        system in option::weighted(0.7, text()),
        has_billing_header in weighted(0.25),
        (task, items) in opening(),
        (name, argument) in select(&[("bash", "command"), ("Bash", "command"), ("exec_command", "cmd")][..]),
        (has_editor, has_exotic) in any::<(bool, bool)>(),
        effort in option::weighted(0.7, select(&["none", "low", "medium", "high", "xhigh", "max"][..])),
        (cuts_emoji, writes_empties) in (weighted(0.15), weighted(0.25)),
        turns in vec(turn(), 2..5),
    ) -> Dialogue {
        let first = Request {
            system,
            has_billing_header,
            items,
            shell: Shell { name, argument },
            tools: Tools::Own { has_editor, has_exotic },
            effort,
            habits: Habits { cuts_emoji, writes_empties },
        };
        Dialogue { task, first, turns }
    }
}
