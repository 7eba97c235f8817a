//! Executors for the two tools that request 1 promises, and a toolbox to hold them with your own.
//!
//! # Hazards
//!
//! - The shell runs whatever the model writes, as the user who runs your program. A
//!   `LocalWorkspace` confines the editor to its root, and **does not confine the shell**.
//! - The guard saves time. It is no sandbox.
//!
//! # Example
//!
//! ```
//! # #[cfg(all(feature = "editor", feature = "shell"))]
//! # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! use dsh_mimic::ToolCall;
//! use dsh_mimic::tools::{Editor, LocalWorkspace, Shell, Toolbox, Workspace};
//!
//! let folder = tempfile::tempdir()?;
//! let workspace = LocalWorkspace::open(folder.path())?;
//! if !workspace.has_program("bash") {
//!     eprintln!("There is no bash. On Windows, install Git Bash.");
//!     return Ok(());
//! }
//! let toolbox = Toolbox::new()
//!     .with_tool(Shell::new(workspace.clone()))?
//!     .with_tool(Editor::new(workspace))?;
//!
//! let outputs = toolbox.run(&[
//!     ToolCall::new("1", "bash", r#"{"command":"greeting=hello"}"#),
//!     ToolCall::new("2", "bash", r#"{"command":"echo $greeting"}"#),
//! ]).await;
//! assert_eq!(outputs[1].text(), "hello");
//! # Ok(()) }
//! # #[cfg(not(all(feature = "editor", feature = "shell")))] fn main() {}
//! ```
//!
#![doc = include_str!("toolbox.md")]

// `tool` is the trait, `typed` makes a tool from a closure, and `toolbox` holds tools and asks for
// `approval`. `editor` and `shell` are the two built-in tools, and reach the machine through
// `workspace`. `guard` limits the shell's commands, which `syntax` parses, and `scope` tells the
// shell which chat is calling.

mod approval;
#[cfg(feature = "editor")]
mod editor;
#[cfg(feature = "shell")]
mod guard;
pub(crate) mod scope;
#[cfg(feature = "shell")]
mod shell;
#[cfg(feature = "shell")]
mod syntax;
mod tool;
mod toolbox;
#[cfg(feature = "schemars")]
mod typed;
#[cfg(feature = "_tools")]
mod workspace;

pub use approval::Approval;
#[cfg(feature = "editor")]
pub use editor::Editor;
#[cfg(feature = "shell")]
pub use guard::{Blocked, Guard, GuardMode};
#[cfg(feature = "shell")]
pub use shell::Shell;
pub use tool::{Output, Tool};
#[cfg(feature = "agent")]
pub(crate) use toolbox::Reviewed;
pub use toolbox::{DuplicateTool, Toolbox};
#[cfg(feature = "schemars")]
pub use typed::{FnTool, from_fn};
#[cfg(feature = "_tools")]
pub use workspace::{EntryKind, LocalWorkspace, Process, Workspace};

/// The most characters in an output of the editor or the shell.
#[cfg_attr(not(feature = "_tools"), allow(dead_code))]
const MAX_OUTPUT: usize = 16_000;
/// The mark that the Minimal schema promises where output is left out.
#[cfg_attr(not(feature = "_tools"), allow(dead_code))]
const CLIPPED: &str = "<response clipped>";

/// The first `count` characters.
fn head(text: &str, count: usize) -> &str {
    text.char_indices()
        .nth(count)
        .map_or(text, |(end, _)| &text[..end])
}
