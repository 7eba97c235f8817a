//! Each reply's tokens and ending, for metrics.

mod reading;
mod service;

use std::{fmt, sync::Arc};

use bytes::Bytes;
use reading::Report;
pub use reading::{Reading, ReplyEnd};
pub use service::{MeterBody, MeterFuture, Metered};

type Prepare = dyn Fn(&http::Request<Bytes>) -> Report + Send + Sync;

/// A tower layer that reports what each reply cost, and whether it reached its end.
///
/// It reads chat completions, Messages and Responses, and asks for them uncompressed. Of a stream it
/// keeps only the event that is still arriving. A reply that is not streamed is copied, up to 16 MiB.
///
/// ```
/// use bytes::Bytes;
/// use dsh_mimic::trajectory::{Meter, ReplyEnd};
/// use http_body_util::{BodyExt, Full};
/// use tower::{ServiceBuilder, ServiceExt};
///
/// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let (sender, readings) = std::sync::mpsc::channel();
/// let meter = Meter::new(move |_request| {
///     let sender = sender.clone();
///     move |reading| drop(sender.send(reading))
/// });
/// let service = ServiceBuilder::new().layer(meter).service_fn(|_| async {
///     let reply = r#"{"choices":[{"message":{"content":"Hi."}}],"usage":{"prompt_tokens":9}}"#;
///     http::Response::builder().body(Full::new(Bytes::from(reply)))
/// });
/// let request = http::Request::post("https://api.deepseek.com/chat/completions").body(Bytes::new())?;
/// service.oneshot(request).await?.collect().await?;
///
/// let reading = readings.recv()?;
/// assert_eq!((reading.usage().prompt_tokens(), reading.end()), (Some(9), ReplyEnd::Complete));
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct Meter(Arc<Prepare>);

impl Meter {
    /// `prepare` sees each request for a reply, and gives the function that gets its [`Reading`].
    ///
    /// That function is called once if the response has a 2xx status, and otherwise never. It runs
    /// where the body is polled or dropped, so it must not block.
    pub fn new<R>(prepare: impl Fn(&http::Request<Bytes>) -> R + Send + Sync + 'static) -> Self
    where
        R: FnOnce(Reading) + Send + Sync + 'static,
    {
        Self(Arc::new(move |request| Box::new(prepare(request))))
    }
}

impl<S> tower_layer::Layer<S> for Meter {
    type Service = Metered<S>;

    fn layer(&self, inner: S) -> Metered<S> {
        Metered {
            inner,
            meter: self.clone(),
        }
    }
}

impl fmt::Debug for Meter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Meter").finish_non_exhaustive()
    }
}
