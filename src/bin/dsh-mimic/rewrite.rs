//! `dsh-mimic rewrite`.

use std::{
    convert::Infallible,
    io::{self, Write},
};

use anyhow::{Context, Result, bail};
use bytes::Bytes;
use dsh_mimic::{Decision, MimicLayer, Preset, Provider, Reason, Withheld};
use http_body_util::Empty;
use serde::{Deserialize, de::IgnoredAny};
use tower::{Layer, ServiceExt, service_fn};

use crate::{
    input, note,
    settings::{Overrides, Settings},
};

#[derive(clap::Args)]
pub(crate) struct Flags {
    /// mimic, anchor, anchor-restore, minimal or native [default: mimic]
    #[arg(long, value_name = "NAME")]
    preset: Option<Preset>,
    /// The provider that the request is for, which the targets depend on [default: deepseek]
    #[arg(long, value_name = "NAME")]
    provider: Option<Provider>,
    /// [default: messages if the request has `system` or an `input_schema`, else chat]
    #[arg(long, ignore_case = true)]
    format: Option<Format>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(crate) enum Format {
    Chat,
    Messages,
}

impl Format {
    /// A body alone has no path to tell by.
    pub(crate) fn of(body: &[u8]) -> Self {
        #[derive(Deserialize)]
        struct Request {
            system: Option<IgnoredAny>,
            tools: Option<Vec<Tool>>,
        }
        #[derive(Deserialize)]
        struct Tool {
            input_schema: Option<IgnoredAny>,
        }
        let is_messages = serde_json::from_slice(body).is_ok_and(|request: Request| {
            request.system.is_some()
                || request
                    .tools
                    .iter()
                    .flatten()
                    .any(|tool| tool.input_schema.is_some())
        });
        if is_messages {
            Self::Messages
        } else {
            Self::Chat
        }
    }
}

impl Flags {
    pub(crate) fn overrides(&self) -> Overrides {
        Overrides {
            preset: self.preset,
            ..Overrides::default()
        }
    }
}

pub(crate) async fn run(settings: &Settings, flags: &Flags) -> Result<()> {
    let body = input::read(io::stdin()).context("stdin")?;
    let path = match flags.format.unwrap_or_else(|| Format::of(&body)) {
        Format::Chat => "/chat/completions",
        Format::Messages => "/v1/messages",
    };
    let provider = flags.provider.unwrap_or(settings.endpoint.provider());
    let request = http::Request::post(path)
        .extension(provider)
        .body(Bytes::from(body))?;

    let mut sent = Bytes::new();
    let keep = service_fn(|request: http::Request<Bytes>| {
        sent = request.into_body();
        async { Ok::<_, Infallible>(http::Response::new(Empty::new())) }
    });
    let Ok(response) = MimicLayer::new(settings.policy.clone())
        .stateless()
        .layer(keep)
        .oneshot(request)
        .await;
    let decision: &Decision = response
        .extensions()
        .get()
        .context("the layer gave no decision")?;
    if decision.reason() == Reason::Unreadable {
        bail!("stdin: {}", decision.detail().unwrap_or_default());
    }

    note(decision);
    for withheld in decision.withheld() {
        match withheld {
            Withheld::SystemPrompt(text) => {
                note(format_args!("withheld system prompt: {}", excerpt(text)))
            }
            Withheld::Context(text) => note(format_args!("withheld context: {}", excerpt(text))),
            Withheld::Tool(name) => note(format_args!("withheld tool: {name:?}")),
            Withheld::Field(name) => note(format_args!("withheld field: {name:?}")),
            other => note(format_args!("withheld {other:?}")),
        }
    }
    let mut stdout = io::stdout();
    stdout.write_all(&sent)?;
    Ok(stdout.flush()?)
}

fn excerpt(text: &str) -> String {
    let start: String = text.chars().take(72).collect();
    let more = if start.len() < text.len() { "…" } else { "" };
    format!("{start:?}{more} ({} bytes)", text.len())
}
