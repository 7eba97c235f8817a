//! What is particular to the Responses API.

use super::*;

const API: Api = Api::Responses;
const AGENTS: &str =
    "# AGENTS.md instructions for /p\n\n<INSTRUCTIONS>\nUse tabs.\n</INSTRUCTIONS>";
const ENVIRONMENT: &str = "<environment_context>\n  <cwd>/p</cwd>\n</environment_context>";

fn item(role: &str, texts: &[&str]) -> Value {
    let parts = texts
        .iter()
        .map(|text| json!({"type": "input_text", "text": text}));
    json!({"type": "message", "role": role, "content": Value::from_iter(parts)})
}

fn codex() -> Value {
    let tools = vec![
        json!({"type": "web_search"}),
        API.tool("exec_command", "", schema(&["cmd"], &["workdir"])),
        json!({"type": "custom", "name": "apply_patch", "format": {"type": "text"}}),
        json!({"type": "namespace", "name": "agents", "tools": API.tools(&[("bash", "command")])}),
    ];
    let mut request = API.request("You are Codex.", "".into(), tools);
    request["input"] = json!([
        item("developer", &["Sandbox.", "Skills."]),
        item("user", &[AGENTS, ENVIRONMENT]),
        item("user", &["fix", "it"]),
    ]);
    request["tool_choice"] = "auto".into();
    request["text"] = json!({"verbosity": "low"});
    request
}

fn under(preset: Preset, request: &Value) -> Exchange {
    API.send(&MimicLayer::new(Policy::new(preset)), request, None, "")
}

#[test]
fn request_1_withholds_developer_items_and_the_context_item() {
    let exchange = under(Preset::Mimic, &codex());
    let sent = exchange.json();
    let task = json!({"type": "message", "role": "user", "content": "fix\n\nit"});
    assert_eq!(API.split(&sent), (PERSONA.into(), vec![task]));
    assert_eq!(API.tool_names(&sent), MINIMAL);
    assert_eq!(sent["text"], codex()["text"]);

    let (mut prompts, mut context) = (Vec::new(), Vec::new());
    for withheld in exchange.decision().withheld() {
        match withheld {
            Withheld::SystemPrompt(text) => prompts.push(text.as_str()),
            Withheld::Context(text) => context.push(text.as_str()),
            _ => {}
        }
    }
    assert_eq!(
        prompts.join("\n\n"),
        "You are Codex.\n\nSandbox.\n\nSkills."
    );
    assert_eq!(context.join("\n\n"), [AGENTS, ENVIRONMENT].join("\n\n"));
}

#[test]
fn the_context_item_and_every_kind_of_tool_are_back_in_request_2() {
    let mut request = codex();
    API.add_call(&mut request, "exec_command", json!({"cmd": "ls"}));
    assert_eq!(under(Preset::AnchorRestore, &request).json(), request);

    let mut expected = request.clone();
    expected["instructions"] = PERSONA.into();
    expected["input"][0] =
        json!({"role": "user", "content": "You are Codex.\n\nSandbox.\n\nSkills."});
    assert_eq!(under(Preset::Anchor, &request).json(), expected);
    API.items(&mut expected).remove(0);
    assert_eq!(under(Preset::Mimic, &request).json(), expected);
}

#[test]
fn a_task_is_never_taken_for_context() {
    let quoting = format!("why is this sent?\n{ENVIRONMENT}\nIt is long.");
    for (items, says) in [
        (json!([item("user", &[ENVIRONMENT])]), ENVIRONMENT),
        (json!([item("user", &[AGENTS, "fix it"])]), "fix it"),
        (
            json!([item("user", &[&quoting]), item("user", &["go"])]),
            &quoting,
        ),
    ] {
        let mut request = codex();
        request["input"] = items;
        let sent = under(Preset::Mimic, &request).json();
        assert!(
            sent["input"][0]["content"]
                .as_str()
                .unwrap()
                .ends_with(says),
            "{sent}"
        );
    }
}

#[test]
fn plan_mode_in_a_developer_or_context_item_is_not_hidden() {
    let context = "<environment_context>\nPlan mode is active.\n</environment_context>";
    for (at, item) in [
        item("developer", &["Plan mode is active."]),
        item("user", &[context]),
    ]
    .into_iter()
    .enumerate()
    {
        let mut request = codex();
        request["input"][at] = item;
        let exchange = under(Preset::Mimic, &request);
        assert_eq!(
            (exchange.decision().reason(), exchange.json()),
            (Reason::PlanMode, request)
        );
    }
}

#[test]
fn an_input_that_is_a_string_stays_one() {
    for input in ["fix it", "<system-reminder>a</system-reminder>\nfix it"] {
        let request = json!({"model": MODEL, "input": input, "tools": codex()["tools"]});
        let sent = under(Preset::Anchor, &request).json();
        assert_eq!([&sent["instructions"], &sent["input"]], [PERSONA, "fix it"]);

        // Only a handle can say that such a request is a later one.
        let mut request = request;
        request["instructions"] = "Rules.".into();
        let layer = MimicLayer::new(Policy::new(Preset::Anchor));
        let sent = API
            .send(&layer, &request, Some(&conversation_in("execute")), "")
            .json();
        let items = ["Rules.", input].map(|text| json!({"role": "user", "content": text}));
        assert_eq!(API.split(&sent), (PERSONA.into(), items.into()));
    }
}

