//! What was found out about the caller.

use std::fmt;

/// The agent that sent a request, and those of its tools that Minimal's calls can become.
///
/// `Display` gives one line, such as `pi: shell bash, read read, edit edit`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Host {
    pub(super) name: Option<&'static str>,
    pub(super) shell: Option<String>,
    pub(super) read: Option<String>,
    pub(super) write: Option<String>,
    pub(super) edit: Option<String>,
    pub(super) advice: Option<String>,
}

impl Host {
    /// The agent's name, such as `claude-code`, if it is a known one.
    pub fn name(&self) -> Option<&str> {
        self.name
    }

    /// The tool that `bash` becomes.
    pub fn shell_tool(&self) -> Option<&str> {
        self.shell.as_deref()
    }

    /// The tool that a file's `view` becomes.
    pub fn read_tool(&self) -> Option<&str> {
        self.read.as_deref()
    }

    /// The tool that `create` becomes.
    pub fn write_tool(&self) -> Option<&str> {
        self.write.as_deref()
    }

    /// The tool that `str_replace` becomes.
    pub fn edit_tool(&self) -> Option<&str> {
        self.edit.as_deref()
    }

    /// For the command: what would make one of its tools usable.
    #[doc(hidden)]
    pub fn advice(&self) -> Option<&str> {
        self.advice.as_deref()
    }
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shell = self.shell_tool().unwrap_or("none").escape_debug();
        write!(f, "{}: shell {shell}", self.name.unwrap_or("unknown host"))?;
        for (job, tool) in [
            ("read", &self.read),
            ("write", &self.write),
            ("edit", &self.edit),
        ] {
            if let Some(tool) = tool {
                write!(f, ", {job} {}", tool.escape_debug())?;
            }
        }
        Ok(())
    }
}
