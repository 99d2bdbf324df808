//! Unpacks a `.tar.gz` that nobody vouches for.

use std::cell::Cell;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Component, Path};

use flate2::read::MultiGzDecoder;
use tar::{Archive, EntryType};

const MAX_ENTRIES: usize = 200_000;
const MAX_DEPTH: usize = 100;

/// The tar reader holds a long name or other extended header in memory.
const MAX_HEADER_BYTES: u64 = 1 << 20;

pub(super) fn too_large(max_bytes: u64) -> String {
    format!("it is larger than {} MiB, the value of `--max-artifact-mib`", max_bytes >> 20)
}

/// Writes the files of `gzipped` below `root`, which is empty. With no links, no path can lead out of it.
pub(super) fn unpack(gzipped: impl Read, root: &Path, max_bytes: u64) -> io::Result<()> {
    let (used, allowed) = (Cell::new(0), Cell::new(MAX_HEADER_BYTES));
    let mut archive =
        Archive::new(Metered { inner: MultiGzDecoder::new(gzipped), used: &used, allowed: &allowed });
    for (count, entry) in archive.entries()?.enumerate() {
        let mut entry = entry?;
        let end = used.get().saturating_add(entry.size());
        if end > max_bytes {
            return Err(io::Error::other(too_large(max_bytes)));
        }
        if count == MAX_ENTRIES {
            return Err(io::Error::other(format!("it has more than {MAX_ENTRIES} entries")));
        }
        allowed.set(end + MAX_HEADER_BYTES);
        let path = entry.path()?.into_owned();
        write(&mut entry, root, &path)
            .map_err(|error| io::Error::other(format!("the entry `{}`: {error}", path.display())))?;
    }
    // The gzip stream must end too. What follows it, such as bsdtar's padding, is of no concern.
    match io::copy(&mut archive.into_inner().inner.take(MAX_HEADER_BYTES), &mut io::sink()) {
        Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Err(cut_short()),
        _ => Ok(()),
    }
}

fn cut_short() -> io::Error {
    io::Error::other("the archive is cut short")
}

fn write(entry: &mut tar::Entry<impl Read>, root: &Path, path: &Path) -> io::Result<()> {
    if !path.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
        return Err(io::Error::other("its path leads outside the artifact"));
    }
    if path.components().count() > MAX_DEPTH {
        return Err(io::Error::other(format!("its path has more than {MAX_DEPTH} parts")));
    }
    let target = root.join(path);
    match entry.header().entry_type() {
        EntryType::Directory => fs::create_dir_all(target),
        EntryType::Regular => {
            fs::create_dir_all(target.parent().unwrap_or(root))?;
            io::copy(entry, &mut File::create(target)?).map(drop)
        }
        // `git archive` puts the commit's id in one.
        EntryType::XGlobalHeader => Ok(()),
        // Flux skips them too.
        EntryType::Symlink => Ok(()),
        EntryType::Link => Err(io::Error::other("it is a hard link")),
        _ => Err(io::Error::other("it is neither a file nor a directory")),
    }
}

