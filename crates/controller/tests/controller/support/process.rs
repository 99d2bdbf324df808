//! The controller as a process.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Site, eventually, text};

/// It is killed when this is dropped.
pub(crate) struct Controller {
    pub(crate) process: Child,
    home: TempDir,
}

impl Controller {
    /// One that sees only the site's namespace, logs all it can, and never looks again of its own accord.
    pub(super) fn start(site: &Site, flags: &str, variables: &[(&str, &str)]) -> Self {
        let home = tempfile::tempdir().expect("a directory");
        fs::create_dir(home.path().join("tmp")).expect("a directory");
        fs::write(home.path().join("kubeconfig"), site.server.kubeconfig(json!({}))).expect("a file");
        let mut command = Command::new(env!("CARGO_BIN_EXE_krustomize-controller"));
        command.env_clear().env("PATH", std::env::var_os("PATH").unwrap_or_default());
        command.env("KUBECONFIG", home.path().join("kubeconfig")).env("TMPDIR", home.path().join("tmp"));
        command.env("RUNTIME_NAMESPACE", &site.namespace).arg(format!("--events-addr={}/", site.web.url));
        command.args(["--watch-all-namespaces=false", "--log-level=trace", "--requeue-dependency=1h"]);
        command
            .args(["--metrics-addr=127.0.0.1:0", "--health-addr=127.0.0.1:0"])
            .args(flags.split_whitespace());
        command.envs(variables.iter().copied());
        let process = command.stderr(File::create(home.path().join("log")).expect("a file")).spawn();
        Self { process: process.expect("the controller starts"), home }
    }

    pub(crate) fn log(&self) -> String {
        fs::read_to_string(self.home.path().join("log")).expect("a log")
    }

    /// Waits for a line with this message.
    #[track_caller]
    pub(crate) fn logged(&self, message: &str) -> Value {
        let find = |log: &str| {
            log.lines()
                .filter_map(|line| serde_json::from_str::<Value>(line).ok())
                .find(|line| line["msg"] == message)
        };
        find(&eventually(|| self.log(), |log| find(log).is_some())).unwrap_or_default()
    }

    /// Gets a page of the `probes` or the `metrics`.
    pub(crate) fn page(&self, server: &str, path: &str) -> String {
        let url = format!("http://{}{path}", text(&self.logged(&format!("serving the {server}"))["address"]));
        let answer = ureq::get(url).config().proxy(None).build().call();
        answer.expect("an answer").body_mut().read_to_string().expect("a body")
    }

    /// What it has in its temporary directory.
    pub(crate) fn temporary_files(&self) -> Vec<PathBuf> {
        let entries = walkdir::WalkDir::new(self.home.path().join("tmp")).into_iter().flatten();
        entries.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path).collect()
    }

    pub(crate) fn signal(&self, name: &str) {
        let status = Command::new("sh")
            .args(["-c", "kill -s \"$0\" \"$1\"", name, &self.process.id().to_string()])
            .status();
        assert!(status.is_ok_and(|status| status.success()));
    }

    pub(crate) fn exit_status(&mut self) -> ExitStatus {
        eventually(|| self.process.try_wait().expect("a child"), Option::is_some).expect("it has ended")
    }
}

impl Drop for Controller {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
        if std::thread::panicking() {
            // The test harness shows this beside the failure.
            #[expect(clippy::print_stderr, reason = "it is captured")]
            {
                eprintln!("the controller's log:\n{}", self.log());
            }
        }
    }
}
