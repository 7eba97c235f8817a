//! Tracks what one try contains, and decides whether that is a reason to discard it.

use super::SecondTryCause;
use crate::wire::{
    ToolCall,
    reply::{Answer, CallFinding, Finish, Flaw, Part, Usage, markup::Prose, reader::Verdict},
};

/// Which replies to discard.
#[derive(Debug)]
pub(crate) struct DiscardRules {
    /// Whether to discard a reply that is empty, only reasoning, or ends in leaked markup.
    pub(crate) dead_reply: bool,
    /// Whether the caller's stop sequence may end the reply without the finish reason saying so.
    /// Then a reply counts as dead only if it ends in the complete markup of a call.
    pub(crate) may_stop_silently: bool,
    /// The test for a call that only looks. It is set for a bootstrap reply, which is then accepted
    /// only if it has calls and each passes the test.
    pub(crate) is_look: Option<fn(&ToolCall) -> bool>,
    /// The result of that test, which the layer's `CallInspector` fills in.
    pub(crate) finding: CallFinding,
    /// The names of the tools on offer. Leaked markup without DeepSeek's `DSML` mark counts as a
    /// call only if it names one of them.
    pub(crate) tools: Vec<String>,
}

#[derive(Debug)]
pub(super) struct TryContent {
    discard_rules: DiscardRules,
    reasoning: Prose,
    text: Prose,
    has_reasoning: bool,
    has_text: bool,
    has_call: bool,
    /// Whether the output limit or the caller's stop sequence ended the reply.
    is_cut: bool,
    pub(super) prose_size: usize,
    pub(super) usage: Usage,
}

/// What one event contained.
#[derive(Default)]
pub(super) struct EventSummary {
    pub(super) has_prose: bool,
    pub(super) closes_block: bool,
    /// A call or a refusal, after which no reply is dead.
    pub(super) has_call_or_refusal: bool,
}

impl TryContent {
    pub(super) fn new(discard_rules: DiscardRules) -> Self {
        Self {
            discard_rules,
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

    /// Records a part, and notes it in `summary`. `keeps_prose` is false once the try is accepted.
    pub(super) fn add(&mut self, part: &Part<'_>, keeps_prose: bool, summary: &mut EventSummary) {
        let keeps_prose = keeps_prose && self.discard_rules.dead_reply;
        match part {
            Part::Reasoning(text) => {
                if keeps_prose {
                    self.reasoning.push(text);
                }
                self.prose_size += text.len();
                self.has_reasoning = true;
                summary.has_prose = true;
            }
            Part::Text(text) => {
                if keeps_prose {
                    self.text.push(text);
                }
                self.prose_size += text.len();
                if !self.has_text && !text.trim().is_empty() {
                    self.has_text = true;
                    // If the reasoning ended in a leaked call, this text is a made-up result, so
                    // keep the evidence. Any other reasoning is no longer needed.
                    if !self
                        .reasoning
                        .ends_in_closed_call(&self.discard_rules.tools)
                    {
                        self.reasoning = Prose::default();
                    }
                }
                summary.has_prose |= self.has_text;
            }
            Part::Call(_) | Part::UnreadCall => {
                self.has_call = true;
                summary.has_call_or_refusal = true;
            }
            Part::Refusal(_) => summary.has_call_or_refusal = true,
            Part::BlockEnd(_) => summary.closes_block = true,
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
        self.discard_rules.is_look.is_some()
    }

    /// Whether a try that may only look has a call that may do more. Valid once the try has ended.
    fn has_change(&self) -> bool {
        self.may_only_look() && !self.discard_rules.finding.only_looks()
    }

    /// Whether a try that may only look has a call that may do more, or has text and no call.
    pub(super) fn needs_redo(&self) -> bool {
        self.has_change() || (self.may_only_look() && self.has_text && !self.has_call)
    }

    pub(super) fn note_call(&mut self) {
        self.has_call = true;
    }

    /// Whether further events must be held until the try is accepted.
    pub(super) fn must_wait(&self) -> bool {
        (self.may_only_look() && (self.has_text || self.has_call))
            || self.reasoning.is_suspect()
            || self.text.is_suspect()
    }

    /// The cause to report when a bootstrap reply is discarded because it is too large to judge.
    pub(super) fn cause_when_unjudged(&self) -> SecondTryCause {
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
        let may_be_dead = self.discard_rules.dead_reply && !self.is_cut;
        let tools = &self.discard_rules.tools;
        let has_leak = || {
            let ends_in_call = if self.discard_rules.may_stop_silently {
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
            Err(Flaw::Stopped(_) | Flaw::Malformed) if self.needs_redo() => {
                Some(SecondTryCause::FirstAnswer)
            }
            Err(Flaw::Empty) if self.discard_rules.may_stop_silently => None,
            Err(Flaw::Empty) if may_be_dead && self.has_reasoning => {
                Some(SecondTryCause::ReasoningOnly)
            }
            Err(Flaw::Empty) if may_be_dead => Some(SecondTryCause::Empty),
            Ok(_) | Err(_) => None,
        }
    }
}
