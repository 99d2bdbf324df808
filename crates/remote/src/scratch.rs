//! The temporary directories and the processes of a fetcher, which must all go when it does.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use tempfile::TempDir;

use crate::lock;
use crate::process::Process;

const LONGEST_PAUSE: Duration = Duration::from_millis(20);

#[derive(Default)]
pub(crate) struct Scratch(Mutex<State>);

#[derive(Default)]
struct State {
    closed: bool,
    /// Before the directories, so that nothing writes to them while they are removed.
    processes: Vec<Option<Process>>,
    directories: Vec<TempDir>,
}

impl Scratch {
    /// A new directory that only this user can enter.
    pub(crate) fn directory_in(&self, parent: &Path) -> io::Result<PathBuf> {
        self.with(|state| {
            let mut builder = tempfile::Builder::new();
            #[cfg(unix)]
            builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
            let directory = builder.prefix("krustomize-").tempdir_in(parent)?;
            let path = directory.path().to_owned();
            state.directories.push(directory);
            Ok(path)
        })
    }

    /// Runs `command` to its end, or stops it after `timeout` and returns nothing.
    pub(crate) fn run(&self, command: &mut Command, timeout: Duration) -> io::Result<Option<ExitStatus>> {
        let slot = self.with(|state| {
            state.processes.push(Some(Process::spawn(command)?));
            Ok(state.processes.len() - 1)
        })?;
        let start = Instant::now();
        loop {
            let status =
                self.with(|state| state.processes[slot].as_mut().map_or(Ok(None), Process::status))?;
            if status.is_some() || start.elapsed() > timeout {
                return self.with(|state| Ok(state.processes[slot].take())).map(|_| status);
            }
            // Most commands end in a few milliseconds, so the pauses start short.
            std::thread::sleep((start.elapsed() / 8).clamp(Duration::from_micros(200), LONGEST_PAUSE));
        }
    }

    /// Does `work` on the directories, which are not removed meanwhile.
    pub(crate) fn while_open<T>(&self, work: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
        self.with(|_| work())
    }

    pub(crate) fn close(&self) {
        *lock(&self.0) = State { closed: true, ..State::default() };
    }

    fn with<T>(&self, work: impl FnOnce(&mut State) -> io::Result<T>) -> io::Result<T> {
        let mut state = lock(&self.0);
        if state.closed { Err(io::Error::other("the run was interrupted")) } else { work(&mut state) }
    }
}
