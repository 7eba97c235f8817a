//! A rig agent on DeepSeek. It bootstraps once you give it a shell tool.

use dsh_mimic_rig::{MimicClient, MimicLayer};
use rig_agent::AgentBuilder;
use rig_core::providers::openai::{OpenAIConfig, wire::DEEPSEEK};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let http = MimicClient::new(MimicLayer::default(), rig_reqwest::shared());
    let deepseek = OpenAIConfig::from_env_with(&DEEPSEEK)?.connect(http);

    let agent = AgentBuilder::new(deepseek.chat("deepseek-v4-pro"))
        .preamble("Never push.")
        .build();
    println!("{}", agent.prompt("Fix the build.").max_turns(20).await?);
    Ok(())
}
