use std::{
    ffi::OsString,
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    io,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use cap_std::{ambient_authority, fs::Dir};

use super::{
    EntryKind, Process, Workspace, files, permit::Permit, processes, resolve, update::update,
    windows,
};

/// A folder on this machine.
///
/// It confines the editor to that folder, through `..` and symlinks too. **It does not confine the
/// shell**, which only starts there.
#[derive(Clone, Debug)]
pub struct LocalWorkspace {
    canonical_root: Arc<Path>,
    /// The same, as the model and programs are given it.
    root: Arc<Path>,
}

impl LocalWorkspace {
    /// A workspace at an existing folder.
    ///
    /// # Errors
    ///
    /// `root` is no folder that can be opened. The message names it.
    pub fn open(root: impl AsRef<Path>) -> io::Result<Self> {
        let root = root.as_ref();
        let opened =
            Dir::open_ambient_dir(root, ambient_authority()).and_then(|_| root.canonicalize());
        opened
            .map(|root| Self {
                root: windows::plain(&root).into(),
                canonical_root: root.into(),
            })
            .map_err(|error| io::Error::new(error.kind(), format!("{}: {error}", root.display())))
    }

    /// Runs `work` on the root's handle and the path below it.
    ///
    /// The handle keeps a symlink that appears after the path was resolved from leading outside.
    async fn confined<T: Send + 'static>(
        &self,
        path: &Path,
        resolve: fn(&Path, &Path) -> io::Result<PathBuf>,
        work: impl FnOnce(&Dir, &Path) -> io::Result<T> + Send + 'static,
    ) -> io::Result<T> {
        let (root, path) = (self.canonical_root.clone(), windows::from_git_bash(path));
        let task = tokio::task::spawn_blocking(move || {
            let below = resolve(&root, &path)?;
            let _lock = lock(&root.join(&below));
            work(
                &Dir::open_ambient_dir(&root, ambient_authority())?,
                &Path::new(".").join(below),
            )
        });
        task.await?
    }
}

/// Locks are process-wide, since two workspaces may hold one file, and are held on the blocking
/// thread, which runs on after its caller is cancelled.
fn lock(file: &Path) -> MutexGuard<'static, ()> {
    static LOCKS: [Mutex<()>; 64] = [const { Mutex::new(()) }; 64];
    let name = file.to_string_lossy().to_lowercase();
    let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(name);
    LOCKS[hash as usize % LOCKS.len()]
        .lock()
        .unwrap_or_else(PoisonError::into_inner)
}

impl Workspace for LocalWorkspace {
    fn root(&self) -> &Path {
        &self.root
    }

    async fn read(&self, path: &Path, limit: u64) -> io::Result<Vec<u8>> {
        self.confined(path, resolve::below, move |root, path| {
            Ok(files::read(root, path, limit)?.0)
        })
        .await
    }

    async fn list(&self, path: &Path) -> io::Result<Vec<(OsString, EntryKind)>> {
        self.confined(path, resolve::below, files::list).await
    }

    async fn create(&self, path: &Path, bytes: Vec<u8>) -> io::Result<()> {
        let (permit, _revoke) = Permit::new();
        self.confined(path, resolve::name_below, move |root, path| {
            files::create(root, path, &bytes, &permit)
        })
        .await
    }

    async fn update(
        &self,
        path: &Path,
        limit: u64,
        change: impl FnOnce(Vec<u8>) -> io::Result<Vec<u8>> + Send + 'static,
    ) -> io::Result<()> {
        let (permit, _revoke) = Permit::new();
        self.confined(path, resolve::below, move |root, path| {
            update(root, path, limit, &permit, change)
        })
        .await
    }

    fn has_program(&self, program: &str) -> bool {
        processes::find(program).is_some()
    }

    async fn spawn(
        &self,
        program: &str,
        arguments: &[&str],
        hidden: &[String],
    ) -> io::Result<Process> {
        processes::spawn(&self.root, program, arguments, hidden)
    }
}
