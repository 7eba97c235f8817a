//! One arm's trials of one task.

use dsh_mimic::Prices;
use serde::Serialize;

use super::statistics::{Score, mean};
use crate::results::{Outcome, Trial};

#[derive(Clone, Default, Serialize)]
#[serde(transparent)]
pub(super) struct Cell {
    /// The latest attempt at each.
    pub(super) trials: Vec<Trial>,
    /// The attempts before those.
    #[serde(skip)]
    pub(super) discarded: Vec<Trial>,
}

impl Cell {
    pub(super) fn counted(&self) -> impl Iterator<Item = &Trial> {
        self.trials.iter().filter(|trial| trial.outcome.counts())
    }

    pub(super) fn score(&self) -> Score {
        self.score_with(|_| None)
    }

    /// With a failure for each trial that lost an attempt.
    pub(super) fn worst_score(&self) -> Score {
        self.score_with(|_| Some(Outcome::Fail))
    }

    /// With a pass for each trial that lost an attempt after a reply. Before one, a fault can't
    /// depend on how well the attempt was going.
    pub(super) fn best_score(&self) -> Score {
        self.score_with(|lost| lost.tokens.map(|_| Outcome::Pass))
    }

    /// `assume` may give the outcome that an attempt which was not counted would have had.
    fn score_with(&self, assume: impl Fn(&Trial) -> Option<Outcome>) -> Score {
        let outcomes = self.trials.iter().map(|trial| {
            let attempts = self.discarded.iter().chain([trial]);
            let mut lost = attempts.filter(|it| it.number == trial.number && !it.outcome.counts());
            lost.find_map(&assume).unwrap_or(trial.outcome)
        });
        Score {
            passes: outcomes.clone().filter(|it| *it == Outcome::Pass).count(),
            counted: outcomes.filter(|it| it.counts()).count(),
        }
    }

    pub(super) fn mean_cost(&self, prices: &Prices) -> Option<f64> {
        mean(
            self.counted()
                .filter_map(|it| Some(it.tokens?.0.cost(prices))),
        )
    }
}
