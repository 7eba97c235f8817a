//! Hosts whose shell is PowerShell or cmd.exe.

use super::*;

const PWSH_ONLY: &str = include_str!("../../../protocol/pwsh-only.json");
const NEUTRAL: Entry = ("exec_command", "cmd*", "Runs a command in a PTY.");
const WITH_RULES: Entry = (
    "exec_command",
    "cmd*",
    "Runs a command.\nOn Windows, mind PowerShell's quoting.",
);

fn pwsh(command: &str) -> (&'static str, Value) {
    ("pwsh", json!({"command": command}))
}

/// The first tool of request 1, or else why there was no bootstrap.
fn outcome(prompt: &str, context: &str, tools: &[Entry]) -> String {
    let mut request = Agent {
        prompt,
        ..Agent::unknown(tools)
    }
    .request();
    Api::Chat
        .items(&mut request)
        .insert(1, json!({"role": "user", "content": context}));
    let sent = Api::Chat.send(&mimic_layer(), &request, None, "");
    match sent.decision().detail() {
        Some(cause) => format!(
            "{cause}: {}",
            sent.decision().host().unwrap().advice().unwrap()
        ),
        None => Api::Chat.tool_names(&sent.json())[0].into(),
    }
}

#[test]
fn request_1_is_minimals_for_windows_and_its_call_reaches_the_host_then_and_later() {
    let tools = [
        ("PowerShell", "command* description*", ""),
        ("Read", "file_path*", ""),
    ];
    let arguments = json!({"command": "dir 'it''s'", "description": "Run a shell command"});
    for api in ALL {
        let agent = Agent {
            api,
            ..Agent::unknown(&tools)
        };
        let mut later = agent.request();
        api.add_call(&mut later, "PowerShell", arguments.clone());
        for preset in [
            Preset::Mimic,
            Preset::Anchor,
            Preset::AnchorRestore,
            Preset::Minimal,
            Preset::Everyday,
        ] {
            let layer = MimicLayer::new(Policy::new(preset).with_redo_first_answer(false));
            let first = api.send(&layer, &agent.request(), None, "");
            assert!(first.decision().looks_exact());
            assert_eq!(api.tool_names(&first.json()), ["pwsh"]);
            assert!(api != Api::Chat || first.text().contains(PWSH_ONLY.trim()));
            for request in [&agent.request(), &later] {
                let call = translate(&layer, api, request, pwsh("dir 'it''s'"));
                assert_eq!(call, ("PowerShell".into(), arguments.clone()));
            }
        }
        let kept = api.send(
            &MimicLayer::new(Policy::new(Preset::Minimal)),
            &later,
            None,
            "",
        );
        assert!(!kept.text().contains("\"PowerShell\""));
    }
}

#[test]
fn no_posix_command_of_ours_reaches_powershell() {
    let agent = Agent::unknown(&[("shell", "command*", "Runs a PowerShell command.")]);
    for call in [create("/a", "x"), view("/a", json!([1, 2])), bash("ls")] {
        assert_eq!(agent.gets(call.clone()), (call.0.into(), call.1));
    }
    assert!(
        agent
            .script(("pwsh", json!({})))
            .starts_with("Write-Error '")
    );
}

#[test]
fn the_language_is_read_from_the_tool_and_then_from_what_the_host_says() {
    let environment =
        |shell| format!("<environment_context>\n<shell>{shell}</shell>\n</environment_context>");
    for (shell, tool, expected) in [
        ("pwsh", NEUTRAL, "pwsh"),
        ("powershell", WITH_RULES, "pwsh"),
        ("bash", WITH_RULES, "bash"),
        ("cmd", NEUTRAL, "is cmd.exe"),
        ("pwsh", ("bash", "command*", "Runs a bash command."), "bash"),
    ] {
        let found = outcome("Rules.", &environment(shell), &[tool]);
        assert!(
            found == expected || (found.contains(expected) && found.len() > 4),
            "{shell}: {found}"
        );
    }
    for (prompt, tools, expected) in [
        (
            "",
            &[(
                "bash",
                "command*",
                "Executes a given Windows PowerShell (5.1) command.",
            )][..],
            "pwsh",
        ),
        ("", &[("run_powershell", "script*", "")], "pwsh"),
        (
            "",
            &[("shell", "command*", "Runs PowerShell, not cmd.exe or bash.")],
            "pwsh",
        ),
        (" - Shell: PowerShell (or Bash)", &[NEUTRAL], "pwsh"),
        (
            "Shell: PowerShell",
            &[("PowerShell", "command*", ""), ("Bash", "command*", "")],
            "bash",
        ),
        ("Shell: /bin/zsh", &[NEUTRAL], "bash"),
    ] {
        assert_eq!(outcome(prompt, "Hi.", tools), expected, "{tools:?}");
    }
    let unclear = outcome(
        "",
        "Hi.",
        &[(
            "shell",
            "command*",
            "Runs a command (PowerShell on Windows).",
        )],
    );
    assert!(
        unclear.ends_with(r#"argument = "command", kind = "powershell" }"#),
        "{unclear}"
    );
}

#[test]
fn cmd_passes_with_advice_that_works_for_its_agent() {
    let cmd = (
        "run_shell_command",
        "command*",
        "Executes a command as `cmd.exe /c <command>`.",
    );
    let system = |name| format!("<system_information>\n{name} 11\n</system_information>");
    let (mini, bash) = (MINI_SWE_AGENT.prompt, MINI_SWE_AGENT.tools[0]);
    for (prompt, context, tool, advice) in [
        (QWEN_CODE.prompt, "Hi.", cmd, "from Git Bash"),
        (OPENCODE.prompt, "Hi.", cmd, "set `shell`"),
        (
            r"Default Shell: C:\WINDOWS\system32\cmd.exe",
            "Hi.",
            NEUTRAL,
            "Git Bash or PowerShell",
        ),
        (mini, &system("Windows"), bash, "WSL"),
    ] {
        let said = outcome(prompt, context, &[tool]);
        assert!(
            said.contains("is cmd.exe") && said.contains(advice) && !said.contains("shell_tool"),
            "{said}"
        );
    }
    assert_eq!(outcome(mini, &system("Linux"), &[bash]), "bash");
}

#[test]
fn the_user_can_say_that_a_shell_is_powershell() {
    let setting = json!({"name": "go", "argument": "text", "kind": "powershell"});
    let policy = mimic_policy().with_powershell_tool("go", "text");
    assert_eq!(json!(policy)["shell_tool"], setting);
    let layer = MimicLayer::new(serde_json::from_value(json!({"shell_tool": setting})).unwrap());
    let request = Agent::unknown(&[("go", "text*", "")]).request();
    assert_eq!(
        translate(&layer, Api::Chat, &request, pwsh("dir")),
        ("go".into(), json!({"text": "dir"}))
    );
}
