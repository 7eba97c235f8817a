use genai::{
    Client, ModelIden, ServiceTarget,
    adapter::AdapterKind,
    chat::{ChatRequest, Tool, ToolResponse},
    resolver::{AuthData, Endpoint},
};
use serde_json::json;

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let proxy = ServiceTarget {
        endpoint: Endpoint::from_static("http://127.0.0.1:8787/"),
        auth: AuthData::from_env("DEEPSEEK_API_KEY"),
        model: ModelIden::new(AdapterKind::DeepSeek, "deepseek-v4-pro"),
    };
    let schema = json!({"type": "object", "properties": {"command": {"type": "string"}}});
    let bash = Tool::new("bash").with_schema(schema);
    let mut chat = ChatRequest::from_user("What is in this folder?").append_tool(bash);

    let client = Client::new()?;
    loop {
        let reply = client.exec_chat(proxy.clone(), chat.clone(), None).await?;
        println!("{}", reply.first_text().unwrap_or_default());
        let calls = reply.tool_calls().into_iter();
        let results: Vec<_> = calls
            .map(|call| ToolResponse::from_tool_call(call, "This example runs no commands."))
            .collect();
        if results.is_empty() {
            return Ok(());
        }
        chat = chat
            .append_messages(reply.into_assistant_message_for_tool_use())
            .append_messages(results);
    }
}
