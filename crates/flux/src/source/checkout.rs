//! A directory as a source: nothing outside it, and nothing that it ignores.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use foldhash::HashMap;
use krustomize_build::{Engine, FileKind, FileSystem};
use krustomize_core::{Code, Diagnostic};
use krustomize_kustomization::is_kustomization;
use krustomize_yaml::{Span, Text};

use super::ignore::{IgnoreRules, RuleMatch, VERSION_CONTROL};

pub(super) const IGNORE_FILE: &str = ".sourceignore";

/// Why a checkout refuses a path. It is passed on inside an [`io::Error`].
#[derive(Debug, thiserror::Error)]
#[error("it {how} outside the source's root, `{root}`")]
pub(crate) struct OutsideRoot {
    how: &'static str,
    root: String,
}

impl OutsideRoot {
    pub(crate) fn is_cause_of(error: &io::Error) -> bool {
        error.get_ref().is_some_and(|cause| cause.is::<Self>())
    }
}

/// What becomes of the files that a source ignores.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Filter {
    /// They are gone already, as in an artifact from a cluster.
    None,
    /// They are not listed. If they are `readable`, a build that names one gets it, with a warning.
    Ignore {
        /// The source's own `spec.ignore`.
        patterns: Text,
        readable: bool,
    },
}

#[derive(Clone)]
pub(super) struct Checkout(Arc<State>);

struct State {
    host: Arc<Engine>,
    /// With its links resolved.
    root: PathBuf,
    filter: Filter,
    /// The source's `spec.ignore`.
    spec_ignore: IgnoreRules,
    /// What these include is there, whatever the source's patterns say. What they exclude is up to those.
    restored: IgnoreRules,
    ignore_files: Mutex<HashMap<PathBuf, Result<Arc<IgnoreRules>, String>>>,
    defaults: OnceLock<IgnoreRules>,
    has_ignore_file: OnceLock<bool>,
    warnings: Arc<Mutex<BTreeSet<String>>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Checkout {
    pub(super) fn new(host: Arc<Engine>, root: PathBuf, filter: Filter) -> Self {
        Self(Arc::new(State::new(host, root, filter)))
    }

    /// The same files, and those that `restored` includes. Its warnings are this checkout's too.
    pub(super) fn restoring(&self, restored: IgnoreRules) -> Self {
        let State { host, root, filter, warnings, .. } = &*self.0;
        let fresh = State::new(Arc::clone(host), root.clone(), filter.clone());
        Self(Arc::new(State { restored, warnings: Arc::clone(warnings), ..fresh }))
    }

    pub(super) fn tolerated(&self, path: &Path) -> Option<String> {
        if !self.0.tolerates() {
            return None;
        }
        self.0.excluding(path, self.kind(path).ok()?).ok()?
    }

    pub(super) fn warnings(&self) -> Vec<Diagnostic> {
        lock(&self.0.warnings)
            .iter()
            .map(|message| Diagnostic::coded(Code::FluxAbsent, Span::NONE, message))
            .collect()
    }
}

impl State {
    fn new(host: Arc<Engine>, root: PathBuf, filter: Filter) -> Self {
        let spec_ignore = match &filter {
            Filter::Ignore { patterns, .. } => {
                IgnoreRules::parse(&root, patterns.lines(), "the source's `spec.ignore`")
            }
            Filter::None => IgnoreRules::default(),
        };
        Self {
            host,
            root,
            filter,
            spec_ignore,
            restored: IgnoreRules::default(),
            ignore_files: Mutex::default(),
            defaults: OnceLock::new(),
            has_ignore_file: OnceLock::new(),
            warnings: Arc::default(),
        }
    }

    fn files(&self) -> &dyn FileSystem {
        self.host.files()
    }

    fn tolerates(&self) -> bool {
        matches!(self.filter, Filter::Ignore { readable: true, .. })
    }

    fn confine(&self, path: &Path, how: &'static str) -> io::Result<()> {
        if path.starts_with(&self.root) {
            return Ok(());
        }
        Err(io::Error::other(OutsideRoot { how, root: self.host.display(&self.root) }))
    }

    /// `path` with its links resolved, if both lie in the root.
    fn resolve(&self, path: &Path) -> io::Result<PathBuf> {
        self.confine(path, "is")?;
        let real = self.files().canonicalize(path)?;
        self.confine(&real, "links to a place")?;
        if real != path && self.filter != Filter::None {
            let is_link = |above: &&Path| matches!(self.files().kind(above), Ok(FileKind::Symlink));
            let link = self.host.display(path.ancestors().filter(is_link).last().unwrap_or(path));
            lock(&self.warnings)
                .insert(format!("`{link}` is a symbolic link, which Flux leaves out of a source"));
        }
        Ok(real)
    }

    fn ignore_file(&self, directory: &Path) -> io::Result<Arc<IgnoreRules>> {
        let read = || {
            let path = directory.join(IGNORE_FILE);
            if !matches!(self.files().kind(&path), Ok(FileKind::File(_))) {
                return Ok(Arc::default());
            }
            let source = self.resolve(&path).map_err(|error| error.to_string())?;
            let source = self.host.read_text(source).map_err(|error| error.to_string())?;
            Ok(Arc::new(IgnoreRules::parse(directory, source.text().lines(), source.name())))
        };
        lock(&self.ignore_files)
            .entry(directory.to_owned())
            .or_insert_with(read)
            .clone()
            .map_err(io::Error::other)
    }

