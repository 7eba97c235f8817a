//! Catalogs with the names, arguments and types of real agents' tools.

use super::*;

/// An object's schema from a list such as `path* limit:integer timeout*?:number`.
///
/// `*` is required, `?` may be null, and the type is a string unless it is given.
pub(super) fn arguments(list: &str) -> Value {
    let (mut properties, mut required) = (json!({}), Vec::new());
    for argument in list.split_whitespace() {
        let (marked, kind) = argument.split_once(':').unwrap_or((argument, "string"));
        let name = marked.trim_end_matches(['*', '?']);
        let plain = match kind {
            "strings" => json!({"type": "array", "items": {"type": "string"}}),
            "ranges" => {
                json!({"type": "array", "items": arguments("path* start_line:integer end_line:integer")})
            }
            "job" => json!({"type": "string", "enum": ["view", "create", "str_replace"]}),
            "risk" => {
                json!({"type": "string", "enum": ["UNKNOWN", "LOW", "HIGH", "MEDIUM"], "default": "LOW"})
            }
            "odd-risk" => {
                json!({"type": "string", "enum": ["low", "high", "wild"], "default": "low"})
            }
            "intent" => json!({"type": "string", "description": "concise intent"}),
            "zero" => json!({"type": "integer", "default": 0}),
            "edits" => json!({"type": "array", "items": arguments("oldText* newText*")}),
            _ => json!({"type": kind}),
        };
        properties[name] = if marked.contains('?') {
            json!({"anyOf": [plain, {"type": "null"}]})
        } else {
            plain
        };
        required.extend(marked.contains('*').then_some(name));
    }
    json!({"type": "object", "properties": properties, "required": required})
}

/// A name, its arguments, and its description.
pub(super) type Entry = (&'static str, &'static str, &'static str);

#[derive(Clone, Copy, Debug)]
pub(super) struct Agent<'a> {
    pub(super) api: Api,
    pub(super) prompt: &'a str,
    pub(super) tools: &'a [Entry],
}

impl<'a> Agent<'a> {
    pub(super) fn unknown(tools: &'a [Entry]) -> Self {
        Self {
            api: Api::Chat,
            prompt: "Rules.",
            tools,
        }
    }

    pub(super) fn request(self) -> Value {
        let tool = |(name, list, about): &Entry| self.api.tool(name, about, arguments(list));
        let tools = self.tools.iter().map(tool).collect();
        self.api.request(self.prompt, "fix it".into(), tools)
    }

    pub(super) fn gets(self, call: (&str, Value)) -> (String, Value) {
        translate(&mimic_layer(), self.api, &self.request(), call)
    }

    #[track_caller]
    pub(super) fn check(self, call: (&str, Value), name: &str, arguments: Value) {
        assert_eq!(self.gets(call), (name.to_owned(), arguments));
    }

    /// The command that a call becomes.
    #[track_caller]
    pub(super) fn script(self, call: (&str, Value)) -> String {
        let (_, arguments) = self.gets(call);
        let command = arguments.get("command").or(arguments.get("cmd"));
        command.expect("a shell call").as_str().unwrap().to_owned()
    }

    pub(super) fn decision(self) -> dsh_mimic::Decision {
        let layer = mimic_layer();
        self.api
            .send(&layer, &self.request(), None, "")
            .decision()
            .clone()
    }
}

const PI_PROMPT: &str =
    "You are an expert coding assistant operating inside pi, a coding agent harness.";

pub(super) const PI_0_84: Agent = Agent {
    api: Api::Chat,
    prompt: PI_PROMPT,
    tools: &[
        ("read", "path* offset:number limit:number", ""),
        ("bash", "command* timeout:number", ""),
        ("edit", "path* edits*:edits", ""),
        ("write", "path* content*", ""),
    ],
};

pub(super) const PI: Agent = Agent {
    api: Api::Chat,
    prompt: PI_PROMPT,
    tools: &[
        ("read", "path* offset*?:number limit*?:number", ""),
        ("bash", "command* timeout*?:number", ""),
        ("edit", "path* edits*:edits", ""),
        ("write", "path* content*", ""),
    ],
};

pub(super) const CLAUDE_CODE: Agent = Agent {
    api: Api::Messages,
    prompt: "x-anthropic-billing-header: cc_version=2.1.358; cc_entrypoint=cli;",
    tools: &[
        ("Agent", "description* prompt*", ""),
        (
            "Bash",
            "command* timeout:number description run_in_background:boolean",
            "",
        ),
        (
            "Edit",
            "file_path* old_string* new_string* replace_all:boolean",
            "",
        ),
        ("NotebookEdit", "notebook_path* new_source*", ""),
        ("Read", "file_path* offset:integer limit:integer pages", ""),
        (
            "Write",
            "file_path* content*",
            "It fails on a file that was not read.",
        ),
    ],
};

pub(super) const CODEX: Agent = Agent {
    api: Api::Responses,
    prompt: "You are Codex, a coding agent.",
    tools: &[
        (
            "exec_command",
            "cmd* workdir shell tty:boolean yield_time_ms:number",
            "",
        ),
        ("write_stdin", "session_id*:number chars", ""),
        ("apply_patch", "", ""),
        ("view_image", "path*", ""),
    ],
};

pub(super) const OPENCODE: Agent = Agent {
    api: Api::Chat,
    prompt: "You are opencode, a command line agent.",
    tools: &[
        ("bash", "command* timeout:integer workdir", ""),
        (
            "edit",
            "filePath* oldString* newString* replaceAll:boolean",
            "",
        ),
        ("glob", "pattern* path", ""),
        ("read", "filePath* offset:integer limit:integer", ""),
        (
            "write",
            "content* filePath*",
            "It fails on a file that was not read.",
        ),
    ],
};

pub(super) const QWEN_CODE: Agent = Agent {
    api: Api::Chat,
    prompt: "You are Qwen Code, a command line agent.",
    tools: &[
        (
            "edit",
            "file_path* old_string* new_string* replace_all:boolean",
            "",
        ),
        ("monitor", "command* description", ""),
        ("read_file", "file_path* offset:integer limit:integer", ""),
        (
            "run_shell_command",
            "command* is_background:boolean timeout:integer",
            "",
        ),
        ("write_file", "file_path* content*", ""),
    ],
};

pub(super) const MINI_SWE_AGENT: Agent = Agent {
    api: Api::Chat,
    prompt: "You are a helpful assistant that can interact with a computer.",
    tools: &[("bash", "command*", "")],
};

pub(super) const KNOWN: [Agent; 7] = [
    PI_0_84,
    PI,
    CLAUDE_CODE,
    CODEX,
    OPENCODE,
    QWEN_CODE,
    MINI_SWE_AGENT,
];
