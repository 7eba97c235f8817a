//! Turns a reply into a list of things to do. No socket and no clock.

use std::{iter, time::Duration};

use bytes::Bytes;

use super::{Delivery, Events, Failure, Fault, Payload};

#[derive(Clone)]
pub(super) enum Step {
    Send(Bytes),
    Wait(Duration),
    Stall,
    Reset,
}

pub(super) type Steps = Box<dyn Iterator<Item = Step> + Send>;

pub(super) fn plan(payload: Payload, delivery: Delivery) -> Steps {
    let stream = payload.is_stream();
    let bom = delivery.bom.then(|| Step::Send("\u{feff}".into()));

    let (count, interval) = delivery.keep_alives;
    let keep_alive = Step::Send(if stream { ": keep-alive\n\n" } else { "\n" }.into());
    let keep_alives = iter::repeat_n([keep_alive, Step::Wait(interval)], count).flatten();

    let (events, ending) = match delivery.fault {
        Some((after, fault)) => break_after(payload, after, fault),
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

fn break_after(payload: Payload, after: usize, fault: Fault) -> (Events, Option<Step>) {
    let stream = payload.is_stream();
    let earlier = payload.events.take(after);
    match fault {
        Fault::Stall => (Box::new(earlier), Some(Step::Stall)),
        Fault::Reset => (Box::new(earlier), Some(Step::Reset)),
        Fault::Cut => (Box::new(earlier), None),
        Fault::Error(message) if stream => (fail_after(earlier, payload.failure, message), None),
        Fault::Error(message) => (fail_after(iter::empty(), payload.failure, message), None),
    }
}

fn fail_after(
    mut earlier: impl Iterator<Item = Bytes> + Send + 'static,
    mut failure: Option<Failure>,
    message: String,
) -> Events {
    let mut sent = 0;
    Box::new(iter::from_fn(move || match earlier.next() {
        Some(event) => {
            sent += 1;
            Some(event)
        }
        None => failure.take().map(|write| write(&message, sent)),
    }))
}
