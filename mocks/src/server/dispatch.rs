//! Hands each job to the folder of the request's format.

use crate::{
    chat,
    completion::{Asked, Completion},
    dialect::Dialect,
    format::Format,
    ids::Ids,
    messages,
    playback::{EVENT_STREAM, Failure, Payload},
    recorded::RecordedRequest,
    refusal::Refusal,
    responses,
    rules::Rules,
};

pub(super) fn accept(
    format: Format,
    request: &RecordedRequest,
    rules: &Rules,
    ids: &Ids,
) -> Result<Asked, Refusal> {
    let body = request.body();
    match format {
        Format::Chat => chat::accept(body, request.route().contains("/beta/"), rules, ids),
        Format::Messages => messages::accept(body, rules, ids),
        Format::Responses => responses::accept(body, rules, ids),
    }
}

pub(super) fn render(format: Format, completion: &Completion, dialect: Dialect) -> Payload {
    if completion.asked.stream {
        let events = match format {
            Format::Chat => chat::events(completion, dialect),
            Format::Messages => messages::events(completion),
            Format::Responses => responses::events(completion),
        };
        return Payload::new(200, EVENT_STREAM, events);
    }
    let (body, parts) = match format {
        Format::Chat => (
            chat::to_json(completion),
            chat::event_count(completion, dialect),
        ),
        Format::Messages => (
            messages::to_json(completion),
            messages::event_count(completion),
        ),
        Format::Responses => (
            responses::to_json(completion),
            responses::event_count(completion),
        ),
    };
    Payload::divided(body.to_string().into(), parts)
}

/// What [`Fault::Error`](crate::Fault::Error) sends: an event, or a whole body.
pub(super) fn failure(
    format: Format,
    completion: Completion,
    dialect: Dialect,
    stream: bool,
) -> Failure {
    Box::new(move |message, sent| {
        let (name, error) = match format {
            Format::Chat => ("", dialect.envelope(500, None, message)),
            Format::Messages => ("event: error\n", messages::error(message)),
            Format::Responses if stream => {
                return responses::failed_event(&completion, message, sent);
            }
            Format::Responses => ("", responses::failed(&completion, message).to_string()),
        };
        if stream {
            format!("{name}data: {error}\n\n").into()
        } else {
            error.into()
        }
    })
}
