//! Git's own data in an entry, for the functions that ask git about their checkout.
//!
//! It is kept as an archive. Left in place it would make the entry a repository, which anybody could
//! fetch by a `file://` URL without asking its server.

use std::fs::{self, File};
use std::io::{self, BufReader, BufWriter, Write};
use std::path::Path;

use walkdir::WalkDir;

use super::tree::below;

pub(super) const ARCHIVE: &str = ".git/repository.tar";

/// The parts of a git directory that show who fetched it, or that repeat the checkout's files.
const LEFT_OUT: [&str; 3] = ["hooks", "lfs", "logs"];

/// The sections of git's settings that describe the repository. Others hold URLs with their credentials.
const KEPT_SECTIONS: [&str; 2] = ["[core]", "[extensions]"];

/// Leaves nothing in the `.git` of `checkout` but an archive of it.
pub(super) fn pack(checkout: &Path) -> io::Result<()> {
    let git = checkout.join(".git");
    let mut file = tempfile::Builder::new().make_in(checkout, |path| File::create_new(path))?;
    let mut archive = tar::Builder::new(BufWriter::new(&mut file));
    archive.follow_symlinks(false);
    let is_kept = |path: &Path| !LEFT_OUT.iter().any(|name| is_part(path, name));
    for item in WalkDir::new(&git).min_depth(1).into_iter().filter_entry(|item| is_kept(item.path())) {
        let item = item?;
        if is_part(item.path(), "config") {
            fs::write(item.path(), without_remotes(&String::from_utf8_lossy(&fs::read(item.path())?)))?;
        }
        archive.append_path_with_name(item.path(), below(&git, item.path())?)?;
    }
    archive.into_inner()?.flush()?;
    fs::remove_dir_all(&git)?;
    fs::create_dir(&git)?;
    file.persist(checkout.join(ARCHIVE))?;
    Ok(())
}

/// Makes the `.git` of `checkout` out of the archive of `entry`.
pub(super) fn unpack(entry: &Path, checkout: &Path) -> io::Result<()> {
    tar::Archive::new(BufReader::new(File::open(entry.join(ARCHIVE))?)).unpack(checkout.join(".git"))
}

/// Whether `path` is the part `name` of a git directory. A submodule or a branch may have that name too.
fn is_part(path: &Path, name: &str) -> bool {
    path.ends_with(name) && path.with_file_name("HEAD").is_file() && path.with_file_name("objects").is_dir()
}

fn without_remotes(config: &str) -> String {
    let (mut kept, mut in_kept_section) = (String::new(), false);
    for line in config.split_inclusive('\n') {
        if line.trim_start().starts_with('[') {
            in_kept_section = KEPT_SECTIONS.contains(&line.trim());
        }
        if in_kept_section {
            kept.push_str(line);
        }
    }
    kept
}
