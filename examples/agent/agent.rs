//! The loop: send, run the calls, send their results.

use anyhow::{Result, bail};
use dsh_mimic::{
    MimicLayer, Policy,
    client::{Chat, Client, Message, Options},
    provider::Endpoint,
    tools::Toolbox,
};
use tower::util::MapRequestLayer;

use crate::console;

const RULES: &str = "You are a careful coding agent. Run the project's check before you finish.";
const MAX_REQUESTS_A_TASK: usize = 40;

/// One conversation under one policy.
pub(crate) struct Agent {
    client: Client,
    options: Options,
    toolbox: Toolbox,
    chat: Chat,
    /// Results that the model has not had yet, because a request failed.
    unsent: Vec<Message>,
}

impl Agent {
    pub(crate) fn new(
        endpoint: Endpoint,
        model: &str,
        policy: Policy,
        toolbox: Toolbox,
    ) -> Result<Self> {
        let client = Client::builder(endpoint)
            .with_mimic(MimicLayer::new(policy))
            .with_layer(MapRequestLayer::new(console::show_request))
            .build()?;
        let mut chat = Chat::new();
        chat.messages_mut().push(Message::system(RULES));
        Ok(Self {
            client,
            options: Options::new(model).with_tools(toolbox.catalog()),
            toolbox,
            chat,
            unsent: Vec::new(),
        })
    }

    pub(crate) fn chat(&self) -> &Chat {
        &self.chat
    }

    pub(crate) async fn work_on(&mut self, task: &str) -> Result<()> {
        let mut task = Some(Message::user(task));
        for _ in 0..MAX_REQUESTS_A_TASK {
            let input: Vec<_> = self.unsent.iter().cloned().chain(task.take()).collect();
            let reply =
                console::show_reply(self.chat.stream(&self.client, &self.options, &input)).await?;
            self.unsent.clear();
            for call in reply.tool_calls() {
                println!("call: {} {}", call.name(), call.arguments());
                for output in self.toolbox.run(std::slice::from_ref(call)).await {
                    println!("{}", output.text());
                    self.unsent
                        .push(Message::tool_result(call.id(), output.text()));
                }
            }
            if self.unsent.is_empty() {
                return Ok(());
            }
        }
        bail!("stopped after {MAX_REQUESTS_A_TASK} requests")
    }
}
