//! Hashes, measures and copies the files of a checkout.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::Path;

use sha2::{Digest, Sha256};
use walkdir::{DirEntry, WalkDir};

/// What most file systems round a file's size up to.
const BLOCK_BYTES: u64 = 4096;

/// A digest of the names and contents of the files and links of `checkout`, and of the file `extra`.
///
/// Times, owners and empty directories are left out, since the tools that save a CI job's cache lose them.
pub(super) fn digest(checkout: &Path, extra: Option<&Path>) -> io::Result<String> {
    let mut all = Sha256::new();
    for item in work_tree(checkout) {
        let item = item?;
        let (path, kind) = (item.path(), item.file_type());
        let (mode, content) = if kind.is_dir() {
            continue;
        } else if kind.is_symlink() {
            (b'l', Sha256::digest(fs::read_link(path)?.as_os_str().as_encoded_bytes()).into())
        } else if kind.is_file() {
            let file = File::open(path)?;
            (if is_executable(&file.metadata()?) { b'x' } else { b'f' }, digest_of_file(file)?)
        } else {
            return Err(io::Error::other("git writes only files and links"));
        };
        all.update(below(checkout, path)?.as_os_str().as_encoded_bytes());
        all.update([0, mode]);
        all.update(content);
    }
    if let Some(extra) = extra {
        all.update(digest_of_file(File::open(extra)?)?);
    }
    Ok(super::hex(&all.finalize()))
}

fn digest_of_file(file: File) -> io::Result<[u8; 32]> {
    let (mut reader, mut hasher) = (BufReader::with_capacity(64 << 10, file), Sha256::new());
    loop {
        let chunk = reader.fill_buf()?;
        if chunk.is_empty() {
            return Ok(hasher.finalize().into());
        }
        hasher.update(chunk);
        let length = chunk.len();
        reader.consume(length);
    }
}

#[cfg(unix)]
fn is_executable(metadata: &fs::Metadata) -> bool {
    std::os::unix::fs::MetadataExt::mode(metadata) & 0o100 != 0
}

#[cfg(not(unix))]
fn is_executable(_: &fs::Metadata) -> bool {
    false
}

/// About how much of the disk `directory` takes, as far as it can be read. It is never 0.
pub(super) fn size(directory: &Path) -> u64 {
    let lengths =
        WalkDir::new(directory).into_iter().filter_map(|item| Some(item.ok()?.metadata().ok()?.len()));
    lengths.map(|length| length.next_multiple_of(BLOCK_BYTES)).sum::<u64>().max(BLOCK_BYTES)
}

/// Copies `checkout`, except for its `.git`, into the directory `to`. Links stay links.
pub(super) fn copy(checkout: &Path, to: &Path) -> io::Result<()> {
    for item in work_tree(checkout) {
        let item = item?;
        let (from, to) = (item.path(), to.join(below(checkout, item.path())?));
        match item.file_type() {
            kind if kind.is_dir() => fs::create_dir(to)?,
            #[cfg(unix)]
            kind if kind.is_symlink() => std::os::unix::fs::symlink(fs::read_link(from)?, to)?,
            #[cfg(windows)]
            kind if kind.is_symlink() && from.is_dir() => {
                std::os::windows::fs::symlink_dir(fs::read_link(from)?, to)?
            }
            #[cfg(windows)]
            kind if kind.is_symlink() => std::os::windows::fs::symlink_file(fs::read_link(from)?, to)?,
            _ => drop(fs::copy(from, to)?),
        }
    }
    Ok(())
}

/// Everything in `checkout` except its `.git`, in a fixed order.
fn work_tree(checkout: &Path) -> impl Iterator<Item = Result<DirEntry, walkdir::Error>> {
    let walk = WalkDir::new(checkout).min_depth(1).sort_by_file_name().into_iter();
    walk.filter_entry(|item| item.depth() > 1 || item.file_name() != ".git")
}

pub(super) fn below<'p>(root: &Path, path: &'p Path) -> io::Result<&'p Path> {
    path.strip_prefix(root).map_err(io::Error::other)
}
