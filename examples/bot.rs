//! An on-call bot with a shell, a typed tool, a review and saving. A mock scripts the model's replies.

use dsh_mimic::{
    ToolCall,
    agent::{Agent, drop_old_turns},
    client::{Chat, Client, Options},
    provider::Endpoint,
    tools::{self, Approval, LocalWorkspace, Shell, Toolbox},
};
use dsh_mimic_mock::{MockProvider, MockReply};

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Page {
    /// The team to wake up.
    team: String,
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let (mock, logs, store) = (
        scripted_model().await?,
        tempfile::tempdir()?,
        tempfile::tempdir()?,
    );
    std::fs::write(logs.path().join("app.log"), "ERROR database is full\n")?;

    // Its work is in a shell, so it has a use for the bootstrap. `everyday` keeps its prompt.
    let client = Client::builder(Endpoint::at(mock.url())?);
    let workspace = LocalWorkspace::open(logs.path())?;
    let page = tools::from_fn("page", "Wakes a team up.", async |it: Page| {
        format!("The {} team is paged.", it.team)
    });
    let review = async |call: ToolCall| match serde_json::from_str(call.arguments()) {
        Ok(Page { team }) if team == "everyone" => Approval::Deny("Page one team.".into()),
        _ => Approval::Allow,
    };
    let toolbox = Toolbox::new()
        .with_tool(Shell::new(workspace))?
        .with_tool(page)?
        .with_review(review);
    let agent = Agent::new(client.build()?, Options::new("deepseek-v4-pro"), toolbox)
        .with_system_prompt("You look into incidents. The logs are in your working folder.")
        .with_shortener(drop_old_turns);

    // The chat is on disk between messages, so the process could restart at any point.
    let file = store.path().join("room-1.json");
    for text in ["Why is the site down?", "Get someone on it."] {
        let mut chat = Chat::open(&file).await?;
        let task = agent
            .run(&mut chat, text)
            .with_save(|chat| chat.save(&file));
        println!("> {text}\n{}", task.await?.text());
    }
    Ok(())
}

async fn scripted_model() -> std::io::Result<MockProvider> {
    println!("The model's replies are scripted by a mock. The shell really runs.");
    MockProvider::start([
        MockReply::tool_call("bash", r#"{"command":"grep ERROR app.log"}"#),
        MockReply::text("The database is full."),
        MockReply::tool_call("page", r#"{"team":"database"}"#),
        MockReply::text("I paged the database team."),
    ])
    .await
}
