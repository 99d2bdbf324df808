//! The system's `git`.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Mutex;
use std::time::Duration;

use krustomize_build::{FetchError, Repository};
use serde::{Deserialize, Serialize};

use crate::process::CAN_PROMPT;
use crate::scratch::Scratch;
use crate::{Result, lock};

/// Git sets these for its hooks. If they were inherited, our commands would act on the user's own repository.
const REPOSITORY_VARIABLES: [&str; 10] = [
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
];

/// Maintenance would go on in the background, in a directory that is about to be removed.
const NO_MAINTENANCE: [&str; 4] = ["-c", "gc.auto=0", "-c", "maintenance.auto=false"];

/// Prints a submodule's path and URL, each ended by a zero byte.
const PRINT_SUBMODULE: &str =
    r#"printf '%s\0%s\0' "$displaypath" "$(git -C "$toplevel" config "submodule.$name.url")""#;

/// How much of git's error output is read.
const MAX_STDERR_BYTES: u64 = 16 << 10;

/// Held by the one checkout that may be asking for a password.
static TERMINAL: Mutex<()> = Mutex::new(());

/// A submodule that has been checked out, at any depth.
#[derive(Clone, Deserialize, Serialize)]
pub(crate) struct Submodule {
    /// From the root of the outermost checkout.
    pub(crate) path: String,
    /// Where it was fetched from. A relative URL has been resolved.
    pub(crate) url: String,
}

/// Runs git in one directory.
pub(crate) struct Git<'a> {
    scratch: &'a Scratch,
    directory: &'a Path,
    timeout: Duration,
}

impl<'a> Git<'a> {
    pub(crate) fn new(scratch: &'a Scratch, directory: &'a Path, timeout: Duration) -> Self {
        Self { scratch, directory, timeout }
    }

    /// Fills the empty directory with one commit of `repository`. It calls `start` when its turn comes.
    pub(crate) fn check_out(&self, repository: &Repository, start: impl FnOnce()) -> Result<()> {
        let _turn = CAN_PROMPT.then(|| lock(&TERMINAL));
        start();
        let url = repository.url();
        self.init(url)?;
        self.run(&["fetch", "--quiet", "--depth=1"], &[url, repository.reference().unwrap_or("HEAD")])?;
        self.run(&["checkout", "--quiet", "--detach", "FETCH_HEAD"], &[])?;
        if has_submodules(repository, self.directory) {
            self.run(&["submodule", "--quiet", "update", "--init", "--recursive"], &[])?;
        }
        Ok(())
    }

    /// Fails unless the servers of `repository` and of its `submodules` let this caller in. It needs an
    /// empty directory, and calls `start` when its turn comes.
    pub(crate) fn check_access(
        &self,
        repository: &Repository,
        submodules: &[Submodule],
        start: impl FnOnce(),
    ) -> Result<()> {
        let _turn = CAN_PROMPT.then(|| lock(&TERMINAL));
        start();
        // In a repository like that of a fetch, git finds the same credentials.
        self.init(repository.url())?;
        let mut asked = HashSet::new();
        for url in std::iter::once(repository.url()).chain(submodules.iter().map(|one| one.url.as_str())) {
            if asked.insert(url) {
                // Any answer will do. `--heads` spares the server a list of its tags and pull requests.
                self.run(&["ls-remote", "--heads"], &[url, "HEAD"])?;
            }
        }
        Ok(())
    }

    /// Gives a checkout that was copied from the cache the remotes and the index of a fresh one.
    pub(crate) fn restore(&self, repository: &Repository, submodules: &[Submodule]) -> Result<()> {
        // Helm and most functions can do without git, and then so can a build that is offline.
        if self.run(&["version"], &[]).is_err() {
            return Ok(());
        }
        let inner = submodules.iter().map(|one| (self.directory.join(&one.path), one.url.as_str()));
        for (directory, url) in std::iter::once((self.directory.to_owned(), repository.url())).chain(inner) {
            let git = Git::new(self.scratch, &directory, self.timeout);
            git.run(&["remote", "add"], &["origin", url])?;
            if !submodules.is_empty() && has_submodules(repository, &directory) {
                git.run(&["submodule", "--quiet", "init"], &[])?;
            }
            // Copies have new times, which `git diff-index` would take for changes.
            git.run(&["update-index", "-q", "--refresh"], &[])?;
        }
        Ok(())
    }

    /// The submodules of the checkout of `repository`, each after its parent.
    pub(crate) fn submodules(&self, repository: &Repository) -> Result<Vec<Submodule>> {
        if !has_submodules(repository, self.directory) {
            return Ok(Vec::new());
        }
        let list = self.run(&["submodule", "--quiet", "foreach", "--recursive", PRINT_SUBMODULE], &[])?;
        let fields: Vec<&str> = list.split_terminator('\0').collect();
        let (pairs, _) = fields.as_chunks();
        Ok(pairs.iter().map(|&[path, url]| Submodule { path: path.into(), url: url.into() }).collect())
    }

    /// The id of the commit that is checked out.
    pub(crate) fn head(&self) -> Result<String> {
        self.run(&["rev-parse", "HEAD"], &[]).map(|id| id.trim().to_owned())
    }

    fn init(&self, url: &str) -> Result<()> {
        self.run(&["init", "--quiet", "--template="], &[])?;
        // Relative URLs of submodules, and Git LFS, start from the remote.
        self.run(&["remote", "add"], &["origin", url]).map(drop)
    }

    /// Runs a command and returns its stdout. Text from a kustomization cannot be static, so it
    /// can only be one of the `operands`, which git never takes for options.
    fn run(&self, words: &[&'static str], operands: &[&str]) -> Result<String> {
        let name = words.first().copied().unwrap_or_default();
        let mut command = Command::new("git");
        command.current_dir(self.directory).args(NO_MAINTENANCE).args(words);
        if !operands.is_empty() {
            command.arg("--").args(operands);
        }
        for variable in REPOSITORY_VARIABLES {
            command.env_remove(variable);
        }
        let mut run = || {
            // Files, since a helper that outlives git would hold a pipe open.
            let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
            command.stdin(Stdio::null()).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
            let status =
                self.scratch.run(&mut command, self.timeout).map_err(|error| match error.kind() {
                    io::ErrorKind::NotFound => io::Error::other("it is not installed, or not on the PATH"),
                    _ => error,
                })?;
            io::Result::Ok((status, text(stdout, u64::MAX)?, text(stderr, MAX_STDERR_BYTES)?))
        };
        match run().map_err(|error| format!("cannot run `git`: {error}"))? {
            (Some(status), stdout, _) if status.success() => Ok(stdout),
            (Some(status), _, stderr) if stderr.trim().is_empty() => {
                Err(format!("`git {name}` ended with {status}").into())
            }
            (Some(_), _, stderr) => Err(stderr.into()),
            (None, _, stderr) => Err(FetchError::timed_out(format!(
                "`git {name}` took longer than {:?}\n`timeout=2m` in the URL's query allows more\n{stderr}",
                self.timeout
            ))),
        }
    }
}

/// Whether the `checkout` of `repository` comes with submodules.
pub(crate) fn has_submodules(repository: &Repository, checkout: &Path) -> bool {
    repository.submodules() && checkout.join(".gitmodules").exists()
}

fn text(mut file: File, limit: u64) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(limit).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
