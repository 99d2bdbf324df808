//! Asks the system's git about a repository. Nothing here writes to it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use krustomize_core::{Diagnostic, Result};

/// The mode that marks a submodule in a tree.
const SUBMODULE: &[u8] = b"160000";

/// The id of a commit. Only these reach a command as operands, so a ref cannot pass for an option.
pub(crate) struct Commit(String);

impl Commit {
    fn parse(text: &str) -> Option<Self> {
        let id = text.trim();
        (!id.is_empty() && id.bytes().all(|byte| byte.is_ascii_hexdigit())).then(|| Self(id.into()))
    }
}

pub(crate) struct Repository {
    /// The top of the working tree, with links resolved.
    pub(crate) root: PathBuf,
    is_submodule: bool,
    /// What the user calls the setting that names the commit.
    setting: &'static str,
}

impl Repository {
    pub(crate) fn around(directory: &Path, setting: &'static str) -> Result<Self> {
        let inside = Self { root: directory.into(), is_submodule: false, setting };
        let up = inside.ask(&["rev-parse", "--show-cdup"])?;
        let root = directory.join(up.trim_end()).canonicalize();
        Ok(Self {
            root: root
                .map_err(|error| Diagnostic::unplaced(format!("cannot find the repository: {error}")))?,
            ..inside
        })
    }

    pub(crate) fn resolve(&self, reference: &str) -> Result<Commit> {
        let found = self.ask(&[
            "rev-parse",
            "--verify",
            "--quiet",
            "--end-of-options",
            &format!("{reference}^{{commit}}"),
        ]);
        if let Some(commit) = found.ok().as_deref().and_then(Commit::parse) {
            return Ok(commit);
        }
        let names = self.ask(&["for-each-ref", "--format=%(refname:short)"])?;
        let error = Diagnostic::unplaced(format!("this repository has no commit `{reference}`"));
        // A checkout in CI often has `origin/main` and no `main`.
        let remote =
            names.lines().find(|name| name.split_once('/').is_some_and(|(_, branch)| branch == reference));
        let error = match remote {
            Some(name) => error.with_help(format!("did you mean `{name}`?")),
            None => error.suggest(reference, names.lines().chain(["HEAD"])),
        };
        Err(self.noting_depth(error))
    }

    pub(crate) fn merge_base(&self, commit: &Commit, head: Option<&Commit>) -> Result<Commit> {
        let head = head.map_or("HEAD", |head| &head.0);
        let found = self.ask(&["merge-base", &commit.0, head]).ok().as_deref().and_then(Commit::parse);
        found.ok_or_else(|| {
            self.noting_depth(Diagnostic::unplaced(format!(
                "{head} and `{}` have no commit in common",
                self.setting
            )))
        })
    }

    fn noting_depth(&self, error: Diagnostic) -> Diagnostic {
        match self.ask(&["rev-parse", "--is-shallow-repository"]).as_deref().map(str::trim) {
            Ok("true") => error.with_note("the clone is shallow; `git fetch --unshallow` gets the rest"),
            _ => error,
        }
    }

    /// The files that may differ from `commit`: edited, deleted or new, whether staged or not.
    pub(crate) fn changed_since(&self, commit: &Commit) -> Result<Vec<PathBuf>> {
        // `git diff` would refresh the index. This names a file that was only touched too, which costs a build.
        let tracked = self.run(self.git().args([
            "diff-index",
            "--name-only",
            "--no-renames",
            "--ignore-submodules=none",
            "-z",
            &commit.0,
            "--",
        ]))?;
        let untracked = self.run(self.git().args(["ls-files", "--others", "--exclude-standard", "-z"]))?;
        Ok(entries(&tracked).chain(entries(&untracked)).map(|path| self.root.join(path_from(path))).collect())
    }

