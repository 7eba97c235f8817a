//! What a translated call gives the arguments that Minimal's tools don't have.

use super::{
    schema::Argument,
    words::{self, all_among, any_among, is_among},
};

/// What an argument is called, or said to be, if it only tells a person what a call is for.
const SUMMARIES: &str =
    "description explanation intent justification purpose rationale reason summary why";
/// Ratings of a risk, from the least cautious to the most.
const RISKS: &str =
    "none safe minimal low unknown medium moderate high dangerous destructive critical";

#[derive(Clone, Debug)]
pub(super) enum ArgumentFiller {
    /// It is left out.
    None,
    /// This JSON value, unless the model gave one.
    Value(String),
    /// This JSON value, whatever the model gave.
    Fixed(String),
    /// A few words on the call, unless the model gave some.
    Summary,
}

impl ArgumentFiller {
    /// `None` if no value is safe.
    pub(super) fn of(argument: &Argument<'_>) -> Option<Self> {
        if let Some(value) = &argument.fixed {
            return Some(Self::Fixed(value.clone()));
        }
        if !argument.is_required {
            return Some(Self::None);
        }
        let name = words::of_name(&argument.name);
        if let Some(value) = most_cautious(argument, &name) {
            return Some(Self::Value(value.into()));
        }
        if argument.may_be_null() {
            return Some(Self::Value("null".into()));
        }
        if only_describes(argument, &name) {
            return Some(Self::Summary);
        }
        // The default of such an argument may be the value that skips an approval.
        if any_among(&name, "risk danger approval approve confirmation") {
            return None;
        }
        Some(Self::Value(argument.default()?.into()))
    }
}

fn only_describes(argument: &Argument<'_>, name: &[String]) -> bool {
    const BESIDE: &str = "a an the one line sentence short brief concise clear human readable \
                          tool call command action";
    if matches!(
        &*argument.name,
        "description" | "explanation" | "instruction"
    ) {
        return true;
    }
    let is_content = |word: &&String| !is_among(word, BESIDE);
    let named: Vec<_> = name.iter().filter(is_content).collect();
    let described = words::of_text(&argument.description());
    let is_named_so = matches!(named[..], [only] if is_among(only, SUMMARIES));
    let subject = described.iter().find(is_content);
    argument.takes_text() && (is_named_so || subject.is_some_and(|word| is_among(word, SUMMARIES)))
}

/// For an argument that rates the call's risk, the JSON value that asks for approval soonest.
///
/// The whole name must say so: in `max_risk` or `skip_approval`, the same word means the opposite.
fn most_cautious<'a>(argument: &Argument<'a>, name: &[String]) -> Option<&'a str> {
    let is_named = |one_of, beside| {
        any_among(name, one_of)
            && name
                .iter()
                .all(|word| is_among(word, one_of) || is_among(word, beside))
    };
    if argument.takes("boolean") {
        let asks = is_named("requires require needs need", "user approval confirmation")
            && any_among(name, "approval confirmation");
        let warns = is_named("is", "dangerous destructive risky") && name.len() > 1;
        if asks || warns {
            return Some("true");
        }
        let waives = is_named("safe skip auto", "is to run approve approval confirmation");
        return (waives && !all_among(name, "skip auto")).then_some("false");
    }
    if !is_named("risk danger", "security safety command level rating") {
        return None;
    }
    let rank = |rating: &str| {
        let mut ratings = RISKS.split_ascii_whitespace();
        ratings.position(|known| rating.eq_ignore_ascii_case(known))
    };
    // With one rating that is not known, none is known to be the highest.
    let choices = argument
        .choices()
        .into_iter()
        .filter(|choice| !choice.is_null());
    let ranked: Option<Vec<_>> = choices
        .map(|choice| Some((rank(&choice.text()?)?, choice.0)))
        .collect();
    Some(ranked?.into_iter().max()?.1)
}
