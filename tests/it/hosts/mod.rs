//! Other agents' catalogs and habits.

mod context;
#[cfg(unix)]
mod scripts;
mod translation;

use dsh_mimic::{Conversation, MimicLayer, Policy, Preset, Reason};
use serde_json::{Value, json};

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
    static LAYER: std::sync::LazyLock<MimicLayer> =
        std::sync::LazyLock::new(|| MimicLayer::default().stateless());
    exchange(
        &LAYER,
        post(api.url(), request, None),
        http::Response::new(framed(reply, size, false)),
    )
    .read()
}

fn check_host(api: Api, name: &str, required: &[&str], optional: &[&str]) {
    let mut request = with_shell(api, name, required, optional);
    let command = "echo \"路 $(date)\"";
    let calls = [
        ("bash", &*json!({"command": command}).to_string()),
        ("read", r#"{"path":"a"}"#),
        ("str_replace_editor", r#"{"command":"view","path":"/a b"}"#),
    ];
    for reply in [api.calling(&calls), api.whole(&calls)] {
        let delivered = deliver(api, &request, &reply, usize::MAX);
        for size in 1..reply.len() {
            assert!(
                deliver(api, &request, &reply, size) == delivered,
                "at {size}"
            );
        }
        let heard = hear(&delivered);
        assert_eq!(heard.prose, "hm ");
        assert_eq!(heard.calls[1], ["id1", "read", r#"{"path":"a"}"#]);
        for (at, says) in [(0, command), (2, "< '/a b'")] {
            let [id, called, arguments] = &heard.calls[at];
            let arguments: serde_json::Map<_, _> = serde_json::from_str(arguments).unwrap();
            assert_eq!((id, called.as_str()), (&format!("id{at}"), name));
            assert!(arguments[required[0]].as_str().unwrap().contains(says));
            assert!(
                arguments.len() == required.len()
                    && required.iter().all(|key| arguments[*key].is_string())
            );
        }
    }

    // The model goes on calling the Minimal tools after promotion.
    let before = deliver(api, &request, &api.calling(&calls), usize::MAX);
    api.add_call(&mut request, name, json!({}));
    assert_eq!(
        deliver(api, &request, &api.calling(&calls), usize::MAX),
        before
    );
}

#[test]
fn pi() {
    check_host(Api::Chat, "bash", &["command"], &["timeout"]);
}

#[test]
fn opencode() {
    check_host(
        Api::Chat,
        "bash",
        &["command", "description"],
        &["timeout", "workdir"],
    );
}

#[test]
fn opencode_v2() {
    check_host(
        Api::Chat,
        "shell",
        &["command", "description"],
        &["timeout", "workdir"],
    );
}

#[test]
fn claude_code() {
    let optional = [
        "timeout",
        "description",
        "run_in_background",
        "dangerouslyDisableSandbox",
    ];
    check_host(Api::Messages, "Bash", &["command"], &optional);
}

#[test]
fn codex() {
    check_host(
        Api::Responses,
        "exec_command",
        &["cmd"],
        &["workdir", "yield_time_ms"],
    );
}

#[test]
fn a_rig_agent_with_a_codex_style_shell() {
    check_host(Api::Chat, "exec_command", &["cmd"], &["workdir"]);
}

#[test]
fn a_shell_that_cannot_take_the_calls_stops_the_bootstrap() {
    let shell = |name, description, required: &[&str]| {
        Api::Chat.tool(name, description, schema(required, &[]))
    };
    let by_words = Api::Chat.tool(
        "shell",
        "",
        json!({"properties": {"command": {"type": "array"}}}),
    );
    for (tool, reason, says) in [
        (
            shell("bash", "", &["command", "workdir"]),
            Reason::UnusableShell,
            "requires `workdir`",
        ),
        (
            shell("shell_command", "Runs a Powershell command", &["command"]),
            Reason::UnusableShell,
            "PowerShell",
        ),
        (
            shell("PowerShell", "", &["command"]),
            Reason::UnusableShell,
            "PowerShell",
        ),
        (shell("run", "", &["script"]), Reason::NoShell, "no shell"),
        (by_words, Reason::NoShell, "no shell"),
    ] {
        let request = Api::Chat.request("Rules.", "fix it".into(), vec![tool]);
        let exchange = send(&MimicLayer::default(), &request, Some(&Conversation::new()));
        assert_eq!(
            (exchange.decision().reason(), exchange.json()),
            (reason, request)
        );
        assert!(exchange.decision().to_string().contains(says));
    }
}

#[test]
fn the_users_mapping_names_the_shell() {
    let layer = MimicLayer::new(Policy::default().with_shell_tool("run", "script")).stateless();
    let reply = Api::Chat.calling(&[("bash", r#"{"command":"ls","timeout":5,"stray":1}"#)]);
    let request = with_shell(Api::Chat, "run", &["script"], &["timeout"]);
    let heard = hear(&Api::Chat.send(&layer, &request, None, &reply).read());
    assert_eq!(
        heard.calls,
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
                &MimicLayer::new(Policy::new(Preset::Minimal)).stateless(),
                &request,
                None,
                "",
            )
            .json();
        assert_eq!(api.split(&sent).1, api.split(&expected).1);
        assert_eq!(api.tool_names(&sent), ["bash"]);
    }
}
