//! A child process that is stopped when it is dropped.

use std::io;
use std::process::{Child, Command, ExitStatus};
use std::sync::LazyLock;

/// Whether git, or ssh below it, could ask the user for a password.
pub(crate) static CAN_PROMPT: LazyLock<bool> =
    LazyLock::new(|| !cfg!(unix) || std::fs::File::open("/dev/tty").is_ok());

pub(crate) struct Process(Child);

impl Process {
    pub(crate) fn spawn(command: &mut Command) -> io::Result<Self> {
        // A group of its own lets git be stopped with all its helpers, but keeps them from using the terminal.
        #[cfg(unix)]
        if !*CAN_PROMPT {
            std::os::unix::process::CommandExt::process_group(command, 0);
        }
        command.spawn().map(Self)
    }

    pub(crate) fn status(&mut self) -> io::Result<Option<ExitStatus>> {
        self.0.try_wait()
    }

    #[cfg(unix)]
    fn signal(&mut self) {
        use rustix::process::{Pid, Signal, kill_process, kill_process_group};

        let id = Pid::from_child(&self.0);
        if !*CAN_PROMPT {
            let _ = kill_process_group(id, Signal::KILL);
        } else if kill_process(id, Signal::TERM).is_ok() {
            // After `SIGTERM`, git gets a moment to stop its helpers and restore the terminal.
            std::thread::sleep(std::time::Duration::from_millis(50));
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // The id of a process that has been waited for may be another's by now.
        if let Ok(None) = self.status() {
            #[cfg(unix)]
            self.signal();
            // Either fails only if the process has gone.
            let _ = self.0.kill();
            let _ = self.0.wait();
        }
    }
}