    /// The rule that excludes `path`. A directory is there as long as any file below it is.
    fn excluding(&self, path: &Path, kind: FileKind) -> io::Result<Option<String>> {
        if self.filter == Filter::None {
            return Ok(None);
        }
        let below = path.strip_prefix(&self.root).unwrap_or(path);
        if below.iter().any(|name| VERSION_CONTROL.iter().any(|known| name == *known)) {
            return Ok(Some("Flux's list of git's own files".to_owned()));
        }
        let rule = self.matching(path, kind == FileKind::Directory)?;
        if rule.is_some() && kind == FileKind::Directory {
            for name in self.files().read_dir(path).unwrap_or_default() {
                if self.is_listed(&path.join(name))? {
                    return Ok(None);
                }
            }
        }
        Ok(rule)
    }

    fn is_listed(&self, path: &Path) -> io::Result<bool> {
        Ok(self.excluding(path, self.files().kind(path)?)?.is_none())
    }

    fn matching(&self, path: &Path, is_directory: bool) -> io::Result<Option<String>> {
        let rule = |found: RuleMatch| found.rule().map(str::to_owned);
        if matches!(self.restored.last_match(path, is_directory), Some(RuleMatch::Included)) {
            return Ok(None);
        }
        if let Some(found) = self.spec_ignore.last_match(path, is_directory) {
            return Ok(rule(found));
        }
        let mut has_patterns = !self.spec_ignore.is_empty();
        for directory in path.ancestors().skip(1).take_while(|above| above.starts_with(&self.root)) {
            let rules = self.ignore_file(directory)?;
            has_patterns |= !rules.is_empty();
            if let Some(found) = rules.last_match(path, is_directory) {
                return Ok(rule(found));
            }
        }
        if has_patterns {
            return Ok(None);
        }
        // A pattern anywhere turns the defaults off, but the search is made only when it matters.
        let default =
            self.defaults.get_or_init(|| IgnoreRules::defaults(&self.root)).last_match(path, is_directory);
        Ok(default
            .filter(|_| !self.has_ignore_file.get_or_init(|| self.has_patterns_below(&self.root)))
            .and_then(rule))
    }

    fn has_patterns_below(&self, directory: &Path) -> bool {
        let names = self.files().read_dir(directory).unwrap_or_default();
        let mut below = names.iter().filter(|name| *name != ".git").map(|name| directory.join(name));
        self.ignore_file(directory).is_ok_and(|rules| !rules.is_empty())
            || below.any(|path| {
                matches!(self.files().kind(&path), Ok(FileKind::Directory)) && self.has_patterns_below(&path)
            })
    }

    /// Fails if `path` is ignored, unless that is tolerated: then it gives the rule.
    fn admit(&self, path: &Path, kind: FileKind) -> io::Result<Option<String>> {
        match self.excluding(path, kind)? {
            Some(rule) if !self.tolerates() => {
                Err(io::Error::other(format!("it is not in the source, as {rule} excludes it")))
            }
            rule => Ok(rule),
        }
    }

    /// The real path of something that is about to be read.
    fn access(&self, path: &Path) -> io::Result<PathBuf> {
        let real = self.resolve(path)?;
        if let Some(rule) = self.admit(&real, self.files().kind(&real)?)? {
            let shown = self.host.display(&real);
            lock(&self.warnings)
                .insert(format!("`{shown}` is not in the cluster's source, as {rule} excludes it"));
        }
        Ok(real)
    }
}

impl FileSystem for Checkout {
    fn current_dir(&self) -> io::Result<PathBuf> {
        self.0.files().current_dir()
    }

    fn kind(&self, path: &Path) -> io::Result<FileKind> {
        self.0.confine(path, "is")?;
        // Not even whether something exists may be learnt through a link that leads out.
        if path != self.0.root
            && let Some(parent) = path.parent()
        {
            self.0.resolve(parent)?;
        }
        let kind = self.0.files().kind(path)?;
        self.0.admit(path, kind).map(|_| kind)
    }

    fn canonicalize(&self, path: &Path) -> io::Result<PathBuf> {
        self.0.resolve(path)
    }

    fn open(&self, path: &Path) -> io::Result<Box<dyn Read + '_>> {
        self.0.files().open(&self.0.access(path)?)
    }

    fn read_dir(&self, path: &Path) -> io::Result<Vec<OsString>> {
        let real = self.0.access(path)?;
        let mut listed = Vec::new();
        for name in self.0.files().read_dir(&real)? {
            // Flux's command reads a directory's kustomization even if that is ignored.
            let is_tolerated = self.0.tolerates() && is_kustomization(&name);
            if is_tolerated || self.0.is_listed(&real.join(&name))? {
                listed.push(name);
            }
        }
        Ok(listed)
    }
}
