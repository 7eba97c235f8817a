//! Deep nesting and floods of small values are passed on or refused, and exhaust nothing.

use dsh_mimic::{Action, Conversation, Policy, Reason, Stage};
use serde_json::json;

use crate::{api::*, hosts::with_shell, support::*};

fn deep() -> String {
    "[{\"a\":".repeat(100_000) + "0" + &"}]".repeat(100_000)
}

#[test]
fn in_a_request() {
    let layer = mimic_layer();
    for api in ALL {
        let (limit, task) = (
            format!("/{}", api.limit_key()),
            format!("/{}/0/content", api.items_key()),
        );
        for pointer in [&limit, &task, "/tools/0"] {
            let mut request = with_shell(api, "Bash", &["command"], &[]);
            api.items(&mut request).reverse();
            *request.pointer_mut(pointer).unwrap() = "DEEP".into();
            let body = request.to_string().replace("\"DEEP\"", &deep());
            let sent = exchange(&layer, post(api.url(), body, None), ok(""));
            assert_eq!(sent.decision().action(), Action::Bootstrap);
            assert_eq!(sent.text().contains(&deep()), pointer != "/tools/0");
        }
    }
    let unclosed = format!("{{\"x\":{}", "[".repeat(1_000_000));
    let sent = send(&layer, &unclosed, None);
    assert!(sent.decision().reason() == Reason::Unreadable && sent.text() == unclosed);
}

#[test]
fn a_flood_of_small_values_passes_unread() {
    let layer = mimic_layer();
    let flood = |entry: fn(usize) -> String| (0..300_000).map(entry).collect::<Vec<_>>().join(",");
    let turns = flood(|_| r#"{"role":"user"}"#.into());
    let parts = flood(|_| "{}".into());
    let keys = flood(|number| format!(r#""{number}":0"#));
    for members in [
        format!(r#""messages":[{turns}]"#),
        format!(r#""messages":[{{"role":"user","content":[{parts}]}}]"#),
        format!(r#""messages":[{{"role":"user"}}],"tools":[{parts}]"#),
        format!(r#""messages":[{{"role":"user"}}],{keys}"#),
    ] {
        let body = format!(r#"{{"model":"{MODEL}",{members}}}"#);
        let sent = send(&layer, &body, None);
        assert_eq!(sent.decision().reason(), Reason::Unreadable);
        assert!(sent.decision().detail().unwrap().contains("250000 entries"));
        assert!(sent.text() == body);
    }

    let mut commas_in_text = first_request();
    commas_in_text["messages"][1]["content"] = "\",".repeat(300_000).into();
    let sent = send(&layer, commas_in_text, None);
    assert_eq!(sent.decision().action(), Action::Bootstrap);
}

#[test]
fn in_a_reply_and_in_a_calls_arguments() {
    let arguments = format!(r#"{{"command":"ls","x":{}}}"#, deep());
    let call = json!({"tool_calls": [{"index": 0, "id": "c", "function": {"name": "bash", "arguments": arguments}}], "x": "DEEP"});
    let reply = chunk(call, Some("tool_calls")).replace("\"DEEP\"", &deep());
    let (request, conversation) = (
        with_shell(Api::Chat, "Bash", &["command"], &[]),
        Conversation::new(),
    );
    let delivered = Api::Chat
        .send(&mimic_layer(), &request, Some(&conversation), &reply)
        .read();
    assert!(
        String::from_utf8(delivered)
            .unwrap()
            .contains(r#""name":"Bash""#)
    );
    assert_eq!(conversation.stage(), Stage::Execute);
}

#[test]
fn in_settings_and_saved_files() {
    let error =
        serde_json::from_str::<Policy>(&format!(r#"{{"surface":{}}}"#, deep())).unwrap_err();
    assert!(error.to_string().contains("recursion limit"));
    assert!(
        format!(r#"{{"schema":1,"stage":"fresh","x":{}}}"#, deep())
            .parse::<Conversation>()
            .is_ok()
    );
    #[cfg(feature = "client")]
    {
        let saved = format!(r#"{{"messages":[{{"role":"user","content":{}}}]}}"#, deep());
        assert!(
            saved
                .parse::<dsh_mimic::client::Chat>()
                .unwrap_err()
                .to_string()
                .contains("recursion limit")
        );
    }
}

#[cfg(feature = "editor")]
#[tokio::test]
async fn in_a_tools_arguments_and_past_the_editors_size() {
    use dsh_mimic::tools::{Editor, LocalWorkspace, Tool};

    let folder = tempfile::tempdir().unwrap();
    let editor = Editor::new(LocalWorkspace::open(folder.path()).unwrap());
    assert!(
        editor
            .call(&deep())
            .await
            .text()
            .contains("recursion limit")
    );
    let create = json!({"command": "create", "path": folder.path().join("f"), "file_text": "HUGE"})
        .to_string();
    assert!(
        editor
            .call(&create.replace("HUGE", &"x".repeat((64 << 20) + 1)))
            .await
            .text()
            .contains("64 MiB")
    );
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}
