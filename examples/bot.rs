//! A bot with a typed tool, approval and saving. A mock scripts the model's replies.

use dsh_mimic::{
    MimicLayer, Policy, Preset, ToolCall,
    agent::{Agent, drop_old_turns},
    client::{Chat, Client, Options},
    provider::Endpoint,
    tools::{self, Approval, Toolbox},
};
use dsh_mimic_mock::{MockProvider, MockReply};

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Refund {
    /// The order's number.
    order: u32,
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let (mock, store) = (scripted_model().await?, tempfile::tempdir()?);

    // The bot has no shell. With `any_catalog` it is bootstrapped all the same.
    let layer = MimicLayer::new(Policy::new(Preset::Anchor).with_any_catalog(true));
    let client = Client::builder(Endpoint::at(mock.url())?).with_mimic(layer);
    let refund = tools::from_fn("refund", "Refunds an order.", async |it: Refund| {
        format!("Order {} is refunded.", it.order)
    });
    let review = async |call: ToolCall| match serde_json::from_str(call.arguments()) {
        Ok(Refund { order: 13 }) => Approval::Deny("That order is under dispute.".into()),
        Ok(_) => Approval::Allow,
        Err(error) => Approval::Deny(error.to_string()),
    };
    let toolbox = Toolbox::new().with_tool(refund)?.with_review(review);
    let agent = Agent::new(client.build()?, Options::new("deepseek-v4-pro"), toolbox)
        .with_instructions("You handle refunds.")
        .with_shortener(drop_old_turns);

    // Nothing stays in memory between messages, so the process could restart at any point.
    let file = store.path().join("room-1.json");
    for text in ["Refund order 7.", "And order 13."] {
        let mut chat = Chat::open(&file).await?;
        let task = agent
            .run(&mut chat, text)
            .with_save(|chat| chat.save(&file));
        println!("> {text}\n{}", task.await?.text());
    }
    Ok(())
}

async fn scripted_model() -> std::io::Result<MockProvider> {
    println!("The model's replies are scripted by a mock.");
    MockProvider::start([
        // Request 1 offers only Minimal's tools. The toolbox answers with the names of its own.
        MockReply::tool_call("bash", r#"{"command":"ls"}"#),
        MockReply::tool_call("refund", r#"{"order":7}"#),
        MockReply::text("Order 7 is refunded."),
        MockReply::tool_call("refund", r#"{"order":13}"#),
        MockReply::text("Order 13 is under dispute, so I can't refund it."),
    ])
    .await
}
