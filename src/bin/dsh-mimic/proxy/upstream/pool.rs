//! Connections that wait for another request.

use std::{
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use tokio::task::JoinSet;

use super::connection::Connection;

/// The rest of a burst's connections are closed, which gives their memory and files back.
const MAX_IDLE: usize = 256;
const MAX_IDLE_TIME: Duration = Duration::from_secs(90);
const SWEEP_INTERVAL: Duration = Duration::from_secs(5);

type Idle = Mutex<Vec<(Connection, Instant)>>;

pub(super) struct Pool {
    idle: Arc<Idle>,
    /// Dropping it ends the task.
    _sweeper: JoinSet<()>,
}

impl Pool {
    pub(super) fn new() -> Self {
        let (idle, mut sweeper) = (Arc::<Idle>::default(), JoinSet::new());
        // Once tokio's budget for a task is spent, every socket would look quiet and alive.
        sweeper.spawn(tokio::task::unconstrained(sweep(idle.clone())));
        Self {
            idle,
            _sweeper: sweeper,
        }
    }

    /// The one that was used last, which is the likeliest to be alive.
    pub(super) fn take(&self) -> Option<Connection> {
        loop {
            let (mut connection, _) = lock(&self.idle).pop()?;
            if connection.is_reusable() {
                return Some(connection);
            }
        }
    }

    pub(super) fn put(&self, mut connection: Connection) {
        if connection.is_reusable() {
            let mut idle = lock(&self.idle);
            if idle.len() < MAX_IDLE {
                idle.push((connection, Instant::now()));
            }
        }
    }
}

async fn sweep(idle: Arc<Idle>) {
    loop {
        tokio::time::sleep(SWEEP_INTERVAL).await;
        lock(&idle).retain_mut(|(connection, since)| {
            since.elapsed() < MAX_IDLE_TIME && connection.is_reusable()
        });
    }
}

fn lock(idle: &Idle) -> MutexGuard<'_, Vec<(Connection, Instant)>> {
    idle.lock().unwrap_or_else(PoisonError::into_inner)
}
