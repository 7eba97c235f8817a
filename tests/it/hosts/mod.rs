//! Other agents' catalogs and habits.

mod agents;
mod arguments;
mod catalogs;
mod compaction;
mod context;
mod day;
mod files;
mod held;
mod powershell;
mod restraint;
#[cfg(unix)]
mod scripts;
mod shells;
mod translation;

use dsh_mimic::{Conversation, MimicLayer, Policy, Preset, Reason};
use serde_json::{Value, json};

use self::catalogs::*;
use crate::{api::*, support::*};

/// A first request whose catalog is `read` and one shell.
pub(crate) fn with_shell(api: Api, name: &str, required: &[&str], optional: &[&str]) -> Value {
    let tools = vec![
        api.tool("read", "", schema(&["path"], &[])),
        api.tool(name, "Runs it.", schema(required, optional)),
    ];
    api.request("Rules.", "fix it".into(), tools)
}

/// What the host gets of `reply` to `request`, when it comes in frames of `size`.
pub(crate) fn deliver(api: Api, request: &Value, reply: &str, size: usize) -> Vec<u8> {
    static LAYER: std::sync::LazyLock<MimicLayer> = std::sync::LazyLock::new(mimic_layer);
    exchange(
        &LAYER,
        post(api.url(), request, None),
        http::Response::new(framed(reply, size, false)),
    )
    .read()
}

/// The name and arguments that a host gets for one call of the model's.
fn translate(
    layer: &MimicLayer,
    api: Api,
    request: &Value,
    call: (&str, Value),
) -> (String, Value) {
    let reply = api.calling(&[(call.0, &call.1.to_string())]);
    let parsed = parse_reply(&api.send(layer, request, None, &reply).read());
    let [_, name, arguments] = parsed.calls[0].clone();
    (name, arguments.parse().unwrap())
}

fn bash(command: &str) -> (&'static str, Value) {
    ("bash", json!({"command": command}))
}

fn editor(command: &str, path: &str, mut arguments: Value) -> (&'static str, Value) {
    arguments["command"] = command.into();
    arguments["path"] = path.into();
    ("str_replace_editor", arguments)
}

fn view(path: &str, range: Value) -> (&'static str, Value) {
    editor("view", path, json!({"view_range": range}))
}

fn create(path: &str, text: &str) -> (&'static str, Value) {
    editor("create", path, json!({"file_text": text}))
}

fn replace(path: &str, old: &str, new: &str) -> (&'static str, Value) {
    editor("str_replace", path, json!({"old_str": old, "new_str": new}))
}

#[test]
fn calls_are_translated_alike_in_any_frames_and_after_promotion() {
    for api in ALL {
        let mut request = with_shell(api, "shell", &["cmd", "description"], &["workdir"]);
        let command = "echo \"路 $(date)\"";
        let calls = [
            ("bash", &*json!({"command": command}).to_string()),
            ("read", r#"{"path":"a"}"#),
            (
                "str_replace_editor",
                r#"{"command":"view","path":"/a b.rs"}"#,
            ),
        ];
        let run = format!(
            r#"{{"cmd":{},"description":"Run a shell command"}}"#,
            json!(command)
        );
        for reply in [api.calling(&calls), api.whole(&calls)] {
            let delivered = deliver(api, &request, &reply, usize::MAX);
            for size in (1..reply.len()).step_by(7) {
                assert!(
                    deliver(api, &request, &reply, size) == delivered,
                    "at {size}"
                );
            }
            let parsed = parse_reply(&delivered);
            assert_eq!(parsed.prose, "hm ");
            assert_eq!(
                parsed.calls,
                [
                    ["id0", "shell", &run],
                    ["id1", "read", r#"{"path":"a"}"#],
                    ["id2", "read", r#"{"path":"/a b.rs"}"#],
                ]
            );
        }

        // The model goes on calling the Minimal tools after promotion.
        let before = deliver(api, &request, &api.calling(&calls), usize::MAX);
        api.add_call(&mut request, "shell", json!({}));
        assert_eq!(
            deliver(api, &request, &api.calling(&calls), usize::MAX),
            before
        );
    }
}

#[test]
fn the_users_mapping_names_the_shell() {
    let layer = MimicLayer::new(mimic_policy().with_shell_tool("run", "script"));
    let reply = Api::Chat.calling(&[("bash", r#"{"command":"ls","timeout":5,"stray":1}"#)]);
    let request = with_shell(Api::Chat, "run", &["script"], &["timeout"]);
    let parsed = parse_reply(&Api::Chat.send(&layer, &request, None, &reply).read());
    assert_eq!(
        parsed.calls,
        [["id0", "run", r#"{"script":"ls","timeout":5}"#]]
    );
    let other = with_shell(Api::Chat, "bash", &["command"], &[]);
    assert_eq!(
        send(&layer, other, None).decision().reason(),
        Reason::NoShell
    );
}

#[test]
fn under_minimal_the_history_has_the_minimal_names() {
    for api in ALL {
        let mut request = with_shell(api, "shell", &["cmd", "description"], &[]);
        let mut expected = request.clone();
        api.add_call(
            &mut request,
            "shell",
            json!({"cmd": "ls", "description": "List"}),
        );
        api.add_call(&mut expected, "bash", json!({"command": "ls"}));
        let sent = api
            .send(
                &MimicLayer::new(Policy::new(Preset::Minimal)),
                &request,
                None,
                "",
            )
            .json();
        assert_eq!(api.split(&sent).1, api.split(&expected).1);
        assert_eq!(api.tool_names(&sent), ["bash"]);
    }
}
