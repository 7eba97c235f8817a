//! Git Bash, and the ways in which Windows spells a path.

use std::{
    env,
    path::{Component, Path, PathBuf, Prefix},
};

/// A `bash` on `PATH` is usually WSL's, which sees other paths, so this looks for Git's own.
pub(super) fn git_bash() -> Option<PathBuf> {
    let git = which::which("git").unwrap_or_default();
    let around_git = git.ancestors().skip(2).take(2).map(PathBuf::from);
    let usual = [("ProgramFiles", "Git"), ("LOCALAPPDATA", r"Programs\Git")].into_iter();
    let usual = usual.filter_map(|(name, below)| Some(Path::new(&env::var_os(name)?).join(below)));
    let mut candidates = around_git.chain(usual).map(|it| it.join(r"bin\bash.exe"));
    candidates.find(|bash| bash.is_file())
}

/// A canonical path without its `\\?\`, as people and programs write it.
pub(super) fn plain(canonical: &Path) -> PathBuf {
    let mut components = canonical.components();
    let Some(Component::Prefix(prefix)) = components.next() else {
        return canonical.into();
    };
    let start = match prefix.kind() {
        Prefix::VerbatimDisk(drive) => format!("{}:", char::from(drive)),
        Prefix::VerbatimUNC(server, share) => {
            format!(r"\\{}\{}", server.display(), share.display())
        }
        _ => return canonical.into(),
    };
    Path::new(&start).join(components.as_path())
}

/// Git Bash's `/c/work` as `c:\work`, and its `/tmp` as the temporary folder. Any other path stays.
pub(super) fn from_git_bash(path: &Path) -> PathBuf {
    let mut components = path.components();
    let start = match (components.next(), components.next()) {
        (Some(Component::RootDir), Some(Component::Normal(first))) if cfg!(windows) => first,
        _ => return path.into(),
    };
    let start = match start.as_encoded_bytes() {
        [drive] if drive.is_ascii_alphabetic() => format!("{}:\\", char::from(*drive)).into(),
        b"tmp" => env::temp_dir(),
        _ => return path.into(),
    };
    start.join(components.as_path())
}
