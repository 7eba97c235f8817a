//! What each known agent gets for each of Minimal's calls.

use super::*;

#[test]
fn each_is_bootstrapped_and_the_decision_names_it_and_its_tools() {
    let found = [
        "pi: shell bash, read read, edit edit",
        "pi: shell bash, read read, edit edit",
        "claude-code: shell Bash, read Read, edit Edit",
        "codex: shell exec_command",
        "opencode: shell bash, read read",
        "qwen-code: shell run_shell_command, read read_file, write write_file, edit edit",
        "mini-swe-agent: shell bash",
    ];
    for (agent, found) in KNOWN.into_iter().zip(found) {
        let decision = agent.decision();
        assert_eq!(decision.reason(), Reason::FirstRequest, "{found}");
        assert_eq!(decision.host().unwrap().to_string(), found);
        assert!(decision.to_string().contains(found));
    }
}

#[test]
fn pi_gets_null_for_each_strict_argument() {
    PI.check(
        bash("ls"),
        "bash",
        json!({"command": "ls", "timeout": null}),
    );
    let own = json!({"command": "ls", "timeout": 5});
    PI.check(("bash", own.clone()), "bash", own);
    let whole = json!({"path": "/a.rs", "offset": null, "limit": null});
    PI.check(view("/a.rs", Value::Null), "read", whole);
    let from = json!({"path": "/a.rs", "offset": 3, "limit": null});
    PI.check(view("/a.rs", json!([3, -1])), "read", from);
    for scripted in [
        view("/src", Value::Null),
        create("/a.rs", "x"),
        replace("/a.rs", "", "x"),
    ] {
        assert_eq!(PI.gets(scripted).1.get("timeout"), Some(&Value::Null));
    }
    PI_0_84.check(bash("ls"), "bash", json!({"command": "ls"}));
}

#[test]
fn a_range_counts_lines_as_the_read_tool_does() {
    let lines = || view("/a.rs", json!([3, 4]));
    PI.check(
        lines(),
        "read",
        json!({"path": "/a.rs", "offset": 3, "limit": 2}),
    );
    CLAUDE_CODE.check(
        lines(),
        "Read",
        json!({"file_path": "/a.rs", "offset": 3, "limit": 2}),
    );
    OPENCODE.check(
        lines(),
        "read",
        json!({"filePath": "/a.rs", "offset": 3, "limit": 2}),
    );
    QWEN_CODE.check(
        lines(),
        "read_file",
        json!({"file_path": "/a.rs", "offset": 2, "limit": 2}),
    );
}

#[test]
fn no_contents_go_through_the_shell_of_a_host_with_a_read_tool() {
    for agent in [PI, CLAUDE_CODE, OPENCODE, QWEN_CODE] {
        for file in ["/p/.env", "/p/Makefile", "/p/README", r"D:\p\cart.py"] {
            let (name, arguments) = agent.gets(view(file, Value::Null));
            assert!(name.to_lowercase().starts_with("read"), "{file}");
            assert!(arguments.as_object().unwrap().values().any(|it| it == file));
        }
    }
    // A name that may be a file's is listed, which shows nothing of a file.
    for agent in [PI, CLAUDE_CODE, QWEN_CODE] {
        assert!(
            agent
                .script(view("/p/id_rsa", Value::Null))
                .starts_with("find '/p/id_rsa/' ")
        );
    }
    OPENCODE.check(
        view("/p/src", Value::Null),
        "read",
        json!({"filePath": "/p/src"}),
    );
    for agent in [CODEX, MINI_SWE_AGENT] {
        assert_eq!(agent.script(view("/a.rs", Value::Null)), "cat -n '/a.rs'");
        assert_eq!(
            agent.script(view(r"D:\p\a.rs", Value::Null)),
            "cat -n 'D:/p/a.rs'"
        );
    }
}

#[test]
fn str_replace_becomes_the_edit_tool() {
    let call = || replace("/a.rs", "x", "y");
    let edits = json!({"path": "/a.rs", "edits": [{"oldText": "x", "newText": "y"}]});
    PI.check(call(), "edit", edits);
    let strings = json!({"file_path": "/a.rs", "old_string": "x", "new_string": "y"});
    CLAUDE_CODE.check(call(), "Edit", strings.clone());
    QWEN_CODE.check(call(), "edit", strings);
    assert!(OPENCODE.script(call()).contains("Use `edit`."));
    assert!(CODEX.script(call()).contains("Use `apply_patch`."));
    assert!(MINI_SWE_AGENT.script(call()).contains("Use `bash`."));
}

#[test]
fn an_empty_old_str_and_an_insert_are_refused_with_the_tool_to_use() {
    let tools = [
        "edit",
        "edit",
        "Edit",
        "apply_patch",
        "edit",
        "edit",
        "bash",
    ];
    for (agent, tool) in KNOWN.into_iter().zip(tools) {
        let insert = editor("insert", "/a.rs", json!({"insert_line": 0, "new_str": "x"}));
        for call in [
            replace("/a.rs", "", "x"),
            replace("~/a.rs", "x", "y"),
            insert,
        ] {
            let script = agent.script(call);
            assert!(script.contains("Nothing was changed"));
            assert!(
                script.ends_with(&format!("Use `{tool}`.'; false")),
                "{script}"
            );
        }
    }
}

