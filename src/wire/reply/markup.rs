//! Finds a tool call that the model wrote as text, in a text that arrives in pieces.
//!
//! DeepSeek's models write calls as tags such as `<｜DSML｜invoke name="bash">`, which the server
//! should parse. Nothing here reads what such a call says.

const BARS: [char; 3] = ['｜', '|', '‖'];
/// Only this much of a tag is kept, which is enough to tell what it is.
const MAX_TAG: usize = 64;

/// Whether a whole text holds such a call outside Markdown's code, or ends in an older model's.
#[cfg_attr(not(feature = "client"), allow(dead_code))]
pub(crate) fn holds_unparsed_call(text: &str) -> bool {
    let mut finder = MarkupFinder::default();
    finder.push(text);
    let is_older_form = text.contains("<｜tool▁call") && text.trim_end().ends_with("▁end｜>");
    finder.ends_in_markup() || finder.has_seen_call || is_older_form
}

#[derive(Debug, Default)]
pub(super) struct MarkupFinder {
    state: State,
    /// What has come of the current tag, after its `<`.
    tag: String,
    code: CodeTracker,
    has_seen_call: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum State {
    #[default]
    Prose,
    /// After a `<` that the mark may yet follow.
    BeforeMark,
    InTag,
    BetweenTags,
    /// A call's arguments may hold any text.
    InCall,
}

impl MarkupFinder {
    pub(super) fn push(&mut self, text: &str) {
        text.chars().for_each(|letter| self.step(letter));
    }

    pub(super) fn ends_in_markup(&self) -> bool {
        !matches!(self.state, State::Prose | State::BeforeMark)
    }

    /// Whether the text holds something that must not be shown if the text comes to end in markup.
    pub(super) fn is_suspect(&self) -> bool {
        self.state != State::Prose || self.has_seen_call
    }

    /// The text is over, so what is no markup by now never will be.
    pub(super) fn end(&mut self) {
        if !self.ends_in_markup() {
            *self = Self::default();
        }
    }

    fn step(&mut self, letter: char) {
        if letter == '<' {
            self.tag.clear();
        } else if self.state != State::Prose && self.tag.len() < MAX_TAG {
            self.tag.push(letter);
        }
        self.state = match (self.state, letter) {
            (State::Prose | State::BeforeMark, '<') => self.in_prose(letter),
            (State::Prose, _) => self.in_prose(letter),
            (State::BeforeMark, _) => match starts_with_mark(&self.tag) {
                Some(true) => State::InTag,
                Some(false) => self.in_prose(letter),
                None => State::BeforeMark,
            },
            (State::InTag, '>') if self.tag.contains("name=") => {
                self.has_seen_call = true;
                State::InCall
            }
            (State::InTag, '>') => State::BetweenTags,
            (State::InTag, _) if is_sentence(&self.tag) => State::Prose,
            (State::InTag, _) | (State::BetweenTags, '<') => State::InTag,
            (State::BetweenTags, _) if letter.is_whitespace() => State::BetweenTags,
            (State::BetweenTags, _) => self.in_prose(letter),
            (State::InCall, '>') if closes_call(&self.tag) => State::BetweenTags,
            (State::InCall, _) => State::InCall,
        };
    }

    fn in_prose(&mut self, letter: char) -> State {
        self.code.step(letter);
        if letter == '<' && !self.code.is_inside() {
            State::BeforeMark
        } else {
            State::Prose
        }
    }
}

/// `None` while it is too soon to say.
fn starts_with_mark(tag: &str) -> Option<bool> {
    let tag = tag.strip_prefix('/').unwrap_or(tag);
    let after_bars = tag.trim_start_matches(BARS);
    let has_bars = after_bars.len() < tag.len();
    if tag.is_empty() || (has_bars && tag.len() < MAX_TAG / 2 && "DSML".starts_with(after_bars)) {
        return None;
    }
    let after_word = after_bars.strip_prefix("DSML");
    Some(has_bars && after_word.is_some_and(|rest| rest.starts_with(BARS)))
}

/// A text may speak of the mark, and open no tag with it.
fn is_sentence(tag: &str) -> bool {
    !tag.contains('=') && tag.split_whitespace().count() > 3
}

fn closes_call(tag: &str) -> bool {
    let endings = ["invoke>", "calls>", "call>"];
    starts_with_mark(tag) == Some(true)
        && tag.starts_with('/')
        && endings.iter().any(|ending| tag.ends_with(ending))
}

/// Whether Markdown would show the next letter as code.
#[derive(Debug, Default)]
struct CodeTracker {
    /// The run of backticks or tildes that opened a fenced block.
    fence: Option<Run>,
    /// The run of backticks that opened a span in this line.
    span: Option<Run>,
    /// The run that the latest letters make.
    run: Option<Run>,
    has_words_in_line: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Run {
    letter: char,
    length: usize,
}

impl CodeTracker {
    fn is_inside(&self) -> bool {
        self.fence.is_some() || self.span.is_some()
    }

    fn step(&mut self, letter: char) {
        if let Some(run) = self.run.take_if(|run| run.letter != letter) {
            self.end_run(run);
        }
        match letter {
            '`' | '~' => self.run.get_or_insert(Run { letter, length: 0 }).length += 1,
            '\n' => (self.span, self.has_words_in_line) = (None, false),
            // A fence may stand in a list or a quotation.
            _ => self.has_words_in_line |= letter.is_alphabetic(),
        }
    }

    fn end_run(&mut self, run: Run) {
        let is_fence = run.length >= 3 && !self.has_words_in_line;
        if let Some(fence) = self.fence {
            if is_fence && run.letter == fence.letter && run.length >= fence.length {
                self.fence = None;
            }
        } else if is_fence {
            self.fence = Some(run);
        } else if self.span == Some(run) {
            self.span = None;
        } else if run.letter == '`' {
            self.span.get_or_insert(run);
        }
    }
}
