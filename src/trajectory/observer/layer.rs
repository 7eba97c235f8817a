use std::{fmt, sync::Arc};

use bytes::Bytes;

use super::{Observed, Observer, Reading, reporter::OnReply};

type OnRequest = dyn Fn(&http::Request<Bytes>) -> OnReply + Send + Sync;

/// A tower layer that reads each reply once, for any number of [`Observer`]s.
///
/// Put it just above the transport, where it sees every try and the bytes that are sent. It asks for
/// replies uncompressed, and hands every frame on at once. Of a stream it buffers only the event that
/// is still arriving. A reply that is not streamed is copied, up to 16 MiB.
///
/// ```
/// use std::sync::{Arc, atomic::{AtomicU64, Ordering}};
///
/// use bytes::Bytes;
/// use dsh_mimic::trajectory::{Observer, ObserverLayer, Reading};
/// use http_body_util::{BodyExt, Full};
/// use tower::{ServiceBuilder, ServiceExt};
///
/// #[derive(Default)]
/// struct InputTokens(AtomicU64);
///
/// impl Observer for InputTokens {
///     type State = ();
///
///     fn on_request(&self, _: &http::Request<Bytes>) {}
///
///     fn on_reply(&self, (): (), reading: &Reading) {
///         self.0.fetch_add(reading.usage().prompt_tokens().unwrap_or(0), Ordering::Relaxed);
///     }
/// }
///
/// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let tokens = Arc::new(InputTokens::default());
/// let observers = ObserverLayer::new().with_observer(tokens.clone());
/// let service = ServiceBuilder::new().layer(observers).service_fn(|_| async {
///     let reply = r#"{"choices":[{"message":{"content":"Hi."}}],"usage":{"prompt_tokens":9}}"#;
///     http::Response::builder().body(Full::new(Bytes::from(reply)))
/// });
/// let request = http::Request::post("https://api.deepseek.com/chat/completions").body(Bytes::new())?;
/// service.oneshot(request).await?.collect().await?;
/// assert_eq!(tokens.0.load(Ordering::Relaxed), 9);
/// # Ok(()) }
/// ```
#[derive(Clone, Default)]
pub struct ObserverLayer {
    /// Shared, since a service is cloned for each request.
    observers: Arc<Vec<Arc<OnRequest>>>,
    pub(super) keeps_content: bool,
}

impl ObserverLayer {
    /// A layer with no observers yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds an observer. They are called in the order that they were added.
    pub fn with_observer(mut self, observer: impl Observer) -> Self {
        self.keeps_content |= observer.needs_content();
        let observer = Arc::new(observer);
        Arc::make_mut(&mut self.observers).push(Arc::new(move |request| {
            let state = observer.on_request(request);
            let observer = observer.clone();
            Box::new(move |reading: &Reading| observer.on_reply(state, reading))
        }));
        self
    }

    /// Shows a request to each observer, and gives what each will do with the reading.
    pub(super) fn show(&self, request: &http::Request<Bytes>) -> Vec<OnReply> {
        self.observers
            .iter()
            .map(|on_request| on_request(request))
            .collect()
    }
}

impl<S> tower_layer::Layer<S> for ObserverLayer {
    type Service = Observed<S>;

    fn layer(&self, inner: S) -> Observed<S> {
        Observed {
            inner,
            layer: self.clone(),
        }
    }
}

impl fmt::Debug for ObserverLayer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ObserverLayer")
            .field("observers", &self.observers.len())
            .finish_non_exhaustive()
    }
}
