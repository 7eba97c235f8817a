//! Finding the shell in the catalog of an agent that has no profile.

use super::*;

#[test]
fn the_usual_names_and_forms_are_the_shell() {
    for (tool, sent) in [
        (("exec_command", "cmd*", "执行命令。"), json!({"cmd": "ls"})),
        (("run_command", "command*", ""), json!({"command": "ls"})),
        (
            ("execute_command", "command* cwd*?", "Runs a CLI command."),
            json!({"command": "ls", "cwd": null}),
        ),
        (
            ("run_terminal_cmd", "command*", ""),
            json!({"command": "ls"}),
        ),
        (
            ("execute_bash", "command* is_input", ""),
            json!({"command": "ls"}),
        ),
        (
            ("developer__shell", "command*", ""),
            json!({"command": "ls"}),
        ),
        (
            ("RunShellCommand", "CommandLine*", ""),
            json!({"CommandLine": "ls"}),
        ),
        (
            ("exec", "cmd*", "Run a shell command."),
            json!({"cmd": "ls"}),
        ),
        (
            ("run_commands", "commands*:strings", ""),
            json!({"commands": ["ls"]}),
        ),
        (
            ("shell", "command*:strings", "Passed to execvp()."),
            json!({"command": ["bash", "-c", "ls"]}),
        ),
        (
            (
                "Bash",
                "command*",
                "This is Git Bash, not PowerShell or cmd.exe.",
            ),
            json!({"command": "ls"}),
        ),
        (
            ("shell", "command* description*", ""),
            json!({"command": "ls", "description": "Run a shell command"}),
        ),
        (
            ("execute_command", "command* requires_approval*:boolean", ""),
            json!({"command": "ls", "requires_approval": true}),
        ),
        (
            (
                "shell",
                "command* timeout*:zero",
                "Run a command such as git or python.",
            ),
            json!({"command": "ls", "timeout": 0}),
        ),
        (
            ("execute", "command*", "Execute a command in the workspace."),
            json!({"command": "ls"}),
        ),
        (
            (
                "bash",
                "command*",
                "Runs bash. PowerShell is not supported.",
            ),
            json!({"command": "ls"}),
        ),
    ] {
        Agent::unknown(&[tool]).check(bash("ls"), tool.0, sent);
    }
}

#[test]
fn a_tool_that_runs_something_else_or_cannot_be_called_stops_the_bootstrap() {
    use Reason::{NoShell, UnusableShell};
    for (tool, reason, says) in [
        (("run_sql_command", "command*", ""), NoShell, "no shell"),
        (
            ("run_command", "command*", "Runs a Redis command."),
            NoShell,
            "no shell",
        ),
        (
            ("execute_command", "command*", "Runs a kubectl command."),
            NoShell,
            "no shell",
        ),
        (("slash_command", "command*", ""), NoShell, "no shell"),
        (("git", "command*", ""), NoShell, "no shell"),
        (("ssh__bash", "command*", ""), NoShell, "no shell"),
        (
            ("bash", "command*", "Run a SQL command."),
            NoShell,
            "no shell",
        ),
        (
            ("shell", "command*", "Run code in a Python shell."),
            NoShell,
            "no shell",
        ),
        (
            ("run_command", "command*", "Run a git CLI command."),
            NoShell,
            "no shell",
        ),
        (
            ("run_command", "command*", "Run a command in Blender."),
            NoShell,
            "no shell",
        ),
        (
            ("run_command", "command*", "Run a program, without a shell."),
            NoShell,
            "no shell",
        ),
        (("kill_shell", "command*", ""), NoShell, "no shell"),
        (("mcp__server__bash", "command*", ""), NoShell, "no shell"),
        (("run", "script*", ""), NoShell, "no shell"),
        (("shell", "command*:array", ""), NoShell, "no shell"),
        (
            ("bash", "command* workdir*", ""),
            UnusableShell,
            "requires `workdir`",
        ),
        (
            ("shell", "command*", "It is not bash. It runs cmd.exe."),
            UnusableShell,
            "PowerShell",
        ),
    ] {
        let request = Agent::unknown(&[tool]).request();
        let exchange = send(&mimic_layer(), &request, Some(&Conversation::new()));
        assert_eq!(
            (exchange.decision().reason(), exchange.json()),
            (reason, request)
        );
        assert!(exchange.decision().to_string().contains(says));
    }
}

#[test]
fn a_posix_shell_is_found_beside_powershell() {
    let tools = [
        ("PowerShell", "command*", ""),
        ("shell", "command*", "Runs pwsh."),
        ("terminal", "command*", ""),
    ];
    Agent::unknown(&tools).check(bash("ls"), "terminal", json!({"command": "ls"}));
}

#[test]
fn a_lone_wrapper_is_taken_off() {
    let meant = json!({"command": "ls"});
    for wrapped in [
        json!({"arguments": meant}),
        json!({"input": meant.to_string()}),
    ] {
        CLAUDE_CODE.check(("bash", wrapped.clone()), "Bash", meant.clone());
        MINI_SWE_AGENT.check(("bash", wrapped), "bash", meant.clone());
    }
    let wrapped = json!({"input": view("/a.rs", Value::Null).1});
    CLAUDE_CODE.check(
        ("str_replace_editor", wrapped),
        "Read",
        json!({"file_path": "/a.rs"}),
    );
    let not_lone = json!({"input": meant, "other": 1});
    assert!(
        CLAUDE_CODE
            .script(("bash", not_lone))
            .contains("Nothing was run")
    );
}
