//! The files of the repositories that sources name.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use foldhash::HashMap;
use krustomize_build::{Confined, Engine, FileKind, LoadRestrictor, Located};
use krustomize_core::credentials::{redact, scrub};
use krustomize_core::path::join;
use krustomize_core::{Code, Diagnostic, Result};
use krustomize_kustomization::Word;
use krustomize_yaml::Span;

use crate::halt::Halt;
use crate::url::{fetchable, repository_key};

/// Finds or fetches repositories. Each gets one engine, so its Applications share their bases.
pub(crate) struct Checkouts {
    pub(crate) host: Arc<Engine>,
    /// By [`repository_key`].
    local: Vec<(String, PathBuf)>,
    lifts_load_restrictor: bool,
    opened: Mutex<HashMap<PathBuf, Arc<Checkout>>>,
}

/// One repository at one revision.
pub(crate) struct Checkout {
    /// With its links resolved.
    pub(crate) root: PathBuf,
    /// It reads nothing outside the root.
    pub(crate) engine: Engine,
    /// Whether it is the user's own, and was not fetched.
    pub(crate) is_local: bool,
    host: Arc<Engine>,
    files: OnceLock<Result<Arc<[String]>>>,
}

impl Checkouts {
    pub(crate) fn new(host: &Arc<Engine>, local: &[(String, PathBuf)], lifts_load_restrictor: bool) -> Self {
        let local = local.iter().map(|(url, directory)| (repository_key(url), directory.clone())).collect();
        Self { host: Arc::clone(host), local, lifts_load_restrictor, opened: Mutex::default() }
    }

    pub(crate) fn get(&self, url: &Word, revision: &str) -> Result<Arc<Checkout>, Halt> {
        if url.is_empty() {
            return Err(Halt::fail(url.span, "this source has no `repoURL`"));
        }
        match self.local(url) {
            Some(checkout) => Ok(checkout.map_err(|error| error.through(url.span))?),
            None => Ok(self.open(self.fetch(url, revision)?, false)),
        }
    }

    /// The user's own copy of the repository at `url`, if there is one.
    pub(crate) fn local(&self, url: &str) -> Option<Result<Arc<Checkout>>> {
        let key = repository_key(url);
        let (_, directory) = self.local.iter().find(|(known, _)| *known == key)?;
        Some(self.host.loader().locate_argument(directory).map(|root| self.open(root.path, true)))
    }

    /// The outermost local repository that holds `path`. Outside them all, the host's own limits are the only ones.
    pub(crate) fn around(&self, path: &Path) -> Arc<Checkout> {
        let roots = self.local.iter().filter_map(|(_, root)| self.host.loader().locate_argument(root).ok());
        let root = roots.map(|root| root.path).filter(|root| path.starts_with(root)).min();
        self.open(root.unwrap_or_else(|| path.ancestors().last().unwrap_or(path).to_owned()), true)
    }

    fn fetch(&self, url: &Word, revision: &str) -> Result<PathBuf, Halt> {
        let skip = |reason: &str| {
            let reason = scrub(reason, url);
            let message =
                format!("cannot fetch `{}`: {}", redact(url), reason.lines().next().unwrap_or_default());
            Diagnostic::coded(Code::NotRendered, url.span, message)
        };
        let repository = fetchable(url, revision)
            .ok_or_else(|| Halt::Skipped(skip("it is not the URL of a remote git repository")))?;
        let remote = self.host.remote().ok_or_else(|| Halt::Skipped(skip("remote access is turned off")))?;
        let root = remote
            .checkout(&repository)
            .map_err(|error| Halt::Skipped(skip(&error.reason).needs(error.setting)))?;
        self.host.files().canonicalize(&root).map_err(|error| Halt::Skipped(skip(&error.to_string())))
    }

    fn open(&self, root: PathBuf, is_local: bool) -> Arc<Checkout> {
        let mut opened = self.opened.lock().unwrap_or_else(PoisonError::into_inner);
        let checkout = opened.entry(root.clone()).or_insert_with(|| {
            let engine = Confined::engine(&self.host, root.clone(), |options| {
                // A repository may lift the restrictor only where its own root still confines it.
                if self.lifts_load_restrictor && root.parent().is_some() {
                    options.load_restrictor = LoadRestrictor::None;
                }
            });
            Arc::new(Checkout {
                root,
                engine,
                is_local,
                host: Arc::clone(&self.host),
                files: OnceLock::new(),
            })
        });
        Arc::clone(checkout)
    }
}

impl Checkout {
    /// What is at the absolute `path`, if anything is. It must lie in the repository, and so must a link's target.
    pub(crate) fn find(&self, path: &Path, span: Span) -> Result<Option<Located>> {
        let error = |problem: &str| Diagnostic::error(span, format!("`{}` {problem}", self.display(path)));
        if !self.holds(path) {
            return Err(error("is outside the repository"));
        }
        let files = self.host.files();
        match files.canonicalize(path).and_then(|real| Ok((files.kind(&real)?, real))) {
            Ok((kind, path)) if self.holds(&path) => Ok(Some(Located { path, kind, span })),
            Ok(_) => Err(error("links to something outside the repository")),
            Err(cause) if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
            Err(cause) => Err(error(&format!("cannot be read: {cause}"))),
        }
    }

    /// Git's own files are in no commit, and may hold credentials.
    fn holds(&self, path: &Path) -> bool {
        path.strip_prefix(&self.root).is_ok_and(|rest| rest.iter().all(|name| name != ".git"))
    }

    /// The absolute path of `written`, which starts at `base`, or with a slash at the root.
    pub(crate) fn resolve(&self, base: &Path, written: &str) -> PathBuf {
        let base = if written.starts_with('/') { &self.root } else { base };
        join(base, Path::new(written.trim_start_matches('/')))
    }

    /// `path` as the repository knows it.
    pub(crate) fn display(&self, path: &Path) -> String {
        if self.is_local { self.host.display(path) } else { slashed(&self.root, path) }
    }

    /// The files and links in `directory`, and down to `depth` levels below it, in lexical order.
    pub(crate) fn walk(&self, directory: &Path, depth: usize, span: Span) -> Result<Vec<PathBuf>> {
        let (mut found, mut pending) = (Vec::new(), vec![(directory.to_owned(), 0)]);
        while let Some((path, level)) = pending.pop() {
            if !matches!(self.engine.files().kind(&path), Ok(FileKind::Directory)) {
                found.push(path);
            } else if level <= depth {
                let directory = Located { path, kind: FileKind::Directory, span };
                let names = self.engine.loader().names_in(&directory)?;
                let names = names.iter().rev().filter(|name| *name != ".git");
                pending.extend(names.map(|name| (directory.path.join(name), level + 1)));
            }
        }
        Ok(found)
    }

    /// The path of every file, from the root.
    pub(crate) fn files(&self) -> Result<Arc<[String]>> {
        let list = || {
            let files = self.walk(&self.root, usize::MAX, Span::NONE)?;
            let mut files: Vec<_> = files.iter().map(|file| slashed(&self.root, file)).collect();
            files.sort();
            Ok(files.into())
        };
        self.files.get_or_init(list).clone()
    }
}

/// `path` from `base`, as patterns and git spell it on any system.
pub(crate) fn slashed(base: &Path, path: &Path) -> String {
    let rest =
        path.strip_prefix(base).map_or_else(|_| krustomize_core::path::relative(base, path), Path::to_owned);
    rest.iter().map(|name| name.to_string_lossy()).collect::<Vec<_>>().join("/")
}
