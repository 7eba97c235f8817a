//! `dsh-mimic rewrite`.

use std::io::{self, Write};

use anyhow::{Context, Result, bail};
use bytes::Bytes;
use dsh_mimic::{Decision, Effort, MimicLayer, Preset, Provider, Reason, Withheld};
use http_body_util::Empty;
use serde::{Deserialize, de::IgnoredAny};
use tower::{Layer, ServiceExt, service_fn};

use crate::{
    exactness, input, note,
    settings::{Overrides, Settings},
};

#[derive(clap::Args)]
pub(crate) struct Flags {
    /// everyday, mimic, anchor, anchor-restore, minimal or native [default: everyday]
    #[arg(long, value_name = "NAME")]
    preset: Option<Preset>,
    /// low, high or max [default: the request's own]
    #[arg(long, value_name = "LEVEL")]
    effort: Option<Effort>,
    /// The provider whose targets and repairs apply [default: the one that `serve` would use]
    #[arg(long, value_name = "NAME")]
    provider: Option<Provider>,
    /// [default: responses if the request has `input` and no `messages`, messages if it has `system` or an `input_schema`, else chat]
    #[arg(long, ignore_case = true)]
    format: Option<Format>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(crate) enum Format {
    Chat,
    Messages,
    Responses,
}

impl Format {
    /// A body alone has no path to tell by.
    pub(crate) fn of(body: &[u8]) -> Self {
        #[derive(Default, Deserialize)]
        struct Request {
            input: Option<IgnoredAny>,
            messages: Option<IgnoredAny>,
            system: Option<IgnoredAny>,
        }
        // Read apart, so that tools of an odd shape hide no other sign.
        #[derive(Deserialize)]
        struct Catalog {
            tools: Vec<Tool>,
        }
        #[derive(Deserialize)]
        struct Tool {
            input_schema: Option<IgnoredAny>,
        }
        let request: Request = serde_json::from_slice(body).unwrap_or_default();
        let tools = serde_json::from_slice(body).map_or(Vec::new(), |read: Catalog| read.tools);
        if request.input.is_some() && request.messages.is_none() {
            Self::Responses
        } else if request.system.is_some() || tools.iter().any(|tool| tool.input_schema.is_some()) {
            Self::Messages
        } else {
            Self::Chat
        }
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Chat => "chat completions",
            Self::Messages => "Messages",
            Self::Responses => "Responses",
        }
    }

    fn path(self) -> &'static str {
        match self {
            Self::Chat => "/chat/completions",
            Self::Messages => "/v1/messages",
            Self::Responses => "/responses",
        }
    }
}

impl Flags {
    pub(crate) fn overrides(&self) -> Overrides {
        Overrides {
            preset: self.preset,
            effort: self.effort,
            ..Overrides::default()
        }
    }
}

pub(crate) async fn run(settings: &Settings, flags: &Flags) -> Result<()> {
    let body = input::read(io::stdin()).context("stdin")?;
    let path = flags.format.unwrap_or_else(|| Format::of(&body)).path();
    let provider = flags.provider.unwrap_or(settings.endpoint.provider());
    let request = http::Request::post(path)
        .extension(provider)
        .body(Bytes::from(body))?;

    // The response carries the body back. As an error, it gets no second try.
    let echo = async |request: http::Request<Bytes>| {
        let response = http::Response::builder().status(http::StatusCode::NOT_IMPLEMENTED);
        response
            .extension(request.into_body())
            .body(Empty::<Bytes>::new())
    };
    let response = MimicLayer::new(settings.policy.clone())
        .layer(service_fn(echo))
        .oneshot(request)
        .await?;
    let left = response.extensions();
    let (decision, sent): (&Decision, &Bytes) = left
        .get()
        .zip(left.get())
        .context("the layer gave no decision")?;
    if decision.reason() == Reason::Unreadable {
        bail!("stdin: {}", decision.detail().unwrap_or_default());
    }

    note(decision);
    if exactness::is_shown_by(decision) {
        note(exactness::sentence(decision));
    }
    if let Some(advice) = decision.host().and_then(|host| host.advice()) {
        note(advice);
    }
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
    stdout.write_all(sent)?;
    Ok(stdout.flush()?)
}

fn excerpt(text: &str) -> String {
    let start: String = text.chars().take(72).collect();
    let more = if start.len() < text.len() { "…" } else { "" };
    format!("{start:?}{more} ({} bytes)", text.len())
}
