//! The system's `git`.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Mutex;
use std::time::Duration;

use krustomize_build::{FetchError, Repository};

use crate::process::CAN_PROMPT;
use crate::scratch::Scratch;
use crate::{Result, lock};

/// Git sets these for its hooks. Inherited, they would turn our commands on the user's own repository.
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

/// Upkeep would go on in the background, in a directory that is about to be removed.
const NO_UPKEEP: [&str; 4] = ["-c", "gc.auto=0", "-c", "maintenance.auto=false"];

/// How much of git's output is read.
const OUTPUT_BYTES: u64 = 16 << 10;

/// Held by the one checkout that may be asking for a password.
static TERMINAL: Mutex<()> = Mutex::new(());

/// Git, at work in one directory.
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
        self.run(&["init", "--quiet", "--template="], &[])?;
        // Relative URLs of submodules, and Git LFS, start from the remote.
        self.run(&["remote", "add"], &["origin", url])?;
        self.run(&["fetch", "--quiet", "--depth=1"], &[url, repository.reference().unwrap_or("HEAD")])?;
        self.run(&["checkout", "--quiet", "--detach", "FETCH_HEAD"], &[])?;
        if repository.submodules() && self.directory.join(".gitmodules").exists() {
            self.run(&["submodule", "--quiet", "update", "--init", "--recursive"], &[])?;
        }
        Ok(())
    }

    /// The id of the commit that is checked out.
    pub(crate) fn head(&self) -> Result<String> {
        self.run(&["rev-parse", "HEAD"], &[]).map(|id| id.trim().to_owned())
    }

    /// Runs a command and returns its stdout. Text from a kustomization cannot be static, so it
    /// can only be one of the `operands`, which git never takes for options.
    fn run(&self, words: &[&'static str], operands: &[&str]) -> Result<String> {
        let name = words.first().copied().unwrap_or_default();
        let mut command = Command::new("git");
        command.current_dir(self.directory).args(NO_UPKEEP).args(words);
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
            io::Result::Ok((status, text(stdout)?, text(stderr)?))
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

fn text(mut file: File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(OUTPUT_BYTES).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
