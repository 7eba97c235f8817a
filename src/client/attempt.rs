//! One try at a request, under its deadlines.

use std::collections::VecDeque;

use bytes::Bytes;
use http_body_util::BodyExt;
use tower::ServiceExt;

use super::{
    Client, Error, ErrorKind, Event, HttpBody, HttpService, Reply, classify,
    deadline::Deadline,
    draft::{Draft, Shown},
};
use crate::{
    Decision,
    layer::{ResponseBody, outgoing, second_try::TryRecord},
    wire::{Format, reply::ReplyReader},
};

type Body = ResponseBody<HttpService, HttpBody>;

const MAX_QUOTED: usize = 4 << 10;
const MAX_ERROR_BODY: usize = 64 << 10;

pub(super) struct Attempt {
    body: Body,
    decision: Decision,
    reader: ReplyReader,
    draft: Draft,
    shown: Shown,
    /// Quoted in the error if the body turns out to be no reply.
    start_of_body: Vec<u8>,
    deadline: Deadline,
    /// The size of the reasoning, text and calls, once the reply has ended.
    pub(super) output_bytes: usize,
}

impl Attempt {
    pub(super) async fn start(
        client: &Client,
        mut request: http::Request<Bytes>,
        shown: Shown,
        tries: TryRecord,
    ) -> Result<Self, Error> {
        outgoing::ask_uncompressed(&mut request);
        request.extensions_mut().insert(tries.clone());
        let mut deadline = Deadline::new(client.first_output_timeout, client.idle_timeout, tries);
        let response = deadline
            .wait(client.service.clone().oneshot(request))
            .await?;
        let (mut head, body) = response
            .map_err(|cause| Error::caused_by(ErrorKind::Transport, "the request failed", cause))?
            .into_parts();
        if !head.status.is_success() {
            deadline.await_error_body();
            return Err(classify::status(
                &head,
                &read_error_body(body, deadline).await,
            ));
        }
        Ok(Self {
            body,
            decision: head
                .extensions
                .remove()
                .expect("the layer leaves one on every response"),
            reader: ReplyReader::new(Format::Chat).with_usage().with_identity(),
            draft: Draft::default(),
            shown,
            start_of_body: Vec::new(),
            deadline,
            output_bytes: 0,
        })
    }

    /// Reads one frame into `events`. Gives the reply once it is whole.
    pub(super) async fn read(
        &mut self,
        events: &mut VecDeque<Event>,
    ) -> Result<Option<Reply>, Error> {
        let cut = match self.deadline.wait(self.body.frame()).await {
            Ok(Some(Ok(frame))) => {
                self.take_in(frame.data_ref().map_or(&[], |data| data), events);
                None
            }
            Ok(Some(Err(cause))) => Some(Error::caused_by(
                ErrorKind::CutStream,
                "the connection broke before the reply's end",
                cause,
            )),
            Ok(None) => Some(classify::unfinished(&self.start_of_body)),
            Err(timeout) => Some(timeout),
        };
        let has_ended = cut.is_some() || self.reader.is_over();
        if has_ended {
            self.output_bytes = self.draft.output_bytes();
        }
        let failure = match (self.reader.verdict(), cut) {
            // A flawed reply is billed too, so its usage is awaited like any other's.
            (Some(Err(flaw)), _) if has_ended => classify::flaw(flaw.clone(), &self.start_of_body),
            (Some(Ok(_)), _) if has_ended => {
                let identity = self.reader.take_identity();
                match Reply::assemble(&mut self.draft, identity, self.decision.clone()) {
                    Ok(reply) => return Ok(Some(reply)),
                    Err(error) => error,
                }
            }
            (_, Some(cut)) => cut,
            (_, None) => return Ok(None),
        };
        Err(self.explain(failure))
    }

    /// Adds what had arrived to an error. A refusal counts however its reply ended.
    fn explain(&mut self, mut error: Error) -> Error {
        let Draft {
            transcript,
            refusal,
            ..
        } = std::mem::take(&mut self.draft);
        if !refusal.is_empty() {
            error = Error::new(ErrorKind::Filtered, &refusal);
        }
        error
            .with_text(transcript.text + &refusal)
            .with_billed(transcript.usage)
    }

    fn take_in(&mut self, frame: &[u8], events: &mut VecDeque<Event>) {
        self.start_of_body
            .extend(frame.iter().take(MAX_QUOTED - self.start_of_body.len()));
        let had_verdict = self.reader.verdict().is_some();
        let mut has_output = false;
        self.reader.read(frame, |part| {
            has_output |= part.is_output();
            self.draft.add(part, self.shown, events);
        });
        if !had_verdict && self.reader.verdict().is_some() {
            self.deadline.await_usage();
        } else if has_output && !had_verdict {
            self.deadline.await_further_output();
        }
    }
}

/// As much of an error's body as comes soon. The status alone is enough to class it.
async fn read_error_body(mut body: Body, mut deadline: Deadline) -> Vec<u8> {
    let mut bytes = Vec::new();
    while bytes.len() < MAX_ERROR_BODY
        && let Ok(Some(Ok(frame))) = deadline.wait(body.frame()).await
    {
        bytes.extend_from_slice(frame.data_ref().map_or(&[], |data| data));
    }
    bytes.truncate(MAX_ERROR_BODY);
    bytes
}
