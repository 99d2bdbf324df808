//! Opens a file that may be a named pipe. A plain `open` waits for ever if no program writes to it.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use rustix::fs::{FileType, Mode, OFlags, fcntl_setfl, fstat};

use crate::limits;

/// A script that starts a writer in the background may start us first, so it gets a second to turn up.
const ATTEMPTS: usize = 100;
const PAUSE: Duration = Duration::from_millis(10);

pub(super) fn open_without_waiting(path: &Path) -> io::Result<File> {
    let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::CLOEXEC;
    Ok(rustix::fs::open(path, flags, Mode::empty())?.into())
}

pub(super) fn open(path: &Path) -> io::Result<Box<dyn Read>> {
    let file = open_without_waiting(path)?;
    let kind = FileType::from_raw_mode(fstat(&file)?.st_mode);
    if kind.is_fifo() {
        return Ok(Box::new(Cursor::new(drain(file)?)));
    }
    if !kind.is_file() {
        fcntl_setfl(&file, OFlags::empty())?;
    }
    Ok(Box::new(file))
}

fn drain(pipe: File) -> io::Result<Vec<u8>> {
    // Two threads that read one pipe would each get a part of its content.
    static READING: Mutex<()> = Mutex::new(());
    let _alone = READING.lock().unwrap_or_else(PoisonError::into_inner);

    let (mut pipe, mut bytes) = (pipe.take(limits::FILE_BYTES + 1), Vec::new());
    for _ in 0..ATTEMPTS {
        match pipe.read_to_end(&mut bytes) {
            Ok(0) => std::thread::sleep(PAUSE),
            Ok(_) => return Ok(bytes),
            // There is a writer, which may take as long as it needs.
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                fcntl_setfl(pipe.get_ref(), OFlags::empty())?;
                return pipe.read_to_end(&mut bytes).map(|_| bytes);
            }
            Err(error) => return Err(error),
        }
    }
    Err(io::Error::other("it is a named pipe (FIFO), and no program writes to it"))
}
