use super::watch::Watch;
use crate::plumbing::tap::tapped_body;

tapped_body! {
    /// The response body of [`Mimic`](super::Mimic). Reading it is what promotes a conversation.
    ResponseBody(Watch)
}
