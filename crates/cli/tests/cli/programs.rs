//! What the tests of Helm and plugins share: scripts that stand for programs, and kustomize as an oracle.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use crate::support::{BINARY, Output, Workspace};

impl Workspace {
    /// Writes a shell script. Those in `bin` are on the `PATH` of [`Self::program`].
    pub(crate) fn script(&self, path: &str, body: &str) {
        // A file that this process had open for writing may be busy in a child that another test forks.
        self.write(&format!("{path}.text"), format!("#!/bin/sh\n{body}\n"));
        let (text, script) = (self.path(&format!("{path}.text")), self.path(path));
        Output::of(Command::new("cp").arg(text).arg(&script)).success();
        fs::set_permissions(script, fs::Permissions::from_mode(0o755)).expect("the mode can be set");
    }

    /// A program with its own `PATH`, plugin home and temporary directory. Scripts write to `$LOG`.
    pub(crate) fn program(&self, program: &str, args: &str) -> Command {
        let mut command = if program == BINARY { self.command() } else { Command::new(program) };
        let path = std::env::var("PATH").expect("a PATH");
        fs::create_dir_all(self.path("tmp")).expect("the directory can be made");
        command.current_dir(self.path("")).args(args.split_whitespace());
        command.env("PATH", format!("{}:{path}", self.path("bin").display()));
        command.env("TMPDIR", self.path("tmp")).env("LOG", self.path("log"));
        command.env("KUSTOMIZE_PLUGIN_HOME", self.path("plugins"));
        command
    }

    /// Runs the binary, which must leave no temporary file.
    #[track_caller]
    pub(crate) fn ours(&self, args: &str) -> Output {
        let output = Output::of(&mut self.program(BINARY, args));
        assert_eq!(self.names_in("tmp"), [""; 0], "{}", output.stderr);
        output
    }

    /// The output that both binaries must print, having made the scripts log the same.
    #[track_caller]
    pub(crate) fn same_as_kustomize(&self, args: &str) -> String {
        let (ours, our_log) = (self.ours(args).success(), self.take_log());
        let theirs = Output::of(&mut self.program("kustomize", args)).success();
        assert_eq!(ours, theirs);
        assert_eq!(our_log, self.take_log());
        fs::remove_dir_all(self.path("tmp")).expect("the directory can be removed");
        ours
    }

    /// What scripts have logged since the last call.
    pub(crate) fn take_log(&self) -> String {
        let log = fs::read_to_string(self.path("log")).unwrap_or_default();
        self.write("log", "");
        let root = self.path("").canonicalize().expect("the workspace exists");
        log.replace(&*root.to_string_lossy(), "")
    }

    pub(crate) fn names_in(&self, directory: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(directory)).expect("the directory can be read");
        let mut names: Vec<_> =
            entries.flatten().map(|entry| entry.file_name().display().to_string()).collect();
        names.sort();
        names
    }
}

#[track_caller]
pub(crate) fn assert_holds(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "`{part}` is not in:\n{text}");
    }
}
