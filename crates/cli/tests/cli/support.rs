//! Runs the binary in a temporary directory.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

pub(crate) const BINARY: &str = env!("CARGO_BIN_EXE_krustomize");

/// The root of the repository.
pub(crate) fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

pub(crate) struct Workspace(tempfile::TempDir);

#[derive(Debug)]
pub(crate) struct Output {
    pub(crate) status: i32,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Workspace {
    /// A directory with the files in `text`, each after a line `-- path`.
    pub(crate) fn new(text: &str) -> Self {
        let workspace = Self(tempfile::tempdir().expect("a temporary directory"));
        for file in text.split("\n-- ").skip(1) {
            let (path, content) = file.split_once('\n').unwrap_or((file, ""));
            workspace.write(path, format!("{}\n", content.trim_end_matches('\n')));
        }
        workspace
    }

    pub(crate) fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    pub(crate) fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.path(path);
        path.parent().map(fs::create_dir_all).transpose().expect("the directory can be made");
        fs::write(path, content).expect("the file can be written");
    }

    #[track_caller]
    pub(crate) fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).expect("the file can be read")
    }

    /// The binary, set to run here without the variables that would change its behaviour.
    pub(crate) fn command(&self) -> Command {
        let mut command = Command::new(BINARY);
        command.current_dir(self.0.path());
        command.env_remove("KRUSTOMIZE_STRICT").env_remove("KRUSTOMIZE_ALLOW");
        command.env_remove("KRUSTOMIZE_ENABLE_HELM");
        for name in ["KUSTOMIZE_ENABLE_MANAGEDBY_LABEL", "CLICOLOR_FORCE", "NO_COLOR"] {
            command.env_remove(name);
        }
        command
    }

    pub(crate) fn run(&self, args: &[&str]) -> Output {
        Output::of(self.command().args(args))
    }

    /// Runs the binary through a link with this name.
    #[cfg(unix)]
    pub(crate) fn run_as(&self, name: &str, args: &[&str]) -> Output {
        let link = self.path(name);
        if !link.exists() {
            std::os::unix::fs::symlink(BINARY, &link).expect("the link can be made");
        }
        Output::of(Command::new(link).current_dir(self.0.path()).args(args))
    }
}

impl Output {
    pub(crate) fn of(command: &mut Command) -> Self {
        let output = command.output().expect("the program can be started");
        let text = |bytes| String::from_utf8(bytes).expect("the output is UTF-8");
        Self {
            status: output.status.code().expect("no signal"),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    /// The stdout of a run that must have succeeded.
    #[track_caller]
    pub(crate) fn success(self) -> String {
        assert_eq!(self.status, 0, "{}", self.stderr);
        self.stdout
    }

    /// The stderr of a run that must have failed with status 1 and printed nothing else.
    #[track_caller]
    pub(crate) fn failure(self) -> String {
        assert_eq!((self.status, self.stdout.as_str()), (1, ""), "{}", self.stderr);
        self.stderr
    }
}
