//! What one try has said, and whether that is a reason to discard it.

use super::SecondTryCause;
use crate::wire::{
    ToolCall,
    reply::{Answer, CallFinding, Finish, Flaw, Part, Usage, markup::Prose, reader::Verdict},
};

/// Which replies to discard.
#[derive(Debug)]
pub(crate) struct Screening {
    pub(crate) dead_reply: bool,
    /// Whether the caller's stop sequence may end the reply with no sign, so that only one which ends
    /// in a complete call is known to be dead.
    pub(crate) may_stop_silently: bool,
    /// Set for a reply that is written without the caller's rules. It stands only if it has calls,
    /// and this is true of each.
    pub(crate) is_look: Option<fn(&ToolCall) -> bool>,
    /// What the inspector found with that test.
    pub(crate) finding: CallFinding,
    /// The tools on offer, by which a written-out call with no mark is known.
    pub(crate) tools: Vec<String>,
}

#[derive(Debug)]
pub(super) struct Content {
    screening: Screening,
    reasoning: Prose,
    text: Prose,
    has_reasoning: bool,
    has_text: bool,
    has_call: bool,
    /// By the output limit, or by the caller's stop sequence.
    is_cut: bool,
    pub(super) prose_size: usize,
    pub(super) usage: Usage,
}

/// What one event added.
#[derive(Default)]
pub(super) struct EventSays {
    pub(super) has_prose: bool,
    pub(super) closes_block: bool,
    /// A call or a refusal, after which no reply is dead.
    pub(super) is_beyond_prose: bool,
}

impl Content {
    pub(super) fn new(screening: Screening) -> Self {
        Self {
            screening,
            reasoning: Prose::default(),
            text: Prose::default(),
            has_reasoning: false,
            has_text: false,
            has_call: false,
            is_cut: false,
            prose_size: 0,
            usage: Usage::default(),
        }
    }

    /// `keeps_prose` is false once the try is known to stand.
    pub(super) fn add(&mut self, part: &Part<'_>, keeps_prose: bool, says: &mut EventSays) {
        let keeps_prose = keeps_prose && self.screening.dead_reply;
        match part {
            Part::Reasoning(text) => {
                if keeps_prose {
                    self.reasoning.push(text);
                }
                self.prose_size += text.len();
                self.has_reasoning = true;
                says.has_prose = true;
            }
            Part::Text(text) => {
                if keeps_prose {
                    self.text.push(text);
                }
                self.prose_size += text.len();
                if !self.has_text && !text.trim().is_empty() {
                    self.has_text = true;
                    // Text after a whole call claims a result that never came. Other reasoning is over.
                    if !self.reasoning.ends_in_closed_call(&self.screening.tools) {
                        self.reasoning = Prose::default();
                    }
                }
                says.has_prose |= self.has_text;
            }
            Part::Call(_) | Part::UnreadCall => {
                self.has_call = true;
                says.is_beyond_prose = true;
            }
            Part::Refusal(_) => says.is_beyond_prose = true,
            Part::BlockEnd(_) => says.closes_block = true,
            Part::Usage(usage) => self.usage.update(*usage),
            Part::Finish(finish) => {
                self.is_cut = matches!(finish, Finish::Length | Finish::StopSequence);
            }
            Part::Recap { .. } | Part::PassBack { .. } | Part::Error(_) | Part::Done => {}
        }
    }

    pub(super) fn forget_prose(&mut self) {
        (self.reasoning, self.text) = Default::default();
    }

    /// Whether the try was written without the caller's rules, and so may only look.
    pub(super) fn may_only_look(&self) -> bool {
        self.screening.is_look.is_some()
    }

    /// Whether such a try, now that it has ended, has a call that may do more.
    fn has_change(&self) -> bool {
        self.may_only_look() && !self.screening.finding.only_looks()
    }

    /// Whether it has such a call, or words that no look goes with.
    pub(super) fn lacks_rules(&self) -> bool {
        self.has_change() || (self.may_only_look() && self.has_text && !self.has_call)
    }

    pub(super) fn note_call(&mut self) {
        self.has_call = true;
    }

    /// Whether what comes now must wait until the try is known to stand.
    pub(super) fn must_wait(&self) -> bool {
        (self.may_only_look() && (self.has_text || self.has_call))
            || self.reasoning.is_suspect()
            || self.text.is_suspect()
    }

    /// The cause for a try that was written without the rules, and can't be judged.
    pub(super) fn cause_in_doubt(&self) -> SecondTryCause {
        if self.has_text && !self.has_call {
            SecondTryCause::FirstAnswer
        } else {
            SecondTryCause::FirstChange
        }
    }

    /// Why a try with this verdict is to be discarded, if it is.
    pub(super) fn cause(&self, verdict: &Verdict) -> Option<SecondTryCause> {
        if self.has_change() {
            return Some(SecondTryCause::FirstChange);
        }
        let may_be_dead = self.screening.dead_reply && !self.is_cut;
        let tools = &self.screening.tools;
        let has_leak = || {
            let ends_in_call = if self.screening.may_stop_silently {
                Prose::ends_in_closed_call
            } else {
                Prose::ends_in_call
            };
            ends_in_call(&self.text, tools) || ends_in_call(&self.reasoning, tools)
        };
        match verdict {
            Ok(Answer::Message) | Err(Flaw::Empty) if may_be_dead && has_leak() => {
                Some(SecondTryCause::LeakedMarkup)
            }
            Ok(Answer::Message) if self.may_only_look() => Some(SecondTryCause::FirstAnswer),
            Err(Flaw::Stopped(reason)) if matches!(&**reason, "refusal" | "content_filter") => None,
            Err(Flaw::Stopped(_) | Flaw::Malformed) if self.lacks_rules() => {
                Some(SecondTryCause::FirstAnswer)
            }
            Err(Flaw::Empty) if self.screening.may_stop_silently => None,
            Err(Flaw::Empty) if may_be_dead && self.has_reasoning => {
                Some(SecondTryCause::ReasoningOnly)
            }
            Err(Flaw::Empty) if may_be_dead => Some(SecondTryCause::Empty),
            Ok(_) | Err(_) => None,
        }
    }
}
