//! Files without a name, and extended attributes.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::path::Path;

use rustix::fs::{AtFlags, CWD, Mode, OFlags, XattrFlags};

/// An unnamed file can be given a name only through this directory.
const OPEN_FILES: &str = "/proc/self/fd";

const STAMP: &str = "user.krustomize";

/// A new file in `directory` that goes with the process unless it is [linked](link).
pub(crate) fn unnamed_file(directory: &Path) -> Option<File> {
    if !Path::new(OPEN_FILES).exists() {
        return None;
    }
    let flags = OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC;
    rustix::fs::open(directory, flags, Mode::from_raw_mode(0o666)).ok().map(File::from)
}

pub(crate) fn link(file: &File, path: &Path) -> io::Result<()> {
    let open = format!("{OPEN_FILES}/{}", file.as_raw_fd());
    Ok(rustix::fs::linkat(CWD, open, CWD, path, AtFlags::SYMLINK_FOLLOW)?)
}

/// Whether `file` has extended attributes that a new file would lack, such as an access control list.
pub(crate) fn has_own_attributes(file: &File) -> bool {
    let mut names = [0; 256];
    match rustix::fs::flistxattr(file, &mut names[..]) {
        Ok(length) => String::from_utf8_lossy(&names[..length])
            .split_terminator('\0')
            .any(|name| name != STAMP && name != "security.selinux"),
        Err(error) => error == rustix::io::Errno::RANGE,
    }
}

pub(crate) fn read_stamp(path: &Path) -> Option<Vec<u8>> {
    let mut value = [0; 64];
    let length = rustix::fs::getxattr(path, STAMP, &mut value[..]).ok()?;
    Some(value[..length].to_vec())
}

pub(crate) fn write_stamp(path: &Path, value: &[u8]) -> io::Result<()> {
    Ok(rustix::fs::lsetxattr(path, STAMP, value, XattrFlags::empty())?)
}
