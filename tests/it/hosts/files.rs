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
        (
            ("read_file", "path* offset:zero limit:integer", ""),
            json!({"path": "/a.rs", "offset": 2, "limit": 2}),
        ),
        (
            ("read_files", "paths*:strings", ""),
            json!({"paths": ["/a.rs"]}),
        ),
        (
            ("read_files", "files*:ranges", ""),
            json!({"files": [{"path": "/a.rs", "start_line": 3, "end_line": 4}]}),
        ),
        (
            ("file_editor", "command*:job path* view_range:array", ""),
            json!({"command": "view", "path": "/a.rs", "view_range": [3, 4]}),
        ),
    ] {
        let elsewhere = ("github__get_file_contents", "path*", "");
        Agent::unknown(&[SHELL, elsewhere, tool]).check(view("/a.rs", json!([3, 4])), tool.0, sent);
    }
}

#[test]
fn a_required_range_is_filled_in() {
    let tools = [
        SHELL,
        ("read_file", "path* startLine*:number endLine*:number", ""),
    ];
    let sent = json!({"path": "/a.rs", "startLine": 1, "endLine": 2000});
    Agent::unknown(&tools).check(view("/a.rs", Value::Null), "read_file", sent);
}

#[test]
fn an_editor_with_several_jobs_takes_str_replace() {
    let tools = [
        SHELL,
        (
            "file_editor",
            "command*:job path* old_str new_str",
            "It must be unique.",
        ),
    ];
    let call = replace("/a.rs", "x", "y");
    Agent::unknown(&tools).check(call.clone(), "file_editor", call.1);
}

#[test]
fn a_read_tool_that_cannot_be_called_is_named_and_not_bypassed() {
    let tools = [SHELL, ("read_file", "path* token*", "")];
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
        "It need not be unique.",
        "Replaces the first match, so make it unique.",
    ] {
        let tools = [SHELL, ("edit_file", "path* old_text* new_text*", about)];
        let script = Agent::unknown(&tools).script(replace("/a.rs", "x", "y"));
        assert!(script.ends_with("Use `edit_file`.'; false"), "{about}");
    }
}

#[test]
fn a_required_flag_for_every_match_is_turned_off() {
    let tools = [
        SHELL,
        (
            "edit",
            "path* old* new* replace_all*:boolean",
            "Unique, or all occurrences.",
        ),
    ];
    let sent = json!({"path": "/a.rs", "old": "x", "new": "y", "replace_all": false});
    Agent::unknown(&tools).check(replace("/a.rs", "x", "y"), "edit", sent);
}

#[test]
fn a_host_that_reads_but_does_not_write_gets_no_write() {
    let tools = [
        SHELL,
        ("read", "path*", ""),
        ("github_update_file", "path*", ""),
    ];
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
    let in_code = mimic_policy()
        .with_read_tool("peek", "at")
        .with_write_tool("put", "at", "body")
        .with_edit_tool("swap", "at", "from", "to");
    let settings = json!({
        "preset": "mimic",
        "read_tool": {"name": "peek", "path": "at"},
        "write_tool": {"name": "put", "path": "at", "content": "body"},
        "edit_tool": {"name": "swap", "path": "at", "old": "from", "new": "to"},
    });
    let saved = serde_json::to_value(&in_code).unwrap();
    let loaded = [settings, saved].map(|it| serde_json::from_value::<Policy>(it).unwrap());
    for policy in loaded.into_iter().chain([in_code]) {
        let (layer, request) = (MimicLayer::new(policy), Agent::unknown(&tools).request());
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

#[test]
fn an_edit_tool_that_says_it_matches_loosely_gets_no_edit() {
    for (says, is_used) in [
        ("Uses fuzzy matching.", false),
        ("Differences in indentation are ignored.", false),
        ("Matching is whitespace-insensitive.", false),
        ("It falls back to the closest text.", false),
        ("Leading and trailing whitespace is ignored.", false),
        ("Trailing whitespace is ignored.", true),
        ("Describe it in approximately 10 words.", true),
        ("Ignores spaces at a line's end.", true),
        ("No fuzzy matching; it does not ignore whitespace.", true),
    ] {
        let about = String::leak(format!("The text must be unique. {says}"));
        let tools = [
            ("bash", "command*", ""),
            ("edit", "path* old* new*", &*about),
        ];
        let (name, _) = Agent::unknown(&tools).gets(replace("/a.rs", "x", "y"));
        assert_eq!(name == "edit", is_used, "{says}");
    }
}
