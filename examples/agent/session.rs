//! One conversation under one policy.

use anyhow::Result;
use dsh_mimic::{
    MimicLayer, Policy,
    agent::{Agent, drop_old_turns},
    client::{Chat, Client, Options},
    provider::Endpoint,
    tools::Toolbox,
};
use tower::util::MapRequestLayer;

use crate::console;

const RULES: &str = "You are a careful coding agent. Run the project's check before you finish.";

pub(crate) struct Session {
    agent: Agent,
    pub(crate) chat: Chat,
}

impl Session {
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
        let agent = Agent::new(client, Options::new(model), toolbox)
            .with_system_prompt(RULES)
            .with_max_steps(40)
            .with_shortener(drop_old_turns);
        Ok(Self {
            agent,
            chat: Chat::new(),
        })
    }

    pub(crate) async fn work_on(&mut self, task: &str) -> Result<()> {
        console::show_task(self.agent.run(&mut self.chat, task).events()).await
    }
}
