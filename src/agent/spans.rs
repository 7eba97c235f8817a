//! Spans, with the names of OpenTelemetry's conventions for generative AI. None holds a prompt, a reply,
//! a call's arguments or an error's message.

use tracing::{
    Span,
    field::{self, Empty},
    info_span,
};

use crate::{
    Provider, ToolCall,
    client::{self, Chat, FinishReason, Reply, Usage},
};

pub(super) fn task(provider: Provider, model: &str, chat: &Chat) -> Span {
    info_span!(
        "invoke_agent",
        gen_ai.operation.name = "invoke_agent",
        gen_ai.provider.name = provider.as_str(),
        gen_ai.request.model = model,
        gen_ai.conversation.id = chat.conversation().id(),
        gen_ai.usage.input_tokens = Empty,
        gen_ai.usage.cache_read.input_tokens = Empty,
        gen_ai.usage.output_tokens = Empty,
        gen_ai.usage.reasoning.output_tokens = Empty,
        otel.status_code = Empty,
        "error.type" = Empty,
    )
}

/// It covers a request's retries and second tries. An agent always asks for a stream.
pub(super) fn request(provider: Provider, model: &str, chat: &Chat) -> Span {
    info_span!(
        "chat",
        otel.name = format!("chat {model}"),
        otel.kind = "client",
        gen_ai.operation.name = "chat",
        gen_ai.provider.name = provider.as_str(),
        gen_ai.request.model = model,
        gen_ai.conversation.id = chat.conversation().id(),
        gen_ai.request.stream = true,
        gen_ai.response.id = Empty,
        gen_ai.response.model = Empty,
        gen_ai.response.finish_reasons = Empty,
        gen_ai.usage.input_tokens = Empty,
        gen_ai.usage.cache_read.input_tokens = Empty,
        gen_ai.usage.output_tokens = Empty,
        gen_ai.usage.reasoning.output_tokens = Empty,
        otel.status_code = Empty,
        "error.type" = Empty,
    )
}

pub(super) fn call(call: &ToolCall) -> Span {
    info_span!(
        "execute_tool",
        otel.name = format!("execute_tool {}", call.name()),
        gen_ai.operation.name = "execute_tool",
        gen_ai.tool.name = call.name(),
        gen_ai.tool.call.id = call.id(),
        "gen_ai.tool.type" = "function",
        otel.status_code = Empty,
        "error.type" = Empty,
    )
}

pub(super) fn record_reply(span: &Span, reply: &Result<Reply, client::Error>) {
    match reply {
        Ok(reply) => {
            let finish = match reply.finish_reason() {
                FinishReason::Stop => "stop",
                FinishReason::ToolCalls => "tool_calls",
                FinishReason::Length => "length",
            };
            // `tracing` has no lists, and OpenTelemetry's form for one as text is JSON.
            let finish_reasons = field::display(serde_json::json!([finish]));
            span.record("gen_ai.response.id", reply.id())
                .record("gen_ai.response.model", reply.model())
                .record("gen_ai.response.finish_reasons", finish_reasons);
            record_usage(span, reply.billed());
        }
        Err(error) => {
            record_usage(span, error.billed());
            record_error(span, &format!("{:?}", error.kind()));
        }
    }
}

pub(super) fn record_usage(span: &Span, usage: Usage) {
    for (name, count) in [
        ("gen_ai.usage.input_tokens", usage.prompt_tokens()),
        (
            "gen_ai.usage.cache_read.input_tokens",
            usage.cache_hit_tokens(),
        ),
        ("gen_ai.usage.output_tokens", usage.completion_tokens()),
        (
            "gen_ai.usage.reasoning.output_tokens",
            usage.reasoning_tokens(),
        ),
    ] {
        // OpenTelemetry's integers are signed, and any other becomes text.
        span.record(name, count.and_then(|count| i64::try_from(count).ok()));
    }
}

pub(super) fn record_error(span: &Span, kind: &str) {
    span.record("otel.status_code", "error")
        .record("error.type", kind);
}
