use super::{tap::tapped_body, watch::Watch};

tapped_body! {
    /// The response body of [`Mimic`](super::Mimic). Reading it is what promotes a conversation.
    ResponseBody(Watch)
}
