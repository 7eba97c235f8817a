//! A cap on what a task spends.

use std::time::Duration;

use dsh_mimic::{
    MimicLayer, Policy, Preset,
    client::{Prices, Retry},
};
use dsh_mimic_mock::Fault;

use super::*;

#[tokio::test]
async fn no_request_follows_the_one_that_crosses_the_limit_and_the_chat_goes_on() {
    let mock = always(calling(&["a"]).with_usage(90, 0, 10)).await;
    let ((toolbox, ran), mut chat) = (toolbox(), Chat::new());
    let agent = agent(&mock, toolbox);
    let outcome = agent
        .run(&mut chat, "Go.")
        .with_token_budget(250)
        .await
        .unwrap();
    assert_eq!(
        (outcome.end(), outcome.steps(), ran.lock().unwrap().len()),
        (End::Budget, 3, 3)
    );

    let prices = Prices::new(0.0, 0.0, 100_000.0);
    let outcome = agent
        .resume(&mut chat)
        .with_cost_budget(2.0, prices)
        .await
        .unwrap();
    assert_eq!(
        (outcome.end(), outcome.billed().cost(&prices)),
        (End::Budget, 2.0)
    );
    for dollars in [0.0, f64::NAN] {
        let outcome = agent
            .run(&mut chat, "More.")
            .with_cost_budget(dollars, prices)
            .await
            .unwrap();
        assert_eq!((outcome.end(), outcome.unsent().len()), (End::Budget, 1));
    }
    assert_eq!(mock.requests().len(), 5);
}

#[tokio::test]
async fn retries_and_second_tries_count_and_stop() {
    for preset in [Preset::Mimic, Preset::Everyday] {
        let mock = always(MockReply::empty().with_usage(100, 0, 0)).await;
        let client = builder(&mock)
            .with_mimic(MimicLayer::new(Policy::new(preset)))
            .with_retry(Retry::default().with_first_delay(Duration::ZERO));
        let agent = Agent::new(client.build().unwrap(), Options::new(MODEL), toolbox().0);
        let outcome = agent
            .run_owned(Chat::new(), "Go.")
            .with_token_budget(150)
            .await
            .unwrap();
        assert_eq!(
            (
                outcome.end(),
                outcome.billed().prompt_tokens(),
                mock.requests().len()
            ),
            (End::Budget, Some(200), 2)
        );
        assert_eq!(outcome.unsent(), [Message::user("Go.")]);
    }
}

#[tokio::test]
async fn a_provider_that_reports_no_tokens_cannot_run_past_a_budget() {
    let call = json!({"index": 0, "id": "c", "function": {"name": "bash", "arguments": "{}"}});
    let stream = crate::support::chunk(json!({"tool_calls": [call]}), Some("tool_calls"))
        + "data: [DONE]\n\n";
    let mock = always(MockReply::raw(200, "text/event-stream", stream)).await;
    let task = agent(&mock, toolbox().0).run_owned(Chat::new(), "Go.");
    let outcome = task.with_token_budget(1000).await.unwrap();
    assert_eq!(outcome.end(), End::Budget);
    assert!((2..10).contains(&outcome.steps()), "{}", outcome.steps());
}

#[tokio::test]
async fn a_stream_that_is_cut_counts_by_its_size() {
    let (long, short) = ("word ".repeat(1000), "Go.".to_owned());
    for preset in [Preset::Mimic, Preset::Everyday, Preset::Native] {
        for fault in [Fault::Cut, Fault::Reset] {
            for (message, reasoning) in [(&long, &short), (&short, &long)] {
                let delta = json!({"reasoning_content": reasoning});
                let stream = crate::support::chunk(delta, None).repeat(2);
                let reply = MockReply::raw(200, "text/event-stream", stream);
                let mock = always(reply.with_fault(1, fault.clone())).await;
                let client = builder(&mock)
                    .with_mimic(MimicLayer::new(Policy::new(preset)))
                    .with_retry(Retry::default().with_first_delay(Duration::ZERO));
                let agent = Agent::new(client.build().unwrap(), Options::new(MODEL), toolbox().0);
                let task = agent.run_owned(Chat::new(), message.as_str());
                let outcome = task.with_token_budget(1000).await.unwrap();
                let spent = (outcome.end(), mock.requests().len());
                assert_eq!(spent, (End::Budget, 1), "{preset} {fault:?}");
                assert_eq!(outcome.billed().prompt_tokens(), None);
            }
        }
    }
}

#[tokio::test]
async fn a_refused_request_costs_nothing() {
    let script = [MockReply::error(429, "Slow down"), MockReply::text("Done.")];
    let mock = MockProvider::start(script).await.unwrap();
    let client = builder(&mock).with_retry(Retry::default().with_first_delay(Duration::ZERO));
    let agent = Agent::new(client.build().unwrap(), Options::new(MODEL), toolbox().0);
    let task = agent.run_owned(Chat::new(), "word ".repeat(1000));
    assert_eq!(task.with_token_budget(1000).await.unwrap().text(), "Done.");
}
