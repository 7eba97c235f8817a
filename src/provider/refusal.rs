use http::StatusCode;

use super::ApiError;
use crate::route::facts::Fault;

impl ApiError {
    /// Whether the key or the balance is at fault, so that every other request would fail too.
    /// `status` is that of the response, unless the error came inside a stream.
    pub fn blames_account(&self, status: Option<StatusCode>) -> bool {
        if self.is_balance_held() {
            return false;
        }
        let is_stated = matches!(
            self.class.as_deref(),
            Some("authentication" | "payment_required")
        );
        // The status decides before the words do: DeepSeek's 429 speaks of the balance, and passes.
        is_stated
            || match status.map(u16::from).or(self.status) {
                Some(status) => matches!(status, 401 | 402),
                None => Fault::NoBalance.is_told_by(&self.labels, &self.message),
            }
    }

    /// Whether it is a 402 that passes like a rate limit, whatever class it states.
    pub(crate) fn is_balance_held(&self) -> bool {
        Fault::BalanceHeld.is_told_by(&self.labels, &self.message)
    }
}
