use std::{fmt, sync::Arc, time::Duration};

use bytes::Bytes;
use futures_util::stream;

use super::{
    ClientBuilder, Delivery, Error, ErrorKind, Handling, HttpService, Message, Options, Reply,
    ReplyStream, Retry, draft::Shown, exchange::Exchange,
};
use crate::{Conversation, Policy, layer::Mimic, provider::Endpoint};

/// A chat completions client for one endpoint. Clones share their connections.
#[derive(Clone)]
pub struct Client {
    pub(crate) endpoint: Endpoint,
    #[cfg_attr(not(feature = "agent"), allow(dead_code))]
    pub(crate) policy: Arc<Policy>,
    pub(super) service: Mimic<HttpService>,
    pub(super) retry: Retry,
    pub(super) first_output_timeout: Duration,
    pub(super) idle_timeout: Duration,
}

impl Client {
    /// Starts building a client with the default policy, retries and deadlines.
    pub fn builder(endpoint: Endpoint) -> ClientBuilder {
        ClientBuilder::new(endpoint)
    }

    /// Asks for a reply that is not streamed.
    ///
    /// # Errors
    ///
    /// The last attempt's failure. A reply that is not valid is one.
    pub async fn send(
        &self,
        options: &Options,
        messages: &[Message],
        conversation: &Conversation,
    ) -> Result<Reply, Error> {
        self.exchange(options, messages, conversation, Delivery::Whole.into())
            .reply()
            .await
    }

    /// Asks for a streamed reply.
    pub fn stream(
        &self,
        options: &Options,
        messages: &[Message],
        conversation: &Conversation,
    ) -> ReplyStream<'static> {
        self.exchange(options, messages, conversation, Delivery::Streamed.into())
    }

    pub(super) fn exchange<'m>(
        &self,
        options: &Options,
        messages: impl IntoIterator<Item = &'m Message>,
        conversation: &Conversation,
        handling: Handling,
    ) -> ReplyStream<'static> {
        let (delivery, prompt) = (handling.delivery, handling.prompt.as_ref());
        let mut messages: Vec<&Message> = messages.into_iter().collect();
        if let Some(prompt) = prompt.filter(|prompt| messages.first() != Some(prompt)) {
            messages.insert(0, prompt);
        }
        let is_streamed = delivery != Delivery::Whole;
        let body = options.body(&messages, self.endpoint.provider(), is_streamed);
        let shown = match delivery {
            Delivery::Whole | Delivery::Gathered => Shown::Nothing,
            Delivery::Streamed | Delivery::Retractable if options.shows_call_pieces() => {
                Shown::ProseAndCalls
            }
            Delivery::Streamed | Delivery::Retractable => Shown::Prose,
        };
        match body.and_then(|body| self.request(body, options, conversation)) {
            Ok(request) => ReplyStream::new(
                Exchange::new(self.clone(), request, shown, handling).into_stream(),
            ),
            Err(error) => ReplyStream::new(stream::iter([Err(error)])),
        }
    }

    fn request(
        &self,
        body: Bytes,
        options: &Options,
        conversation: &Conversation,
    ) -> Result<http::Request<Bytes>, Error> {
        let request = self
            .endpoint
            .post("chat/completions")
            .extension(conversation.clone());
        let mut request = request
            .body(body)
            .map_err(|cause| Error::caused_by(ErrorKind::Setup, "the URL can't be used", cause))?;
        request.headers_mut().extend(options.headers()?);
        Ok(request)
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client")
            .field("endpoint", &self.endpoint)
            .field("retry", &self.retry)
            .finish_non_exhaustive()
    }
}