    /// The files that differ between two commits.
    pub(crate) fn changed_between(&self, old: &Commit, new: &Commit) -> Result<Vec<PathBuf>> {
        let arguments = ["diff-tree", "-r", "--name-only", "--no-renames", "-z", &old.0, &new.0, "--"];
        Ok(entries(&self.run(self.git().args(arguments))?)
            .map(|path| self.root.join(path_from(path)))
            .collect())
    }

    /// The URLs of the remotes, as they are written and as git rewrites them.
    pub(crate) fn remotes(&self) -> Vec<String> {
        // A repository without remotes makes the first of these fail.
        let listed = [&["config", "--get-regexp", r"^remote\..*\.url$"][..], &["remote", "--verbose"]];
        let listed = listed.map(|arguments| self.ask(arguments).unwrap_or_default()).concat();
        let urls: BTreeSet<&str> = listed.lines().filter_map(|line| line.split_whitespace().nth(1)).collect();
        urls.into_iter().map(str::to_owned).collect()
    }

    /// Writes the files of `commit` below `destination` as a checkout would, with `index` as its scratch file.
    pub(crate) fn export(&self, commit: &Commit, destination: &Path, index: &Path) -> Result<()> {
        let mut prefix = std::ffi::OsString::from("--prefix=");
        prefix.extend([destination.as_os_str(), "/".as_ref()]);
        let scratch = || {
            let mut git = self.git();
            // Each of these features would write to the repository, or leave files out.
            for setting in ["core.splitIndex=false", "core.sparseCheckout=false", "core.hooksPath=/dev/null"]
            {
                git.args(["-c", setting]);
            }
            git.env("GIT_INDEX_FILE", index);
            git
        };
        self.run(scratch().args(["read-tree", "--no-recurse-submodules", &commit.0]))?;
        self.run(scratch().args(["checkout-index", "--all", "--force"]).arg(prefix))?;

        for entry in entries(&self.run(scratch().args(["ls-files", "--stage", "-z"]))?) {
            let Some(rest) = entry.strip_prefix(SUBMODULE) else { continue };
            let mut fields = rest.splitn(2, |&byte| byte == b'\t');
            let (Some(id), Some(path)) = (fields.next(), fields.next()) else { continue };
            let (id, path) = (String::from_utf8_lossy(id), &path_from(path));
            let submodule = Self { root: self.root.join(path), is_submodule: true, ..*self };
            let commit = id.split_whitespace().next().and_then(Commit::parse);
            if let Some(commit) = commit.filter(|_| submodule.root.join(".git").exists()) {
                submodule.export(&commit, &destination.join(path), index)?;
            }
        }
        Ok(())
    }

    fn git(&self) -> Command {
        let mut git = Command::new("git");
        git.arg("-C").arg(&self.root).args(["-c", "core.fsmonitor=false"]).env("GIT_OPTIONAL_LOCKS", "0");
        if self.is_submodule {
            // In a hook these name the outer repository.
            git.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE");
        }
        git
    }

    fn run(&self, git: &mut Command) -> Result<Vec<u8>> {
        let output = git.output().map_err(|error| {
            Diagnostic::unplaced(format!("`{}` needs `git`, which cannot be run: {error}", self.setting))
        })?;
        if !output.status.success() {
            let words = String::from_utf8_lossy(&output.stderr);
            let mut lines = words.lines().filter(|line| !line.trim().is_empty());
            let error =
                Diagnostic::unplaced(format!("git failed: {}", lines.next().unwrap_or("no reason given")));
            return Err(lines.fold(error, Diagnostic::with_note));
        }
        Ok(output.stdout)
    }

    fn ask(&self, args: &[&str]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.run(self.git().args(args))?).into_owned())
    }
}

/// The entries of what git prints under `-z`.
fn entries(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|&byte| byte == 0).filter(|entry| !entry.is_empty())
}

/// On Unix a path is any bytes, and one that is read as UTF-8 may name no file.
fn path_from(bytes: &[u8]) -> PathBuf {
    #[cfg(unix)]
    return <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into();
    #[cfg(not(unix))]
    return String::from_utf8_lossy(bytes).into_owned().into();
}
