//! Finds and reads the files that kustomizations name, within the load restrictions.

mod decrypt;
mod kustomization;
mod lasting;
mod memo;
mod objects;
mod patterns;
mod reader;
mod remote;
mod repeats;

use std::ffi::{OsStr, OsString};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use krustomize_core::path::{is_within, join, relative};
use krustomize_core::{Code, Diagnostic, Result, Setting, Sink, Suggestion, nearest, with_stack};
use krustomize_kustomization::{RemoteFile, Word, is_url};
use krustomize_patch::Differences;
use krustomize_yaml::{Budget, Source, Sources, Span, decode};

use crate::fs::{FileKind, FileSystem};
use crate::limits;
use crate::workers::Workers;
pub use decrypt::{DecryptError, Decryptor, Purpose};
pub use kustomization::KustomizationFile;
pub use lasting::ParsedFiles;
pub(crate) use memo::Memo;
pub use objects::Parsed;
pub use reader::Reader;
use remote::Remotes;
pub use repeats::Repeats;
pub(crate) use repeats::refuse_surviving_repeats;

/// Which files a kustomization may read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum LoadRestrictor {
    /// Those in or below its own directory, once symbolic links are resolved.
    #[default]
    RootOnly,
    /// Any.
    None,
}

/// A file or directory that exists, with its links resolved.
#[derive(Clone, Debug)]
pub struct Located {
    /// Its absolute path. A download has a made-up relative one.
    pub path: PathBuf,
    /// What it is.
    pub kind: FileKind,
    /// The entry that named it.
    pub span: Span,
}

impl Located {
    /// The size that a file is said to have.
    pub(crate) fn size(&self) -> usize {
        if let FileKind::File(size) = self.kind { usize::try_from(size).unwrap_or(usize::MAX) } else { 0 }
    }

    /// What it is remembered by. A resolved path has one spelling, and text hashes faster than components.
    pub(crate) fn key(&self) -> &OsStr {
        self.path.as_os_str()
    }
}

/// Finds and reads files for an [`Engine`](crate::Engine), and keeps what it has parsed.
///
/// It applies the load restrictor, confines remote checkouts and fetches URLs. Its diagnostics have yet to be
/// [placed](Diagnostic::placed).
pub struct Loader {
    fs: Box<dyn FileSystem>,
    restrictor: LoadRestrictor,
    current_dir: io::Result<PathBuf>,
    pub(crate) sources: Arc<Sources>,
    pub(crate) differences: Arc<Differences>,
    pub(crate) workers: Arc<Workers>,
    pub(crate) budget: Budget,
    pub(crate) remotes: Remotes,
    pub(crate) decryptor: Option<Arc<dyn Decryptor>>,
    pub(crate) lasting: Option<ParsedFiles>,
    /// Directories that are known to have no link in their path.
    real_directories: Memo<OsString, ()>,
    parsed: Memo<OsString, Arc<Parsed>>,
    kustomizations: Memo<OsString, Arc<KustomizationFile>>,
}

impl Loader {
    pub(crate) fn new(
        fs: Box<dyn FileSystem>,
        restrictor: LoadRestrictor,
        workers: Workers,
        budget: Budget,
    ) -> Self {
        Self {
            current_dir: fs.current_dir(),
            fs,
            restrictor,
            sources: Arc::default(),
            differences: Arc::default(),
            workers: Arc::new(workers),
            budget,
            remotes: Remotes::default(),
            decryptor: None,
            lasting: None,
            real_directories: Memo::default(),
            parsed: Memo::default(),
            kustomizations: Memo::default(),
        }
    }

    /// Goes on from `earlier`, which has read other text in the files at the real paths `edited`.
    pub(crate) fn take_over(&mut self, earlier: &Self, edited: &[PathBuf]) {
        self.sources = Arc::clone(&earlier.sources);
        self.differences = Arc::clone(&earlier.differences);
        let is_kept = |path: &OsString| edited.iter().all(|file| !is_within(file, path.as_ref()));
        self.parsed = earlier.parsed.filter_map(|path, parsed| is_kept(path).then(|| Arc::clone(parsed)));
        self.kustomizations =
            earlier.kustomizations.filter_map(|path, file| is_kept(path).then(|| Arc::clone(file)));
    }

