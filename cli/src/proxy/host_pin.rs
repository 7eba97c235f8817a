//! Keeps conversations on one of OpenRouter's hosts, which differ in precision and in the
//! parameters that they heed.

use std::{
    collections::BTreeMap,
    sync::{Arc, OnceLock},
};

use bytes::Bytes;
use dsh_mimic::{
    Decision,
    trajectory::{Observer, Reading},
};
use http::{Request, header};
use serde_json::{
    Map, Value, json,
    value::{RawValue, to_raw_value},
};

/// In place of a host's name: whichever answers first.
pub(crate) const FIRST_HOST: &str = "first";

/// Its clones share what they learn.
#[derive(Clone)]
pub(crate) struct HostPin(Arc<OnceLock<String>>);

impl HostPin {
    pub(crate) fn new(host: &str) -> Self {
        Self(Arc::new(match host {
            FIRST_HOST => OnceLock::new(),
            host => OnceLock::from(host.to_owned()),
        }))
    }

    pub(crate) fn apply(&self, mut request: Request<Bytes>) -> Request<Bytes> {
        if let Some(host) = self.0.get()
            && is_pinned(&request)
            && let Ok(body) = with_only(request.body(), host)
        {
            request
                .headers_mut()
                .insert(header::CONTENT_LENGTH, body.len().into());
            *request.body_mut() = body.into();
        }
        request
    }
}

impl Observer for HostPin {
    type State = bool;

    fn on_request(&self, request: &Request<Bytes>) -> bool {
        is_pinned(request)
    }

    fn on_reply(&self, is_pinned: bool, reading: &Reading) {
        let has_served = is_pinned && reading.error().is_none() && reading.early_stop().is_none();
        if let Some(host) = reading.served_by().filter(|_| has_served) {
            self.0.get_or_init(|| host.into());
        }
    }
}

/// A side request may be for another model, which the host does not serve.
fn is_pinned(request: &Request<Bytes>) -> bool {
    let decision = request.extensions().get::<Decision>();
    decision.is_some_and(|it| is_of_conversation(Some(&it.reason().to_string()), it.detail()))
}

/// Under `native` a decision's reason is `disabled`, and its detail tells.
pub(crate) fn is_of_conversation(reason: Option<&str>, detail: Option<&str>) -> bool {
    let mut words = reason.into_iter().chain(detail);
    !words.any(|word| word == "side-request" || word == "not-chat")
}

fn with_only(body: &[u8], host: &str) -> serde_json::Result<Vec<u8>> {
    // Raw values keep the order of a schema's keys, which the model reads.
    let mut fields: BTreeMap<String, Box<RawValue>> = serde_json::from_slice(body)?;
    let given = fields
        .get("provider")
        .and_then(|it| serde_json::from_str(it.get()).ok());
    let mut routing: Map<String, Value> = given.unwrap_or_default();
    routing.insert("only".into(), json!([host]));
    fields.insert("provider".into(), to_raw_value(&routing)?);
    serde_json::to_vec(&fields)
}
