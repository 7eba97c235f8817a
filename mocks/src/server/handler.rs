//! Takes one request to its response: read, check, take a reply, render.

use bytes::Bytes;
use http_body_util::BodyExt;
use hyper::{
    Request, Response, StatusCode,
    body::Incoming,
    header::{CONTENT_TYPE, HeaderName, HeaderValue},
};

use super::dispatch;
use crate::{
    cache::Cache,
    completion::Completion,
    format::Format,
    ids::Ids,
    playback::{Delivery, Flush, OpenReplies, Payload, ReplyBody},
    prompt::Prompt,
    recorded::RecordedRequest,
    refusal::Refusal,
    reply::{Kind, MockReply},
    rules::Rules,
    script::Script,
};

const MAX_BODY_BYTES: usize = 64 * 1024 * 1024;

pub(crate) struct Handler {
    pub(crate) rules: Rules,
    pub(crate) script: Script,
    pub(crate) open: OpenReplies,
    ids: Ids,
    cache: Cache,
}

struct Answer {
    payload: Payload,
    headers: Vec<(String, String)>,
    delivery: Delivery,
}

impl Handler {
    pub(crate) fn new(rules: Rules, script: Script) -> Self {
        Self {
            ids: Ids::new(rules.fixed_ids),
            cache: Cache::default(),
            rules,
            script,
            open: OpenReplies::default(),
        }
    }

    pub(super) async fn handle(
        &self,
        request: Request<Incoming>,
        flush: Flush,
    ) -> hyper::Result<Response<ReplyBody>> {
        let (head, body) = request.into_parts();
        let body = read(body).await?;
        let fits = body.is_some();
        let mut request = RecordedRequest::new(head, body.unwrap_or_default(), self.rules.caches);
        let answer = if fits {
            self.answer(&mut request)
        } else {
            Err(Refusal::gateway(413, "The request body is over 64 MiB"))
        };
        let answer = answer.unwrap_or_else(|refusal| {
            self.script.record_refused(request, &refusal);
            self.refuse(&refusal)
        });
        Ok(self.respond(answer, flush))
    }

    fn answer(&self, request: &mut RecordedRequest) -> Result<Answer, Refusal> {
        let format = Format::of(request.route())?;
        if request.method() != "POST" {
            return Err(Refusal::gateway(405, "The mock serves only POST"));
        }
        self.rules.check_headers(request, format.takes_api_key())?;
        let asked = dispatch::accept(format, request, &self.rules, &self.ids)?;
        let prompt = self.measure(request, format, asked.thinking)?;

        let MockReply {
            kind,
            turn,
            headers,
            delivery,
            ..
        } = self.script.answer(request)?;
        let dialect = self.rules.dialect;
        let completion = Completion::new(turn, asked, request, &self.ids);
        if let (Some(prompt), Kind::Turn) = (prompt, &kind) {
            self.cache.store(&prompt, &completion.turn);
        }
        let mut payload = match kind {
            Kind::Turn => dispatch::render(format, &completion, dialect),
            Kind::Error { status, message } => dialect.error(status, None, &message),
            Kind::Raw {
                status,
                content_type,
                body,
            } => Payload::single(status, &content_type, body),
        };
        let stream = payload.is_stream();
        payload.failure = Some(dispatch::failure(format, completion, dialect, stream));
        Ok(Answer {
            payload,
            headers,
            delivery,
        })
    }

    /// Applies the context limit and looks in the cache. Gives the prompt if it is to be cached.
    fn measure(
        &self,
        request: &mut RecordedRequest,
        format: Format,
        thinking: bool,
    ) -> Result<Option<Prompt>, Refusal> {
        if !self.rules.caches && self.rules.context_limit.is_none() {
            return Ok(None);
        }
        let prompt = Prompt::new(format, request.body(), thinking);
        request.prompt_tokens = prompt.tokens();
        self.rules.check_length(&prompt)?;
        if !self.rules.caches {
            return Ok(None);
        }
        request.cache = Some(self.cache.look_up(&prompt));
        Ok(Some(prompt))
    }

    fn refuse(&self, refusal: &Refusal) -> Answer {
        Answer {
            payload: refusal.render(self.rules.dialect),
            headers: Vec::new(),
            delivery: Delivery::default(),
        }
    }

    fn respond(&self, answer: Answer, flush: Flush) -> Response<ReplyBody> {
        match head(&answer) {
            Ok(head) => {
                head.map(|()| ReplyBody::new(answer.payload, answer.delivery, flush, &self.open))
            }
            // A refusal's head is always valid, so this recurses once.
            Err(part) => {
                let message = format!("The mock's scripted reply has an invalid {part}");
                self.respond(self.refuse(&Refusal::gateway(400, message)), flush)
            }
        }
    }
}

/// Gives `None` for a body over the limit, but reads to its end so the caller gets to see the 413.
async fn read(mut body: Incoming) -> hyper::Result<Option<Bytes>> {
    let mut kept = Some(Vec::new());
    while let Some(frame) = body.frame().await {
        let data = frame?.into_data().unwrap_or_default();
        match &mut kept {
            Some(kept) if kept.len() + data.len() <= MAX_BODY_BYTES => {
                kept.extend_from_slice(&data);
            }
            _ => kept = None,
        }
    }
    Ok(kept.map(Bytes::from))
}

/// Builds the response head, or names the part that HTTP can't carry.
fn head(answer: &Answer) -> Result<Response<()>, &'static str> {
    let mut head = Response::new(());
    *head.status_mut() = StatusCode::from_u16(answer.payload.status)
        .ok()
        .filter(|status| !status.is_informational())
        .ok_or("status")?;
    let headers = head.headers_mut();
    for (name, value) in &answer.headers {
        let name = HeaderName::try_from(name).or(Err("header name"))?;
        let value = HeaderValue::try_from(value).or(Err("header value"))?;
        headers
            .try_append(name, value)
            .or(Err("number of headers"))?;
    }
    if !headers.contains_key(CONTENT_TYPE) {
        let value = HeaderValue::try_from(&answer.payload.content_type).or(Err("content type"))?;
        headers
            .try_insert(CONTENT_TYPE, value)
            .or(Err("number of headers"))?;
    }
    Ok(head)
}
