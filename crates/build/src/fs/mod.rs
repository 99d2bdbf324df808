//! The files that a build reads: on disk, or in memory.

#[cfg(unix)]
mod pipe;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::{self, Read};
use std::ops::Bound;
use std::path::{Path, PathBuf};

use krustomize_core::path::join;

/// What a path names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FileKind {
    /// Something to read, and its size in bytes if that is known, or else zero.
    File(u64),
    /// A directory.
    Directory,
    /// A symbolic link.
    Symlink,
}

/// Read access to a tree of files. Every path that an [`Engine`](crate::Engine) passes is absolute.
pub trait FileSystem: Send + Sync {
    /// The directory that relative paths start from, and that messages are relative to.
    fn current_dir(&self) -> io::Result<PathBuf>;

    /// What `path` names, without following a link in its last component.
    fn kind(&self, path: &Path) -> io::Result<FileKind>;

    /// `path` with all symbolic links resolved.
    fn canonicalize(&self, path: &Path) -> io::Result<PathBuf>;

    /// Opens a file.
    fn open(&self, path: &Path) -> io::Result<Box<dyn Read + '_>>;

    /// The same for a file that [`kind`](Self::kind) has given a size above zero, and which is thus no pipe.
    fn open_regular(&self, path: &Path) -> io::Result<Box<dyn Read + '_>> {
        self.open(path)
    }

    /// The names in a directory, in any order.
    fn read_dir(&self, path: &Path) -> io::Result<Vec<OsString>>;
}

/// The machine's own files.
#[derive(Clone, Copy, Debug, Default)]
pub struct Disk;

impl Disk {
    /// The same files, with the absolute path `directory` in place of the process's current directory.
    pub fn seen_from(directory: PathBuf) -> impl FileSystem + 'static {
        DiskFrom(directory)
    }

    /// Like [`std::fs::read`], but it fails on a named pipe that no program writes to.
    pub fn read(path: &Path) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        Self.open(path)?.read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}

impl FileSystem for Disk {
    fn current_dir(&self) -> io::Result<PathBuf> {
        std::env::current_dir()
    }

    fn kind(&self, path: &Path) -> io::Result<FileKind> {
        let metadata = std::fs::symlink_metadata(path)?;
        Ok(match metadata.file_type() {
            kind if kind.is_symlink() => FileKind::Symlink,
            kind if kind.is_dir() => FileKind::Directory,
            kind if kind.is_file() => FileKind::File(metadata.len()),
            _ => FileKind::File(0),
        })
    }

    fn canonicalize(&self, path: &Path) -> io::Result<PathBuf> {
        std::fs::canonicalize(path)
    }

    fn open(&self, path: &Path) -> io::Result<Box<dyn Read + '_>> {
        #[cfg(unix)]
        return pipe::open(path);
        #[cfg(not(unix))]
        return Ok(Box::new(std::fs::File::open(path)?));
    }

    #[cfg(unix)]
    fn open_regular(&self, path: &Path) -> io::Result<Box<dyn Read + '_>> {
        Ok(Box::new(pipe::open_without_waiting(path)?))
    }

    fn read_dir(&self, path: &Path) -> io::Result<Vec<OsString>> {
        std::fs::read_dir(path)?.map(|entry| Ok(entry?.file_name())).collect()
    }
}

struct DiskFrom(PathBuf);

impl FileSystem for DiskFrom {
    fn current_dir(&self) -> io::Result<PathBuf> {
        Ok(self.0.clone())
    }

    fn kind(&self, path: &Path) -> io::Result<FileKind> {
        Disk.kind(path)
    }

    fn canonicalize(&self, path: &Path) -> io::Result<PathBuf> {
        Disk.canonicalize(path)
    }

    fn open(&self, path: &Path) -> io::Result<Box<dyn Read + '_>> {
        Disk.open(path)
    }

    fn read_dir(&self, path: &Path) -> io::Result<Vec<OsString>> {
        Disk.read_dir(path)
    }
}

/// Files that are held in memory, below the current directory `/`.
#[derive(Clone, Debug, Default)]
pub struct Memory(BTreeMap<PathBuf, Vec<u8>>);

impl Memory {
    /// Adds or replaces a file. Its directories come into being with it.
    pub fn insert(&mut self, path: impl AsRef<Path>, content: impl Into<Vec<u8>>) {
        self.0.insert(join(Path::new("/"), path.as_ref()), content.into());
    }

    fn below<'a>(&'a self, directory: &'a Path) -> impl Iterator<Item = &'a Path> {
        let after = self.0.range::<Path, _>((Bound::Excluded(directory), Bound::Unbounded));
        after.map_while(move |(path, _)| path.strip_prefix(directory).ok())
    }
}

impl<P: AsRef<Path>, C: Into<Vec<u8>>> FromIterator<(P, C)> for Memory {
    fn from_iter<I: IntoIterator<Item = (P, C)>>(files: I) -> Self {
        let mut memory = Self::default();
        for (path, content) in files {
            memory.insert(path, content);
        }
        memory
    }
}

impl FileSystem for Memory {
    fn current_dir(&self) -> io::Result<PathBuf> {
        Ok("/".into())
    }

    fn kind(&self, path: &Path) -> io::Result<FileKind> {
        match self.0.get(path) {
            Some(content) => Ok(FileKind::File(content.len() as u64)),
            None if self.below(path).next().is_some() => Ok(FileKind::Directory),
            None => Err(io::ErrorKind::NotFound.into()),
        }
    }

    fn canonicalize(&self, path: &Path) -> io::Result<PathBuf> {
        self.kind(path).map(|_| path.to_owned())
    }

    fn open(&self, path: &Path) -> io::Result<Box<dyn Read + '_>> {
        Ok(Box::new(self.0.get(path).ok_or(io::ErrorKind::NotFound)?.as_slice()))
    }

    fn read_dir(&self, path: &Path) -> io::Result<Vec<OsString>> {
        let mut names: Vec<OsString> =
            self.below(path).filter_map(|rest| Some(rest.iter().next()?.into())).collect();
        names.dedup();
        Ok(names)
    }
}
