//! A budget that many proxies spend from.

use std::{
    future::pending,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::SystemTime,
};

use bytes::Bytes;
use dsh_mimic::trajectory::{Observer, Reading};
use tokio::sync::Notify;
use tower::{ServiceExt, service_fn};

use super::relay::Stack;
use crate::prices::{Charge, Tariff};

/// In dollars. With no limit, it only adds up.
pub(crate) struct Budget {
    limit: Option<f64>,
    spent: Mutex<f64>,
}

impl Budget {
    pub(crate) fn new(limit: Option<f64>, spent: f64) -> Self {
        let spent = Mutex::new(spent);
        Self { limit, spent }
    }

    pub(crate) fn has_limit(&self) -> bool {
        self.limit.is_some()
    }

    pub(crate) fn spent(&self) -> MutexGuard<'_, f64> {
        self.spent.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn is_spent(&self) -> bool {
        self.limit.is_some_and(|limit| *self.spent() >= limit)
    }
}

/// One proxy's right to spend from a budget.
#[derive(Clone)]
pub(crate) struct Allowance {
    budget: Arc<Budget>,
    tariff: Tariff,
    withheld: Arc<Notify>,
}

impl Allowance {
    pub(crate) fn new(budget: Arc<Budget>, tariff: Tariff) -> Self {
        Self {
            budget,
            tariff,
            withheld: Arc::default(),
        }
    }

    /// Ends when the proxy has a request that the budget no longer pays for.
    pub(crate) async fn runs_out(&self) {
        self.withheld.notified().await;
    }

    /// Holds back requests past the budget. They get no answer at all, since an agent would take an
    /// error for the provider's.
    pub(super) fn guard(self, inner: Stack) -> Stack {
        Stack::new(service_fn(move |request| {
            let (allowance, inner) = (self.clone(), inner.clone());
            async move {
                if allowance.budget.is_spent() {
                    allowance.withheld.notify_one();
                    return pending().await;
                }
                inner.oneshot(request).await
            }
        }))
    }
}

/// Charges each reply as it ends.
impl Observer for Allowance {
    type State = SystemTime;

    fn on_request(&self, _: &http::Request<Bytes>) -> SystemTime {
        SystemTime::now()
    }

    fn on_reply(&self, sent: SystemTime, reading: &Reading) {
        *self.budget.spent() += self.tariff.dollars(&Charge {
            sent: Some(sent),
            usage: reading.usage(),
            billed: reading.billed(),
        });
    }
}