#[test]
fn responses_has_its_own_reasons_to_pass() {
    let output = |kind| json!([{"type": kind, "call_id": "c", "output": "ok"}]);
    for (key, value, reason) in [
        ("previous_response_id", json!("r1"), Reason::StoredHistory),
        ("conversation", json!("c1"), Reason::StoredHistory),
        ("conversation", json!({"id": "c1"}), Reason::StoredHistory),
        ("previous_response_id", json!(null), Reason::FirstRequest),
        ("tool_choice", json!("required"), Reason::SideRequest),
        ("tool_choice", json!("none"), Reason::SideRequest),
        (
            "tool_choice",
            json!({"type": "function", "name": "exec_command"}),
            Reason::SideRequest,
        ),
        (
            "text",
            json!({"format": {"type": "json_schema"}}),
            Reason::SideRequest,
        ),
        (
            "text",
            json!({"format": {"type": "text"}}),
            Reason::FirstRequest,
        ),
        ("tools", json!([codex()["tools"][3]]), Reason::NoShell),
        ("input", json!(5), Reason::Unreadable),
        ("input", output("function_call_output"), Reason::Promoted),
        ("input", output("custom_tool_call_output"), Reason::Promoted),
    ] {
        let mut request = codex();
        request[key] = value;
        let exchange = under(Preset::Mimic, &request);
        assert_eq!(exchange.decision().reason(), reason, "{}", request[key]);
        let is_rewritten = matches!(reason, Reason::FirstRequest | Reason::Promoted);
        assert_eq!(
            exchange.text() != request.to_string().as_str(),
            is_rewritten
        );
    }
    assert_eq!(json!(Reason::StoredHistory), "stored-history");
    for path in ["compact", "input_tokens", "r1/cancel"] {
        let request = post(&format!("{}/{path}", API.url()), codex(), None);
        let exchange = exchange(&mimic_layer(), request, ok(""));
        assert_eq!(exchange.decision().reason(), Reason::NotChat);
    }
}

#[test]
fn a_response_is_valid_by_the_same_rule_however_it_is_framed() {
    let reply = |text, calls: &[_], finish| API.events(text, calls, finish).concat();
    let calling = API.events("", &[("bash", "{}")], "tool_calls");
    let error = event(json!({"type": "error", "code": "busy", "message": "Busy."}));
    let custom = |reply: String| {
        let reply = reply.replace("function_call_arguments", "custom_tool_call_input");
        reply
            .replace("function_call", "custom_tool_call")
            .replace("\"arguments\"", "\"input\"")
    };
    let layer = mimic_layer();
    for (body, is_valid) in [
        (reply("hi", &[], "stop"), true),
        (reply("hi", &[], "stop") + "data: [DONE]\n\n", true),
        (reply("hi", &[], "length"), true),
        (calling.concat(), true),
        (API.whole(&[("bash", "{}")]), true),
        (custom(API.calling(&[("apply_patch", "*** Begin")])), true),
        (custom(API.whole(&[("apply_patch", "*** Begin")])), true),
        (reply(" ", &[], "stop"), false),
        (reply("", &[], "length"), false),
        (reply("", &[("bash", "{")], "length"), false),
        (reply("hi", &[], "content_filter"), false),
        (reply("hi", &[], "server_error"), false),
        (calling[..calling.len() - 1].concat(), false),
        (error + &reply("hi", &[], "stop"), false),
        (API.whole(&[]), false),
        (
            API.whole(&[("bash", "{}")]).replace("completed", "failed"),
            false,
        ),
    ] {
        for size in (1..100).chain([usize::MAX]) {
            let conversation = Conversation::new();
            let request = post(API.url(), opening(API), Some(&conversation));
            let response = http::Response::new(framed(&body, size, false));
            assert_eq!(exchange(&layer, request, response).read(), body.as_bytes());
            assert_eq!(conversation.stage() == Stage::Execute, is_valid, "{body}");
        }
    }
}

fn delivered(reply: &str) -> Vec<u8> {
    API.send(&mimic_layer(), &codex(), None, reply).read()
}

#[test]
fn a_translated_call_agrees_with_itself_wherever_its_name_is_repeated() {
    let done = r#""type":"response.function_call_arguments.done""#;
    for (arguments, says) in [
        (r#"{"command":"ls"}"#, r#"{"cmd":"ls"}"#),
        ("", "Nothing was run"),
    ] {
        let reply = API.calling(&[("bash", arguments)]);
        // OpenAI names the call in this event too.
        for reply in [
            reply.replace(done, &format!(r#"{done},"name":"bash""#)),
            reply,
        ] {
            let [_, name, arguments] = &parse_reply(&delivered(&reply)).calls[0];
            assert!(
                name == "exec_command" && arguments.contains(says),
                "{name} {arguments}"
            );
        }
    }
}

#[test]
fn a_call_that_comes_with_no_deltas_is_translated_from_its_done_events() {
    let mut events = API.events("", &[("bash", r#"{"command":"ls"}"#)], "tool_calls");
    events.retain(|event| !event.contains("function_call_arguments.delta"));
    let delivered = String::from_utf8(delivered(&events.concat())).unwrap();
    assert!(
        !delivered.contains("bash") && !delivered.contains("Nothing was run"),
        "{delivered}"
    );
    let calls = parse_reply(delivered.as_bytes()).calls;
    assert_eq!(calls, [["id0", "exec_command", r#"{"cmd":"ls"}"#]]);
}

#[test]
fn a_nested_tool_named_bash_is_the_hosts_own() {
    let calls = [("bash", r#"{"command":"ls"}"#)];
    for reply in [API.calling(&calls), API.whole(&calls)] {
        let reply = reply.replace(r#""bash""#, r#""bash","namespace":"agents""#);
        assert_eq!(String::from_utf8(delivered(&reply)).unwrap(), reply);
    }
}
