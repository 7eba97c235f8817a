//! A variable that `--env` sets.

use std::str::FromStr;

use anyhow::{Context, Error, Result, ensure};

use super::link::Link;

const PLACEHOLDERS: [&str; 3] = ["url", "token", "model"];

#[derive(Clone)]
pub(crate) struct Assignment {
    pub(crate) name: String,
    pub(crate) template: String,
}

impl FromStr for Assignment {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let pair = text.split_once('=').filter(|(name, _)| !name.is_empty());
        let (name, template) = pair.context("expected NAME=VALUE, as in 'BASE_URL={url}'")?;
        for (before, word) in pieces(template) {
            // A value may be JSON, or hold a `${NAME}` for the agent. One bare word is a slip.
            let is_slip =
                !word.is_empty() && !PLACEHOLDERS.contains(&word) && !before.ends_with('$');
            ensure!(
                !is_slip,
                "unknown placeholder {{{word}}}; expected {{url}}, {{token}} or {{model}}"
            );
        }
        Ok(Self {
            name: name.into(),
            template: template.into(),
        })
    }
}

impl Assignment {
    pub(super) fn filled_in(&self, link: &Link<'_>) -> (&str, String) {
        let mut value = String::new();
        for (before, word) in pieces(&self.template) {
            value += before;
            value += &match word {
                "url" => link.url(),
                "token" => link.token.into(),
                "model" => link.model.name.clone(),
                "" => String::new(),
                other => format!("{{{other}}}"),
            };
        }
        (&self.name, value)
    }
}

/// Runs of text, each with the word in braces that follows it, or with none.
fn pieces(template: &str) -> impl Iterator<Item = (&str, &str)> {
    let is_word = |word: &str| {
        !word.is_empty() && word.chars().all(|it| it.is_ascii_alphabetic() || it == '_')
    };
    template.split_inclusive('}').map(move |piece| {
        let braced = piece.strip_suffix('}').and_then(|it| it.rsplit_once('{'));
        braced
            .filter(|(_, word)| is_word(word))
            .unwrap_or((piece, ""))
    })
}
