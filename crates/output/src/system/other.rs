//! Stands in for `linux.rs`. Its callers do without these features, since some file systems lack them too.

use std::fs::File;
use std::io;
use std::path::Path;

pub(crate) fn unnamed_file(_directory: &Path) -> Option<File> {
    None
}

pub(crate) fn link(_file: &File, _path: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

pub(crate) fn has_own_attributes(_file: &File) -> bool {
    false
}

pub(crate) fn read_stamp(_path: &Path) -> Option<Vec<u8>> {
    None
}

pub(crate) fn write_stamp(_path: &Path, _value: &[u8]) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
