//! What a request is billed, over all of its attempts.

use dsh_mimic::client::{ErrorKind, Event, Prices, Usage};
use futures_util::TryStreamExt;
use serde_json::json;

use super::*;
use crate::support::chunk;

fn usage(prompt: u64, cache_hit: u64, completion: u64) -> Usage {
    let counts = json!({"prompt_tokens": prompt, "cache_hit_tokens": cache_hit, "completion_tokens": completion});
    serde_json::from_value(counts).unwrap()
}

#[test]
fn usage_adds_up_saves_and_has_a_cost() {
    let terms = [
        usage(1_000_000, 500_000, 10),
        Usage::default(),
        usage(2_000_000, 500_000, 499_990),
    ];
    let sum: Usage = terms.into_iter().sum();
    assert_eq!(
        json!(sum),
        json!({"prompt_tokens": 3_000_000, "cache_hit_tokens": 1_000_000, "completion_tokens": 500_000, "reasoning_tokens": null})
    );
    let prices = json!({"cache_hit": 0.25, "cache_miss": 2, "output": 8});
    let prices: Prices = serde_json::from_value(prices).unwrap();
    assert_eq!(prices, Prices::new(0.25, 2.0, 8.0));
    assert_eq!(sum.cost(&prices), 8.25);
    assert_eq!(usage(0, 1_000_000, 0).cost(&prices), 0.25);
    assert_eq!(
        (sum + usage(u64::MAX, 0, 0)).prompt_tokens(),
        Some(u64::MAX)
    );
}

/// Two failures that cost 100 and 20 input tokens, in frames that keep the usage apart.
fn billed_failures() -> [MockReply; 2] {
    let trailing = json!({"choices": [], "usage": {"prompt_tokens": 100}});
    let error = json!({"error": {"message": "busy"}, "usage": {"prompt_tokens": 20}});
    let empty = chunk(json!({}), Some("stop"));
    [
        events(format!("{empty}data: {trailing}\n\n"))
            .with_frame_size(empty.len())
            .with_pace(Duration::from_millis(10)),
        events(format!("data: {error}\n\n")),
    ]
}

#[tokio::test]
async fn retries_are_announced_and_billed() {
    let mock = MockProvider::start(billed_failures()).await.unwrap();
    mock.push(MockReply::text("Done.").with_usage(3, 0, 1));
    let client = builder(&mock).with_retry(quick_retry()).build().unwrap();
    let stream = client.stream(&options(), &[Message::user("x")], &Conversation::new());
    let events: Vec<_> = stream.try_collect().await.unwrap();

    let retries = events.iter().filter_map(|event| match event {
        Event::Retry {
            number,
            delay,
            error,
            ..
        } => {
            assert!(*delay >= Duration::from_micros(999));
            Some((*number, error.kind(), error.billed().prompt_tokens()))
        }
        _ => None,
    });
    let expected = [
        (1, ErrorKind::EmptyReply, Some(100)),
        (2, ErrorKind::Server, Some(120)),
    ];
    assert_eq!(retries.collect::<Vec<_>>(), expected);
    let Some(Event::Done(reply)) = events.last() else {
        panic!("no reply")
    };
    assert_eq!(
        (
            reply.usage().prompt_tokens(),
            reply.billed().prompt_tokens()
        ),
        (Some(3), Some(123))
    );
}

#[tokio::test]
async fn an_error_has_the_bill_of_the_attempts_before_it() {
    let mock = MockProvider::start(billed_failures()).await.unwrap();
    mock.push(MockReply::error(402, "no"));
    let client = builder(&mock).with_retry(quick_retry()).build().unwrap();
    let error = ask(&client).await.unwrap_err();
    assert_eq!(
        (error.kind(), error.billed().prompt_tokens()),
        (ErrorKind::NoBalance, Some(120))
    );
}
