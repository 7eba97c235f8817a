//! Every format behind one set of builders, with an independent reader for replies.

mod reader;
mod replies;
mod requests;

use dsh_mimic::{Conversation, MimicLayer};
use serde_json::Value;

pub(crate) use self::{
    reader::{ParsedReply, parse_reply},
    replies::event,
};
use crate::support::*;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Api {
    Chat,
    Messages,
    Responses,
}

pub(crate) const ALL: [Api; 3] = [Api::Chat, Api::Messages, Api::Responses];

impl Api {
    pub(crate) fn url(self) -> &'static str {
        match self {
            Self::Chat => CHAT,
            Self::Messages => "https://api.deepseek.com/anthropic/v1/messages?beta=true",
            Self::Responses => "https://api.deepseek.com/responses",
        }
    }

    pub(crate) fn send(
        self,
        layer: &MimicLayer,
        request: &Value,
        conversation: Option<&Conversation>,
        reply: &str,
    ) -> Exchange {
        exchange(layer, post(self.url(), request, conversation), ok(reply))
    }
}
