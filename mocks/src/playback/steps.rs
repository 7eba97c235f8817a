//! Turns a reply into a list of things to do. No socket and no clock.

use std::{iter, time::Duration};

use bytes::Bytes;

use super::{Delivery, Events, Fault, Payload};
use crate::{Dialect, format::Format};

#[derive(Clone)]
pub(super) enum Step {
    Send(Bytes),
    Wait(Duration),
    Stall,
    Reset,
}

pub(super) type Steps = Box<dyn Iterator<Item = Step> + Send>;

pub(super) fn plan(
    payload: Payload,
    delivery: Delivery,
    format: Format,
    dialect: Dialect,
) -> Steps {
    let stream = payload.is_stream();
    let bom = delivery.bom.then(|| Step::Send("\u{feff}".into()));

    let (count, interval) = delivery.keep_alives;
    let keep_alive = Step::Send(if stream { ": keep-alive\n\n" } else { "\n" }.into());
    let keep_alives = iter::repeat_n([keep_alive, Step::Wait(interval)], count).flatten();

    let (events, ending) = match delivery.fault {
        Some((after, fault)) => break_after(payload, after, fault, format, dialect),
        None => (payload.events, None),
    };
    let pace = delivery.pace;
    let paced = events.enumerate().flat_map(move |(index, event)| {
        let wait = (index > 0 && !pace.is_zero()).then_some(Step::Wait(pace));
        wait.into_iter().chain([Step::Send(event)])
    });

    Box::new(
        bom.into_iter()
            .chain(keep_alives)
            .chain(paced)
            .chain(ending),
    )
}

fn break_after(
    payload: Payload,
    after: usize,
    fault: Fault,
    format: Format,
    dialect: Dialect,
) -> (Events, Option<Step>) {
    let stream = payload.is_stream();
    let earlier = payload.events.take(after);
    match fault {
        Fault::Stall => (Box::new(earlier), Some(Step::Stall)),
        Fault::Reset => (Box::new(earlier), Some(Step::Reset)),
        Fault::Cut => (Box::new(earlier), None),
        Fault::Error(message) => {
            let error = format.fault(dialect, &message, stream);
            if stream {
                (Box::new(earlier.chain([error])), None)
            } else {
                (Box::new(iter::once(error)), None)
            }
        }
    }
}