#[test]
fn only_a_write_tool_that_was_seen_to_refuse_gets_create() {
    let written = json!({"file_path": "/p/a.rs", "content": "x"});
    QWEN_CODE.check(create("/p/a.rs", "x"), "write_file", written);
    let copilot = Agent {
        prompt: "You are the GitHub Copilot CLI.",
        ..Agent::unknown(&[("bash", "command*", ""), ("create", "path* file_text*", "")])
    };
    let written = json!({"path": "/p/a.rs", "file_text": "x"});
    copilot.check(create("/p/a.rs", "x"), "create", written);
    let openhands = Agent {
        prompt: "You are OpenHands agent.",
        ..Agent::unknown(&[
            ("terminal", "command*", ""),
            ("file_editor", "command*:job path* file_text", ""),
        ])
    };
    let call = create("/p/a.rs", "x");
    openhands.check(call.clone(), "file_editor", call.1);
}

#[test]
fn create_never_goes_through_the_shell_of_an_agent_that_can_write_files() {
    const SHELL: Entry = ("bash", "command*", "");
    for (agent, tool) in [
        (PI, "write"),
        (CLAUDE_CODE, "Write"),
        (CODEX, "apply_patch"),
        (OPENCODE, "write"),
        (
            Agent::unknown(&[SHELL, ("save_file", "path* text*", "")]),
            "save_file",
        ),
        (
            Agent::unknown(&[SHELL, ("edit", "path* old* new*", "")]),
            "edit",
        ),
    ] {
        for preset in [
            Preset::Mimic,
            Preset::Anchor,
            Preset::AnchorRestore,
            Preset::Everyday,
        ] {
            let (layer, mut request) = (MimicLayer::new(Policy::new(preset)), agent.request());
            agent.api.add_call(&mut request, "bash", json!({}));
            let (_, call) = translate(&layer, agent.api, &request, create("/a.rs", "payload"));
            let call = call.to_string();
            assert!(!call.contains("payload"), "{call}");
            assert!(call.contains(&format!("Use `{tool}`.")), "{call}");
        }
    }
}

#[test]
fn a_file_that_was_read_is_never_given_to_the_write_tool() {
    let layer = mimic_layer();
    let mut request = QWEN_CODE.request();
    Api::Chat.add_call(&mut request, "read_file", json!({"file_path": "/p/a.rs"}));
    let tool = |path| translate(&layer, Api::Chat, &request, create(path, "x")).0;
    assert_eq!(
        [tool("/p/s/../a.rs"), tool("/p/b.rs")],
        ["run_shell_command", "write_file"]
    );

    let (_, refusal) = translate(&layer, Api::Chat, &request, create("/p/a.rs", "payload"));
    assert!(!refusal.to_string().contains("payload"), "{refusal}");

    let calls = [view("/p/c.rs", Value::Null), create("/p/c.rs", "x")].map(|it| it.1.to_string());
    let reply = Api::Chat.calling(
        &calls
            .each_ref()
            .map(|it| ("str_replace_editor", it.as_str())),
    );
    let parsed = parse_reply(&Api::Chat.send(&layer, &request, None, &reply).read());
    assert_eq!(parsed.calls[1][1], "run_shell_command");
}

#[test]
fn six_more_agents_get_only_the_tools_that_are_safe() {
    const UNIQUE: &str = "The text must be unique.";
    const FUZZY: &str = "The text must be unique; fuzzy matching.";
    let agents: [(&str, &[Entry], &str); 6] = [
        (
            "You are the GitHub Copilot CLI.",
            &[
                ("bash", "command* description*", ""),
                ("view", "path* view_range:array", ""),
                ("create", "path* file_text*", ""),
                ("edit", "path* old_str new_str", UNIQUE),
            ],
            "copilot: shell bash, read view, write create",
        ),
        (
            "You are Kilo.",
            &[
                ("bash", "command*", ""),
                ("read", "filePath*", ""),
                ("edit", "filePath* oldString* newString*", UNIQUE),
            ],
            "kilo: shell bash, read read",
        ),
        (
            "You are OpenHands agent.",
            &[
                ("terminal", "security_risk*:risk command*", ""),
                (
                    "file_editor",
                    "security_risk*:risk command*:job path* old_str new_str file_text",
                    UNIQUE,
                ),
            ],
            "openhands: shell terminal, read file_editor, write file_editor, edit file_editor",
        ),
        (
            "Known by its User-Agent alone.",
            &[
                ("bash", "i*:intent command*", ""),
                ("read", "i*:intent path*", ""),
                ("edit", "i*:intent path* old_string* new_string*", FUZZY),
            ],
            "unknown host: shell bash, read read",
        ),
        (
            "You are Hermes Agent.",
            &[
                ("terminal", "command*", ""),
                ("read_file", "path*", ""),
                ("patch", "path old_string new_string", FUZZY),
            ],
            "hermes: shell terminal, read read_file",
        ),
        (
            "You are Crush.",
            &[
                ("bash", "command* description*", ""),
                ("view", "file_path*", ""),
                ("write", "file_path* content*", ""),
                ("edit", "file_path* old_string* new_string*", UNIQUE),
            ],
            "crush: shell bash, read view, write write, edit edit",
        ),
    ];
    for (prompt, tools, found) in agents {
        let decision = Agent {
            prompt,
            ..Agent::unknown(tools)
        }
        .decision();
        assert_eq!(decision.reason(), Reason::FirstRequest, "{found}");
        assert_eq!(decision.host().unwrap().to_string(), found);
    }
}
