//! Remote bases and files, and `localize`. Every repository and server is the test's own.
#![cfg(unix)]

mod access;
mod bases;
mod cache;
mod charts;
mod credentials;
mod files;
mod functions;
mod interruption;
mod kustomize;
mod localize;
mod old_cache;
mod proxies;
mod schemas;
mod server;
mod tls;
mod trimming;

use std::fs;
use std::process::Command;

use crate::support::{Output, Workspace};

const REPOSITORY: &str = "
-- repo/kustomization.yaml
resources: [base]
-- repo/base/kustomization.yaml
resources: [account.yaml]
-- repo/base/account.yaml
{apiVersion: v1, kind: ServiceAccount, metadata: {name: web}}
-- repo/prod/kustomization.yaml
namePrefix: prod-
resources: [../base]
-- repo/team/kustomization.yaml
kind: Component
commonAnnotations: {team: shop}
-- repo/steps/kustomization.yaml
resources: [suffix.yaml]
-- repo/steps/suffix.yaml
{apiVersion: builtin, kind: SuffixTransformer, metadata: {name: s}, suffix: -v1, fieldSpecs: [path: metadata/name]}
";

const CACHE: &str = "home/.cache/krustomize/git-v1";

fn account(name: &str) -> String {
    format!("apiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: {name}\n")
}

impl Workspace {
    /// A workspace whose `repo` is a git repository with the tag `v1`.
    fn with_repository() -> Self {
        let workspace = Self::new(REPOSITORY);
        workspace.commit("repo");
        workspace.git("repo", &["tag", "v1"]);
        workspace
    }

    fn git(&self, directory: &str, args: &[&str]) -> String {
        let mut git = Command::new("git");
        self.isolate(&mut git).current_dir(self.path(directory));
        Output::of(git.args(["-c", "user.name=test", "-c", "user.email=test@example.com"]).args(args))
            .success()
    }

    /// Commits all of `directory`, and returns the commit's id.
    fn commit(&self, directory: &str) -> String {
        self.git(directory, &["init", "--initial-branch=main"]);
        self.git(directory, &["add", "."]);
        self.git(directory, &["commit", "--message=test"]);
        self.git(directory, &["rev-parse", "HEAD"]).trim().to_owned()
    }

    fn url(&self, rest: &str) -> String {
        format!("file://{}{rest}", self.path("repo").display())
    }

    /// Leaves `command` nothing of the user's, and puts `bin` first on its PATH.
    fn isolate<'c>(&self, command: &'c mut Command) -> &'c mut Command {
        fs::create_dir_all(self.path("tmp")).expect("the directory can be made");
        let path = format!("{}:{}", self.path("bin").display(), std::env::var("PATH").unwrap_or_default());
        command.env_clear().env("PATH", path).env("HOME", self.path("home")).env("TMPDIR", self.path("tmp"));
        command.env("GIT_CONFIG_NOSYSTEM", "1").env("GIT_TERMINAL_PROMPT", "0").current_dir(self.path(""))
    }

    fn isolated(&self, args: &[&str]) -> Command {
        let mut command = self.command();
        self.isolate(&mut command).args(args);
        command
    }

    /// Runs the binary, which must leave no temporary directory.
    #[track_caller]
    fn fetching(&self, args: &[&str]) -> Output {
        let output = Output::of(&mut self.isolated(args));
        self.assert_tidy();
        output
    }

    #[track_caller]
    fn build_app(&self, kustomization: &str) -> Output {
        self.write("app/kustomization.yaml", kustomization);
        self.fetching(&["build", "app"])
    }

    #[track_caller]
    fn assert_tidy(&self) {
        for directory in ["tmp", "home/.cache/krustomize/git-v1/staging"] {
            assert!(
                !self.path(directory).exists() || self.names_in(directory).is_empty(),
                "{directory} is not empty"
            );
        }
    }

    /// Puts a script in git's place. `$log` is the file `log`, and `$PATH` leads to the real programs.
    fn fake_git(&self, script: &str) {
        let log = self.path("log");
        self.script("bin/git", &format!("log='{}'\nPATH=${{PATH#*:}}\n{script}", log.display()));
    }

    fn record_git(&self) {
        self.write("log", "");
        self.fake_git(r#"echo "$*" >> "$log"; exec git "$@""#);
    }

    /// The directories of the cache's entries.
    fn cached(&self) -> Vec<String> {
        let names = self.names_in(CACHE).into_iter().filter(|name| name != "staging");
        names.map(|name| format!("{CACHE}/{name}")).collect()
    }

    fn fetches(&self) -> usize {
        self.read("log").matches(" fetch ").count()
    }
}
