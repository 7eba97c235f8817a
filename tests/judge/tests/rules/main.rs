//! What the model reads of each request, in every format and under every preset.

mod everyday;
mod fitting;
mod generate;
mod presets;
mod reports;
mod request;
mod write;

use std::convert::Infallible;

use bytes::Bytes;
use dsh_mimic::{Conversation, MimicLayer, Policy, Preset};
use dsh_mimic_judge::Format;
use futures_util::FutureExt;
use proptest::test_runner::{Config, RngSeed};
use tower::{ServiceBuilder, ServiceExt};

/// Every run tries the same cases.
fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

fn post(format: Format, body: &str) -> http::Request<Bytes> {
    let url = format!("https://api.deepseek.com{}", format.path());
    let body = Bytes::from(body.to_owned());
    http::Request::post(url).body(body).unwrap()
}

/// What DeepSeek gets with repairs alone.
fn fitted(format: Format, body: &str) -> Bytes {
    fitted_request(post(format, body))
}

fn fitted_request(request: http::Request<Bytes>) -> Bytes {
    through(&MimicLayer::new(Policy::new(Preset::Native)), request)
}

/// What DeepSeek gets through the layer. The next request's history promotes.
fn sent(layer: &MimicLayer, handle: Option<&Conversation>, format: Format, body: &str) -> Bytes {
    let mut request = post(format, body);
    if let Some(handle) = handle {
        request.extensions_mut().insert(handle.clone());
    }
    through(layer, request)
}

fn through(layer: &MimicLayer, request: http::Request<Bytes>) -> Bytes {
    let sent = std::cell::Cell::new(Bytes::new());
    let service = ServiceBuilder::new()
        .layer(layer)
        .service_fn(|request: http::Request<Bytes>| {
            sent.set(request.into_body());
            std::future::ready(Ok::<_, Infallible>(http::Response::new(String::new())))
        });
    let Ok(_) = service.oneshot(request).now_or_never().unwrap();
    sent.take()
}

/// The prompt of a request that must be accepted.
///
/// Responses can't say that a turn had no reasoning, so one space stands for none.
fn prompt(format: Format, body: impl AsRef<[u8]>) -> String {
    let prompt = format.prompt(&body).unwrap_or_else(|refusal| {
        panic!("{refusal}\n{}", String::from_utf8_lossy(body.as_ref()));
    });
    match format {
        Format::Responses => prompt.replace("<think> </think>", "<think></think>"),
        _ => prompt,
    }
}

/// Shows where two prompts part, since each runs to pages.
#[track_caller]
fn assert_same(got: &str, expected: &str, case: impl std::fmt::Display) {
    let pairs = got.chars().zip(expected.chars());
    let shared = pairs.take_while(|(a, b)| a == b).count();
    let near =
        |text: &str| String::from_iter(text.chars().skip(shared.saturating_sub(60)).take(200));
    assert!(
        got == expected,
        "{case}\n     got {:?}\nexpected {:?}",
        near(got),
        near(expected)
    );
}
