//! The file tools of an agent that has no profile, found by rules or named by the user.

use super::*;

const SHELL: Entry = ("bash", "command*", "");

#[test]
fn a_read_tool_is_found_with_its_kind_of_range() {
    for (tool, sent) in [
        (("read_file", "path*", ""), json!({"path": "/a.rs"})),
        (
            ("view", "file_path* offset:integer limit:integer", ""),
            json!({"file_path": "/a.rs", "offset": 3, "limit": 2}),
        ),
        (
            (
                "readFile",
                "target_file* start_line:integer end_line:integer",
                "",
            ),
            json!({"target_file": "/a.rs", "start_line": 3, "end_line": 4}),
        ),
    ] {
        Agent::unknown(&[SHELL, tool]).check(view("/a.rs", json!([3, 4])), tool.0, sent);
    }
}

#[test]
fn a_read_tool_that_cannot_be_called_is_named_and_not_bypassed() {
    let tools = [SHELL, ("read_file", "path* reason*", "")];
    let script = Agent::unknown(&tools).script(view("/p/.env", Value::Null));
    assert!(script.ends_with("Use `read_file`.'; false") && !script.contains(".env"));
}

#[test]
fn an_edit_tool_must_say_that_it_needs_one_match() {
    let sent = json!({"path": "/a.rs", "old_text": "x", "new_text": "y"});
    let unique = (
        "edit_file",
        "path* old_text* new_text*",
        "The text must be unique.",
    );
    Agent::unknown(&[SHELL, unique]).check(replace("/a.rs", "x", "y"), "edit_file", sent);
    for about in [
        "",
        "Replaces the first occurrence.",
        "Replaces all occurrences.",
        "A unique regex.",
    ] {
        let tools = [SHELL, ("edit_file", "path* old_text* new_text*", about)];
        let script = Agent::unknown(&tools).script(replace("/a.rs", "x", "y"));
        assert!(script.ends_with("Use `edit_file`.'; false"), "{about}");
    }
}

#[test]
fn a_required_flag_for_every_match_is_turned_off() {
    let tools = [SHELL, ("edit", "path* old* new* replace_all*:boolean", "")];
    let sent = json!({"path": "/a.rs", "old": "x", "new": "y", "replace_all": false});
    Agent::unknown(&tools).check(replace("/a.rs", "x", "y"), "edit", sent);
}

#[test]
fn a_host_that_reads_but_does_not_write_gets_no_write() {
    let tools = [SHELL, ("read", "path*", ""), ("grep", "pattern* path", "")];
    let script = Agent::unknown(&tools).script(create("/a.rs", "payload"));
    assert!(script.contains("No tool here may change files") && !script.contains("payload"));
}

#[test]
fn the_user_names_the_tools_in_code_or_in_settings() {
    let tools = [
        SHELL,
        ("peek", "at*", ""),
        ("put", "at* body*", ""),
        ("swap", "at* from* to*", ""),
    ];
    let in_code = Policy::default()
        .with_read_tool("peek", "at")
        .with_write_tool("put", "at", "body")
        .with_edit_tool("swap", "at", "from", "to");
    let settings = json!({
        "read_tool": {"name": "peek", "path": "at"},
        "write_tool": {"name": "put", "path": "at", "content": "body"},
        "edit_tool": {"name": "swap", "path": "at", "old": "from", "new": "to"},
    });
    let saved = serde_json::to_value(&in_code).unwrap();
    let loaded = [settings, saved].map(|it| serde_json::from_value::<Policy>(it).unwrap());
    for policy in loaded.into_iter().chain([in_code]) {
        let (layer, request) = (stateless(policy), Agent::unknown(&tools).request());
        for (call, name, sent) in [
            (view("/a.rs", Value::Null), "peek", json!({"at": "/a.rs"})),
            (
                create("/a.rs", "x"),
                "put",
                json!({"at": "/a.rs", "body": "x"}),
            ),
            (
                replace("/a.rs", "x", "y"),
                "swap",
                json!({"at": "/a.rs", "from": "x", "to": "y"}),
            ),
        ] {
            assert_eq!(
                translate(&layer, Api::Chat, &request, call),
                (name.into(), sent)
            );
        }
    }
}
