//! Finds what entries name by URL, and keeps a checkout's kustomizations inside it.

use std::path::{Component, Path, PathBuf};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine as _};
use foldhash::HashSet;
use krustomize_core::credentials::scrub;
use krustomize_core::path::{is_within, relative};
use krustomize_core::{Diagnostic, Result, Tag, with_stack};
use krustomize_kustomization::{RemoteDirectory, RemoteFile, Word, is_url};
use krustomize_yaml::Span;
use sha2::{Digest, Sha256};

use super::{Loader, Located, Memo};
use crate::fs::FileKind;
use crate::remote::{FetchError, FetchFailure, Remote};

/// How many entries of one list are fetched at a time. They wait on the network, not on a core.
const FETCHES_AT_ONCE: usize = 8;

/// The way to fetch, and what has come by it.
#[derive(Default)]
pub(crate) struct Remotes {
    pub(crate) remote: Option<Arc<dyn Remote>>,
    /// The root of each checkout, and its name in messages. Unset until there is one.
    checkouts: OnceLock<Memo<PathBuf, Arc<str>>>,
    /// The remote's cache directory, with its links resolved.
    cache: OnceLock<Option<PathBuf>>,
    /// Downloads, under paths that no file can have, since they are not absolute.
    downloads: Memo<PathBuf, (RemoteFile, Arc<[u8]>)>,
}

impl Remotes {
    /// Whether anything has been fetched.
    pub(crate) fn is_used(&self) -> bool {
        self.checkouts.get().is_some() || !self.downloads.is_empty()
    }

    /// The root and the name of the checkout that holds `path`.
    pub(crate) fn checkout_of<'p>(&self, path: &'p Path) -> Option<(&'p Path, Arc<str>)> {
        let checkouts = self.checkouts.get()?;
        path.ancestors().find_map(|root| Some((root, checkouts.get(root)?)))
    }

    pub(super) fn download_at(&self, path: &Path) -> Option<(RemoteFile, Arc<[u8]>)> {
        path.is_relative().then(|| self.downloads.get(path))?
    }

    /// The name of `path` in messages, if it was fetched.
    pub(super) fn display(&self, path: &Path) -> Option<String> {
        match self.checkout_of(path) {
            Some((root, name)) if root == path => Some(name.to_string()),
            Some((root, name)) => Some(format!("{name}//{}", relative(root, path).display())),
            None => self.download_at(path).map(|(file, _)| file.to_string()),
        }
    }

    fn remote(&self, span: Span) -> Result<&dyn Remote> {
        let off = || Diagnostic::error(span, "this is a URL, and remote access is turned off");
        self.remote.as_deref().ok_or_else(off)
    }
}

impl Loader {
    /// Finds an entry of `resources`, which may be a file or a directory, here or elsewhere.
    pub fn resource(&self, root: &Path, entry: &Word) -> Result<Located> {
        match (RemoteFile::parse(entry), RemoteDirectory::parse(entry)) {
            (None, None) => self.locate(root, entry),
            (Some(file), None) => self.download(&file, entry.span),
            (Some(file), Some(directory)) => self.file_or_checkout(&file, &directory, entry),
            (None, Some(_)) => match self.locate(root, entry) {
                Ok(file) if file.kind != FileKind::Directory => Ok(file),
                _ => self.directory(root, entry),
            },
        }
    }