/// Counts what is read, and fails beyond what is allowed.
///
/// It also fails at the end of its input. A whole archive has a mark before that, where the tar reader
/// stops. One without it might still build, to fewer objects, and the rest would be pruned.
struct Metered<'a, R> {
    inner: R,
    used: &'a Cell<u64>,
    allowed: &'a Cell<u64>,
}

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.used.get() > self.allowed.get() {
            return Err(io::Error::other("an entry's header is too large"));
        }
        let read = match self.inner.read(buffer) {
            Ok(0) if !buffer.is_empty() => return Err(cut_short()),
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => return Err(cut_short()),
            read => read?,
        };
        self.used.update(|used| used + read as u64);
        Ok(read)
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use flate2::Compression;
    use flate2::write::GzEncoder;
    use tar::{Builder, Header};

    use super::*;

    /// Sets each name directly, since the builder would refuse the bad ones.
    fn tar(entries: &[(EntryType, &str, &[u8])]) -> Vec<u8> {
        let mut builder = Builder::new(Vec::new());
        for &(kind, name, content) in entries {
            let mut header = Header::new_gnu();
            header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
            header.set_entry_type(kind);
            header.set_size(content.len() as u64);
            header.set_cksum();
            builder.append(&header, content).expect("in memory");
        }
        builder.into_inner().expect("in memory")
    }

    fn gzip(tar: &[u8]) -> Vec<u8> {
        let mut gzip = GzEncoder::new(Vec::new(), Compression::fast());
        gzip.write_all(tar).and_then(|()| gzip.finish()).expect("in memory")
    }

    fn unpacked(tar: &[u8]) -> io::Result<tempfile::TempDir> {
        let outer = tempfile::tempdir()?;
        fs::create_dir(outer.path().join("root"))?;
        let result = unpack(&gzip(tar)[..], &outer.path().join("root"), 4 << 20);
        assert!(fs::read_dir(outer.path())?.flatten().all(|entry| entry.file_name() == "root"));
        result.map(|()| outer)
    }

    fn refusal(tar: &[u8]) -> String {
        unpacked(tar).expect_err("a refusal").to_string()
    }

    #[test]
    fn files_need_no_entries_for_their_directories() -> io::Result<()> {
        let outer = unpacked(&tar(&[
            (EntryType::XGlobalHeader, "pax_global_header", b"13 comment=a\n"),
            (EntryType::Directory, "./", b""),
            (EntryType::Regular, "./a/b/c.yaml", b"text"),
        ]))?;
        assert_eq!(fs::read(outer.path().join("root/a/b/c.yaml"))?, b"text");
        Ok(())
    }

    #[test]
    fn nothing_leads_outside() {
        for name in ["../out", "a/../../out", "/out"] {
            let message = refusal(&tar(&[(EntryType::Regular, name, b"")]));
            assert_eq!(message, format!("the entry `{name}`: its path leads outside the artifact"));
        }
        assert_eq!(refusal(&tar(&[(EntryType::Link, "a", b"")])), "the entry `a`: it is a hard link");
        assert!(refusal(&tar(&[(EntryType::Fifo, "a", b"")])).contains("neither a file"));
    }

    #[test]
    fn sizes_are_limited() {
        let large = vec![b'a'; 3 << 20];
        let files = tar(&[(EntryType::Regular, "a", &large), (EntryType::Regular, "b", &large)]);
        assert!(refusal(&files).starts_with("it is larger than 4 MiB"));
        let name = tar(&[(EntryType::GNULongName, "name", &large), (EntryType::Regular, "a", b"")]);
        assert_eq!(refusal(&name), "an entry's header is too large");
    }

    #[test]
    fn a_symbolic_link_is_skipped() -> io::Result<()> {
        let links = [(EntryType::Symlink, "a", &b""[..]), (EntryType::Symlink, "b", b"")];
        let outer = unpacked(&tar(&[links[0], links[1], (EntryType::Regular, "b/c", b"")]))?;
        assert!(outer.path().join("root/a").symlink_metadata().is_err());
        assert!(outer.path().join("root/b").symlink_metadata()?.is_dir());
        Ok(())
    }

    #[test]
    fn a_tar_that_is_cut_short_is_refused_even_between_entries() {
        let whole = tar(&[(EntryType::Regular, "a", &[b'a'; 500]), (EntryType::Regular, "b", &[b'b'; 500])]);
        assert_eq!(refusal(&whole[..1000]), "the entry `a`: the archive is cut short");
        for length in [0, 100, 1020, 1024, 1100, 2048] {
            assert_eq!(refusal(&whole[..length]), "the archive is cut short", "{length}");
        }
    }

    #[test]
    fn a_gzip_stream_must_be_whole_but_may_be_padded() -> io::Result<()> {
        let (whole, root) = (gzip(&tar(&[(EntryType::Regular, "a", b"text")])), tempfile::tempdir()?);
        for length in 0..whole.len() {
            let message = unpack(&whole[..length], root.path(), 1 << 20).expect_err("a refusal").to_string();
            assert!(message.ends_with("the archive is cut short"), "{length}: {message}");
        }
        unpack(&[whole, vec![0; 512]].concat()[..], root.path(), 1 << 20)
    }
}