    /// Every text that has been read. The spans of its nodes lie in these.
    pub fn sources(&self) -> &Arc<Sources> {
        &self.sources
    }

    /// Where kustomize would have something else in those nodes.
    pub fn differences(&self) -> &Differences {
        &self.differences
    }

    /// Maps `items` in order, on several threads if enough has been read to make that worth it.
    pub fn map<T: Sync, R: Send>(&self, items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
        self.workers.map(items, |item| with_stack(|| work(item)))
    }

    /// Fails if objects of this `size` pass the budget once the parts that they share are written out.
    pub(crate) fn check_size(&self, size: usize, span: Span) -> Result<()> {
        Ok(self.budget.check(size).map_err(|kind| kind.at(span))?)
    }

    /// The files that it reads.
    pub fn files(&self) -> &dyn FileSystem {
        &*self.fs
    }

    /// `path` as messages show it.
    pub fn display(&self, path: &Path) -> String {
        self.remotes
            .display(path)
            .unwrap_or_else(|| krustomize_core::text::path_to_string(&self.relative(path)))
    }

    /// `path` as seen from the current directory.
    pub(crate) fn relative(&self, path: &Path) -> PathBuf {
        self.current_dir.as_ref().map_or_else(|_| path.to_owned(), |base| relative(base, path))
    }

    /// Finds the directory that the caller wants built, here or in a repository.
    pub fn locate_top(&self, path: &Path) -> Result<Located> {
        let top = match (path.to_str().filter(|text| is_url(text)), &self.current_dir) {
            (Some(url), Ok(base)) => self.directory(base, &Word::new(url, Span::NONE)),
            _ => self.locate_argument(path),
        }?;
        if top.kind != FileKind::Directory {
            return Err(Diagnostic::unplaced(format!(
                "`{}` is a file, not a directory",
                self.display(&top.path)
            )));
        }
        Ok(top)
    }

    /// Finds a path that the caller gave.
    pub fn locate_argument(&self, path: &Path) -> Result<Located> {
        self.locate_named(path, Span::NONE)
    }

    /// Finds a path that the caller gave, and that is named at `span`.
    pub(crate) fn locate_named(&self, path: &Path, span: Span) -> Result<Located> {
        let base = match &self.current_dir {
            Ok(base) => base,
            Err(_) if path.is_absolute() => path,
            Err(error) => {
                return Err(Diagnostic::error(
                    Span::NONE,
                    format!("cannot find the current directory: {error}"),
                ));
            }
        };
        self.locate_path(base, path, span)
    }

    /// Finds `entry` from `root`, a directory whose own links are resolved.
    pub fn locate(&self, root: &Path, entry: &Word) -> Result<Located> {
        if entry.is_empty() {
            return Err(Diagnostic::error(entry.span, "expected a path, but this entry is empty"));
        }
        self.locate_path(root, Path::new(entry.as_str()), entry.span)
    }

