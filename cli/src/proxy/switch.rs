//! The policy in force, which `dsh-mimic set` may change while an agent runs.

use std::{
    str::FromStr,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use anyhow::bail;
use axum::extract::{Path, State};
use dsh_mimic::{Effort, MimicLayer, Policy};
use http::StatusCode;
use sha2::{Digest, Sha256};

use super::{relay::Relay, status::Status};

pub(crate) const SWITCH_PATH: &str = "/dsh-mimic/set";

/// No change names a preset, so nothing inside a run can hide more of the rules than its user chose.
#[derive(Clone, Copy)]
enum Change {
    Off,
    On,
    Effort(Effort),
}

impl FromStr for Change {
    type Err = anyhow::Error;

    fn from_str(words: &str) -> anyhow::Result<Self> {
        Ok(
            match words.to_lowercase().split_whitespace().collect::<Vec<_>>()[..] {
                ["off"] => Self::Off,
                ["on"] => Self::On,
                ["effort", level] => Self::Effort(level.parse()?),
                _ => bail!("expected `on`, `off` or `effort LEVEL`"),
            },
        )
    }
}

pub(super) struct Switch {
    /// The last part of the path that changes are sent to. With none, all are refused.
    secret: Option<String>,
    position: Mutex<Position>,
}

struct Position {
    /// The policy that the run began with, at the latest effort.
    when_on: Policy,
    is_off: bool,
    layer: MimicLayer,
}

impl Position {
    fn policy(&self) -> Policy {
        if self.is_off {
            self.when_on.clone().switched_off()
        } else {
            self.when_on.clone()
        }
    }
}

impl Switch {
    pub(super) fn new(policy: &Policy, secret: Option<String>) -> Self {
        let position = Position {
            when_on: policy.clone(),
            is_off: false,
            layer: MimicLayer::new(policy.clone()),
        };
        Self {
            secret,
            position: Mutex::new(position),
        }
    }

    pub(super) fn policy(&self) -> Policy {
        self.position().policy()
    }

    /// A request keeps this layer through its second tries, whatever is set meanwhile.
    pub(super) fn layer(&self) -> MimicLayer {
        self.position().layer.clone()
    }

    fn position(&self) -> MutexGuard<'_, Position> {
        self.position.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn apply(&self, change: Change) {
        let mut position = self.position();
        match change {
            Change::Off => position.is_off = true,
            Change::On => position.is_off = false,
            Change::Effort(effort) => {
                position.when_on = position.when_on.clone().with_effort(effort)
            }
        }
        position.layer = MimicLayer::new(position.policy());
    }
}

/// Answers with the new status line, or with why nothing was changed.
pub(super) async fn set(
    State(relay): State<Arc<Relay>>,
    Path(secret): Path<String>,
    words: String,
) -> Result<String, (StatusCode, String)> {
    let refusal = |cause: &str| (StatusCode::FORBIDDEN, cause.to_owned());
    match &relay.switch.secret {
        None => {
            return Err(refusal(
                "this run's settings are locked, as they are under eval",
            ));
        }
        // Hashes are compared, so that the time taken tells nothing of the secret.
        Some(own) if Sha256::digest(own) != Sha256::digest(secret) => {
            return Err(refusal("only the agent of this run may change it"));
        }
        Some(_) => {}
    }
    let change = words.parse::<Change>();
    let change = change.map_err(|error| (StatusCode::BAD_REQUEST, error.to_string()))?;
    relay.switch.apply(change);
    relay.tally.note_switch(matches!(change, Change::Off));
    Ok(Status::new(&relay.switch.policy(), &relay.tally.counts()).to_string())
}