    /// The root of the checkout that holds `path`, if it lies in one.
    pub fn checkout_root<'p>(&self, path: &'p Path) -> Option<&'p Path> {
        self.remotes.checkout_of(path).map(|(root, _)| root)
    }

    /// Finds an entry that should be a directory, here or in a repository.
    pub(crate) fn directory(&self, root: &Path, entry: &Word) -> Result<Located> {
        let Some(directory) = RemoteDirectory::parse(entry) else { return self.locate(root, entry) };
        // A repository from elsewhere must not learn what this machine's own repositories hold.
        let is_local = |url: &str| url.starts_with("file://");
        if is_local(directory.repository.url())
            && self.remotes.checkout_of(root).is_some_and(|(_, name)| !is_local(&name))
        {
            return Err(Diagnostic::error(
                entry.span,
                "a remote base cannot name a repository on this machine",
            ));
        }
        match self.locate(root, entry) {
            // Without a colon, as in `app@v2/overlays/prod`, git would look for no host.
            Ok(local) if !directory.repository.url().contains(':') => Ok(local),
            Ok(_) => self.checkout(&directory, entry).map_err(|error| {
                error.with_help("to name the local directory instead, start the entry with `./`")
            }),
            Err(_) => self.checkout(&directory, entry),
        }
    }

    /// Fetches the URLs among `entries` side by side. Their failures are met again when they are loaded.
    pub(crate) fn prefetch(&self, entries: &[&Word], find: impl Fn(&Word) -> Result<Located> + Sync) {
        let urls: Vec<&Word> = entries.iter().copied().filter(|entry| is_url(entry)).collect();
        if urls.len() < 2 || self.remotes.remote.is_none() {
            return;
        }
        let next = AtomicUsize::new(0);
        let work = || {
            while let Some(entry) = urls.get(next.fetch_add(1, Relaxed)) {
                if with_stack(|| find(entry)).is_err() {
                    next.store(urls.len(), Relaxed);
                }
            }
        };
        std::thread::scope(|scope| {
            for _ in 0..urls.len().min(FETCHES_AT_ONCE) {
                // Without a thread the entry is fetched in its turn.
                let _ = std::thread::Builder::new().spawn_scoped(scope, work);
            }
        });
    }

    /// An `https` URL may be either. The likelier is tried first.
    fn file_or_checkout(
        &self,
        file: &RemoteFile,
        directory: &RemoteDirectory,
        entry: &Word,
    ) -> Result<Located> {
        let download =
            || self.download(file, entry.span).and_then(|found| self.objects(&found).map(|_| found));
        let checkout = || self.checkout(directory, entry);
        let address = entry.split('?').next().unwrap_or_default();
        let is_manifest = [".yaml", ".yml", ".json"].iter().any(|end| address.ends_with(end));
        let repository_first = directory.unmistakable && !is_manifest;
        let attempt = |as_repository| if as_repository { checkout() } else { download() };
        let first = match attempt(repository_first) {
            Err(error) if error.tag() != Tag::Timeout => error,
            settled => return settled,
        };
        attempt(!repository_first).map_err(|second| {
            if repository_first || is_manifest || first.message() == second.message() {
                return first;
            }
            second.with_note(format!("it is not a file of objects either: {}", first.message()))
        })
    }

    pub(super) fn download(&self, file: &RemoteFile, span: Span) -> Result<Located> {
        let fetched = self.remotes.remote(span)?.download(file);
        let bytes =
            fetched.map_err(|failure| failed(span, &format!("download `{file}`"), &failure, file.url()))?;
        let path = PathBuf::from(BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(file.url())));
        let kind = FileKind::File(bytes.len() as u64);
        self.remotes.downloads.insert(path.clone(), (file.clone(), bytes));
        Ok(Located { path, kind, span })
    }

    fn checkout(&self, directory: &RemoteDirectory, entry: &Word) -> Result<Located> {
        let (RemoteDirectory { repository, path, .. }, span) = (directory, entry.span);
        if repository.reference().is_some_and(|reference| reference.starts_with('-')) {
            return Err(Diagnostic::error(span, "a `ref` cannot start with `-`"));
        }
        if path.components().next() == Some(Component::ParentDir) {
            return Err(outside(path, span));
        }
        let root = self.remotes.remote(span)?.checkout(repository).map_err(|failure| {
            let error = failed(span, &format!("fetch `{repository}`"), &failure, entry);
            let is_short_id =
                |id: &str| (7..40).contains(&id.len()) && id.bytes().all(|b| b.is_ascii_hexdigit());
            match repository.reference().is_some_and(is_short_id) {
                true => error.with_help("git can fetch a commit only by its full id"),
                false => error,
            }
        })?;
        let root = self.fs.canonicalize(&root).map_err(|error| self.unreadable(&root, span, error))?;
        self.remotes.checkouts.get_or_init(Memo::default).insert(root.clone(), repository.to_string().into());
        let found = self
            .locate_path(&root, path, span)
            .map_err(|error| error.with_note(format!("in `{repository}`")))?;
        if found.kind != FileKind::Directory {
            let message =
                format!("`{}` is a file, but only a directory of a repository can be named", path.display());
            return Err(Diagnostic::error(span, message));
        }
        Ok(found)
    }

    /// Refuses a `path` that leaves the checkout of `root`. It need not exist, so that a
    /// repository cannot learn from the errors what does.
    pub fn confine(&self, root: &Path, path: &Path, written: &Path, span: Span) -> Result<()> {
        let Some((checkout, _)) = self.remotes.checkout_of(root) else {
            return self.refuse_cached(path, written, span);
        };
        match path.ancestors().find_map(|part| self.fs.canonicalize(part).ok()) {
            Some(real) if real.starts_with(checkout) && path.starts_with(checkout) => Ok(()),
            _ => Err(outside(written, span)),
        }
    }

    /// Refuses a `path` into the cache, by which a kustomization could read a repository that its
    /// server would not give to this caller.
    pub(super) fn refuse_cached(&self, path: &Path, written: &Path, span: Span) -> Result<()> {
        let cache = self.remotes.cache.get_or_init(|| {
            let directory = self.remotes.remote.as_ref()?.cache_directory()?;
            Some(self.fs.canonicalize(&directory).unwrap_or(directory))
        });
        if cache.as_ref().is_some_and(|cache| is_within(path, cache))
            && self.remotes.checkout_of(path).is_none()
        {
            let message = format!("`{}` leads into the cache of remote bases", written.display());
            return Err(Diagnostic::error(span, message).with_help("name the repository by its URL"));
        }
        Ok(())
    }

    /// Refuses a `directory` from which a link leaves the checkout of `root`. Helm follows links.
    pub fn confine_links(&self, root: &Path, directory: &Path, span: Span) -> Result<()> {
        if self.remotes.checkout_of(root).is_none() {
            let Ok(real) = self.fs.canonicalize(directory) else { return Ok(()) };
            return self.refuse_cached(&real, &relative(root, directory), span);
        }
        let (mut paths, mut entered) = (vec![directory.to_owned()], HashSet::default());
        while let Some(path) = paths.pop() {
            self.confine(root, &path, &relative(root, &path), span)?;
            if let Some(real) = self.fs.canonicalize(&path).ok().filter(|real| entered.insert(real.clone())) {
                paths.extend(self.fs.read_dir(&real).unwrap_or_default().iter().map(|name| real.join(name)));
            }
        }
        Ok(())
    }
}

fn outside(written: &Path, span: Span) -> Diagnostic {
    Diagnostic::error(span, format!("`{}` leads outside the repository", written.display()))
}

fn failed(span: Span, action: &str, failure: &FetchError, url: &str) -> Diagnostic {
    let words = scrub(&failure.reason, url);
    let mut lines = words.lines().map(str::trim).filter(|line| !line.is_empty());
    let error =
        Diagnostic::error(span, format!("cannot {action}: {}", lines.next().unwrap_or("no reason given")));
    let cause = match failure.failure {
        FetchFailure::TimedOut => Tag::Timeout,
        FetchFailure::Offline => Tag::Offline,
        FetchFailure::NotFound | FetchFailure::Other => Tag::Input,
    };
    lines.fold(error.tagged(cause).needs(failure.setting.clone()), Diagnostic::with_note)
}