    /// Finds the path that is `written` at `span`, from `root`.
    pub fn locate_path(&self, root: &Path, written: &Path, span: Span) -> Result<Located> {
        let path = join(root, written);
        self.confine(root, &path, written, span)?;
        match self.resolve(root, &path) {
            Ok((path, kind)) => {
                self.refuse_cached(&path, written, span).map(|()| Located { path, kind, span })
            }
            // Shown as a path, a URL would lose a slash, and with it the masking of its credentials.
            Err(_) if written.to_string_lossy().contains("://") => Err(Diagnostic::error(
                span,
                format!("`{}` is not a URL that this field accepts", written.display()),
            )
            .with_help(
                "a remote directory is written like `https://host/org/repo//path?ref=v1`, \
                     and a remote file needs an `http` or `https` URL",
            )),
            Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
                Err(self.not_found(&path, written, span))
            }
            Err(error) => Err(self.unreadable(&path, span, error)),
        }
    }

    /// Resolves links, looking only at the components that are not known to be real directories.
    fn resolve(&self, root: &Path, path: &Path) -> io::Result<(PathBuf, FileKind)> {
        let kind = self.fs.kind(path)?;
        if kind != FileKind::Symlink && path.parent().is_none_or(|parent| self.is_real(root, parent)) {
            return Ok((path.to_owned(), kind));
        }
        let path = self.fs.canonicalize(path)?;
        let kind = self.fs.kind(&path)?;
        Ok((path, kind))
    }

    fn is_real(&self, root: &Path, directory: &Path) -> bool {
        if self.real_directories.get(directory.as_os_str()).is_some() || is_within(root, directory) {
            return true;
        }
        let real = matches!(self.fs.kind(directory), Ok(FileKind::Directory))
            && directory.parent().is_none_or(|parent| self.is_real(root, parent));
        if real {
            self.real_directories.insert(directory.into(), ());
        }
        real
    }

    fn not_found(&self, path: &Path, written: &Path, span: Span) -> Diagnostic {
        let error = Diagnostic::error(span, format!("`{}` does not exist", written.display()));
        if written.to_string_lossy().contains('*') {
            return error.with_help("nothing matches it, or this field takes no pattern");
        }
        let nearest = path.ancestors().find_map(|missing| {
            let mut names = self.fs.read_dir(missing.parent()?).ok()?;
            names.sort();
            let given = missing.file_name()?.to_str()?;
            let near = nearest(given, names.iter().filter_map(|name| name.to_str()));
            Some(near.map(|near| {
                written
                    .iter()
                    .map(|part| if part == given { near.as_ref() } else { part })
                    .collect::<PathBuf>()
            }))
        });
        match nearest.flatten() {
            Some(near) => {
                error.suggesting(Suggestion::respell(&written.to_string_lossy(), &near.to_string_lossy()))
            }
            None => error,
        }
    }

    fn unreadable(&self, path: &Path, span: Span, error: io::Error) -> Diagnostic {
        Diagnostic::error(span, format!("cannot read `{}`: {error}", self.display(path)))
            .caused_by(error.into())
    }

    /// Finds the file `entry`, which the kustomization in `root` must be allowed to read.
    pub fn file(&self, root: &Path, entry: &Word) -> Result<Located> {
        if let Some(file) = RemoteFile::parse(entry) {
            return self.download(&file, entry.span);
        }
        let located = self.locate(root, entry)?;
        if located.kind == FileKind::Directory {
            return Err(Diagnostic::error(entry.span, format!("`{entry}` is a directory, not a file")));
        }
        self.check_restriction(root, &located, entry)?;
        Ok(located)
    }

    /// Fails unless the kustomization in `root` may read `file`, which it names as `entry`.
    pub fn check_restriction(&self, root: &Path, file: &Located, entry: &str) -> Result<()> {
        if is_within(&file.path, root) || self.remotes.download_at(&file.path).is_some() {
            return Ok(());
        }
        let is_remote = self.remotes.checkout_of(root).is_some();
        if self.restrictor == LoadRestrictor::None && !is_remote {
            return Ok(());
        }
        let how = if join(root, entry.as_ref()).starts_with(root) { "links to a file" } else { "is" };
        let error =
            Diagnostic::error(file.span, format!("`{entry}` {how} outside the kustomization's directory"));
        Err(if is_remote {
            error.with_help("no setting lifts this rule for a remote base")
        } else {
            error.with_help("include a directory that has a kustomization").needs(Setting::LoadRestrictor)
        })
    }

    /// The names in a directory, and the directories among them that are neither hidden nor links.
    pub fn list(&self, directory: &Located) -> Result<(Vec<OsString>, Vec<Located>)> {
        let Located { path, span, .. } = directory;
        let names = self.names_in(directory)?;
        let visible = names
            .iter()
            .filter(|name| !name.as_encoded_bytes().starts_with(b"."))
            .map(|name| path.join(name));
        let directories = visible.filter(|path| matches!(self.fs.kind(path), Ok(FileKind::Directory)));
        let directories =
            directories.map(|path| Located { path, kind: FileKind::Directory, span: *span }).collect();
        Ok((names, directories))
    }

    /// The names in a directory, in order.
    pub fn names_in(&self, Located { path, span, .. }: &Located) -> Result<Vec<OsString>> {
        let mut names = self.fs.read_dir(path).map_err(|error| self.unreadable(path, *span, error))?;
        names.sort();
        Ok(names)
    }

    /// The YAML and JSON files at or below `located`, in order. Links to directories are not entered.
    pub fn manifests_below(&self, located: Located) -> Result<Vec<Located>> {
        if located.kind != FileKind::Directory {
            return Ok(vec![located]);
        }
        let (names, directories) = self.list(&located)?;
        let is_manifest =
            |name: &&Path| name.extension().is_some_and(|end| end == "yaml" || end == "yml" || end == "json");
        let names = names.iter().map(Path::new).filter(is_manifest);
        let mut files = names
            .map(|name| self.locate_path(&located.path, name, located.span))
            .collect::<Result<Vec<_>>>()?;
        files.retain(|file| file.kind != FileKind::Directory);
        for directory in directories {
            files.extend(self.manifests_below(directory)?);
        }
        Ok(files)
    }

    /// The content of a file.
    pub fn bytes(&self, file: &Located) -> Result<Vec<u8>> {
        let too_large = || {
            let message =
                format!("`{}` is larger than {} MB", self.display(&file.path), limits::FILE_BYTES >> 20);
            Err(Diagnostic::error(file.span, message))
        };
        let size = file.size();
        if size as u64 > limits::FILE_BYTES {
            return too_large();
        }
        self.budget.check(size).map_err(|kind| kind.at(file.span))?;
        if let Some((_, bytes)) = self.remotes.download_at(&file.path) {
            self.workers.expect(bytes.len());
            return Ok(bytes.to_vec());
        }
        let reader = if size > 0 { self.fs.open_regular(&file.path) } else { self.fs.open(&file.path) };
        match reader.and_then(|reader| read_whole(reader, size)) {
            Ok(bytes) if bytes.len() as u64 > limits::FILE_BYTES => too_large(),
            Ok(bytes) => {
                // Opening a file costs about as much as parsing this many bytes.
                self.workers.expect(bytes.len() + 256);
                Ok(bytes)
            }
            Err(error) => Err(self.unreadable(&file.path, file.span, error)),
        }
    }

    /// The text of a file. `sink` gets a note if it is saved in a way that kustomize misreads.
    pub fn text(&self, file: &Located, sink: &Sink) -> Result<Arc<Source>> {
        self.decode(self.display(&file.path), self.bytes(file)?, sink)
    }

    /// The same for `bytes`, which messages will call `name`.
    pub fn decode(&self, name: String, bytes: Vec<u8>, sink: &Sink) -> Result<Arc<Source>> {
        self.decode_with(Sources::add, name, bytes, sink)
    }

    fn decode_with(
        &self,
        add: fn(&Sources, String, String) -> Arc<Source>,
        name: String,
        bytes: Vec<u8>,
        sink: &Sink,
    ) -> Result<Arc<Source>> {
        match decode(bytes) {
            Ok(decoded) => {
                let source = add(&self.sources, name, decoded.text);
                if decoded.beyond_kustomize {
                    let message = "this file is in UTF-16, or has CR line ends";
                    sink.push(Diagnostic::coded(Code::WholeInput, source.span(0), message));
                }
                Ok(source)
            }
            Err((kind, readable)) => {
                let end = readable.len();
                let start = self.sources.add(name, readable);
                // The rest, which cannot be read, may say that it is a Secret.
                start.conceal();
                Err(kind.at(start.span(end)).into())
            }
        }
    }
}

/// Reads a file that is said to have `size` bytes, up to one byte past the limit.
fn read_whole(mut reader: impl Read, size: usize) -> io::Result<Vec<u8>> {
    let room = size + 1;
    let mut bytes = Vec::with_capacity(room);
    // If a small file gives its size when asked for more, no further call need confirm its end.
    if size < 8 << 10 {
        bytes.resize(room, 0);
        let length = match reader.read(&mut bytes) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => 0,
            length => length?,
        };
        bytes.truncate(length);
        if length == size && length > 0 {
            return Ok(bytes);
        }
    }
    reader.take(limits::FILE_BYTES + 1 - bytes.len() as u64).read_to_end(&mut bytes)?;
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_read_whole_whatever_size_it_is_said_to_have() {
        for length in [0, 1, 100, 9000, 70_000] {
            let content = vec![b'x'; length];
            for size in [0, 1, 99, 100, 101, 9000, 80_000] {
                assert_eq!(read_whole(&content[..], size).expect("it is in memory"), content, "{size}");
            }
        }
    }

    #[test]
    fn a_file_may_come_in_pieces() {
        let pieces = b"ab".chain(&b"cd"[..]);
        assert_eq!(read_whole(pieces, 4).expect("it is in memory"), b"abcd");
    }
}
