//! A reply's parts, added up.

use super::{Finish, Part, Usage, calls::CallAssembler};

#[derive(Debug, Default)]
pub(crate) struct Transcript {
    pub(crate) reasoning: String,
    pub(crate) text: String,
    pub(crate) calls: CallAssembler,
    pub(crate) usage: Usage,
    pub(crate) finish: Option<Finish>,
}

#[cfg_attr(not(feature = "client"), allow(dead_code))]
impl Transcript {
    pub(crate) fn add(&mut self, part: &Part<'_>) {
        match part {
            Part::Reasoning(text) => self.reasoning.push_str(text),
            Part::Text(text) => self.text.push_str(text),
            Part::Call(fragment) => {
                self.calls.add(fragment);
            }
            Part::Usage(usage) => self.usage.update(*usage),
            Part::Finish(finish) => self.finish = Some(finish.clone()),
            Part::Refusal(_)
            | Part::UnreadCall
            | Part::PassBack { .. }
            | Part::Recap { .. }
            | Part::BlockEnd(_)
            | Part::Error(_)
            | Part::Done => {}
        }
    }
}
