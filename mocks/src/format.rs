//! Chooses a wire format by path, and hands each job to it.

use crate::{
    Dialect, RecordedRequest, chat,
    completion::{Asked, Completion},
    ids::Ids,
    messages,
    playback::{EVENT_STREAM, Failure, Payload},
    refusal::Refusal,
    responses,
    rules::Rules,
};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Format {
    Chat,
    Messages,
    Responses,
}

/// How the paths of each format end.
const PATHS: [(&str, Format); 4] = [
    ("/chat/completions", Format::Chat),
    ("/v1/messages", Format::Messages),
    ("/anthropic/messages", Format::Messages),
    ("/responses", Format::Responses),
];

impl Format {
    pub(crate) fn of(route: &str) -> Result<Self, Refusal> {
        if let Some((_, format)) = PATHS.iter().find(|(end, _)| route.ends_with(end)) {
            return Ok(*format);
        }
        let paths = PATHS.map(|(end, _)| end).join(" or ");
        let message = format!("The mock serves only paths that end in {paths}");
        Err(Refusal::gateway(404, message))
    }

    /// Whether the key may come as `x-api-key`, and not only as a bearer.
    pub(crate) fn takes_api_key(self) -> bool {
        self == Self::Messages
    }

    pub(crate) fn accept(
        self,
        request: &RecordedRequest,
        rules: &Rules,
        ids: &Ids,
    ) -> Result<Asked, Refusal> {
        let body = request.body();
        match self {
            Self::Chat => chat::accept(body, request.route().contains("/beta/"), rules, ids),
            Self::Messages => messages::accept(body, rules, ids),
            Self::Responses => responses::accept(body, rules, ids),
        }
    }

    pub(crate) fn render(self, completion: &Completion, dialect: Dialect) -> Payload {
        if completion.asked.stream {
            let events = match self {
                Self::Chat => chat::events(completion, dialect),
                Self::Messages => messages::events(completion),
                Self::Responses => responses::events(completion),
            };
            return Payload::new(200, EVENT_STREAM, events);
        }
        let (body, parts) = match self {
            Self::Chat => (
                chat::to_json(completion),
                chat::event_count(completion, dialect),
            ),
            Self::Messages => (
                messages::to_json(completion),
                messages::event_count(completion),
            ),
            Self::Responses => (
                responses::to_json(completion),
                responses::event_count(completion),
            ),
        };
        Payload::divided(body.to_string().into(), parts)
    }

    /// What [`Fault::Error`](crate::Fault::Error) sends: an event, or a whole body.
    pub(crate) fn failure(self, completion: Completion, dialect: Dialect, stream: bool) -> Failure {
        Box::new(move |message, sent| {
            let (name, error) = match self {
                Self::Chat => ("", dialect.envelope(500, None, message)),
                Self::Messages => ("event: error\n", messages::error(message)),
                Self::Responses if stream => {
                    return responses::failed_event(&completion, message, sent);
                }
                Self::Responses => ("", responses::failed(&completion, message).to_string()),
            };
            if stream {
                format!("{name}data: {error}\n\n").into()
            } else {
                error.into()
            }
        })
    }
}
