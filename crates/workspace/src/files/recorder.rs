//! Records what a rendering asks of the file system, so that it is known later whether the result still holds.
//!
//! What a kustomization names is not enough for that. A result also depends on the files that were missing, on
//! where each link led, and on the directory listings behind a "did you mean".

use std::ffi::OsString;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use foldhash::{HashMap, HashSet};
use krustomize_build::{FileKind, FileSystem};

use super::overlay::Overlay;

/// A question about which files there are.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Question {
    Kind(PathBuf),
    RealPath(PathBuf),
    Names(PathBuf),
}

#[derive(PartialEq, Eq, Hash)]
enum Answer {
    File,
    Directory,
    Link,
    Path(PathBuf),
    Names(Vec<OsString>),
    Error(String),
}

impl Answer {
    fn kind(result: &io::Result<FileKind>) -> Self {
        match result {
            Ok(FileKind::Directory) => Self::Directory,
            Ok(FileKind::Symlink) => Self::Link,
            Ok(_) => Self::File,
            Err(error) => Self::Error(error.to_string()),
        }
    }

    fn real_path(result: &io::Result<PathBuf>) -> Self {
        match result {
            Ok(path) => Self::Path(path.clone()),
            Err(error) => Self::Error(error.to_string()),
        }
    }

    fn names(result: &io::Result<Vec<OsString>>) -> Self {
        match result {
            Ok(names) => {
                let mut names = names.clone();
                names.sort();
                Self::Names(names)
            }
            Err(error) => Self::Error(error.to_string()),
        }
    }
}

/// The questions that were asked, and their answers.
#[derive(Default)]
pub(crate) struct Lookups(HashSet<(Question, Answer)>);

impl Lookups {
    pub(crate) fn add(&mut self, more: Self) {
        self.0.extend(more.0);
    }
}

/// All that a [`Recorder`] was asked.
#[derive(Default)]
pub(crate) struct Recording {
    pub(crate) lookups: Lookups,
    /// The real paths of the files whose content or size was seen.
    pub(crate) files: HashSet<PathBuf>,
}

/// A file system that records what it is asked. Its clones share the recording.
#[derive(Clone)]
pub(crate) struct Recorder {
    files: Overlay,
    recording: Arc<Mutex<Recording>>,
}

impl Recorder {
    pub(crate) fn new(files: Overlay) -> Self {
        Self { files, recording: Arc::default() }
    }

    /// A recorder of other `files`, which adds to this one's recording.
    pub(crate) fn beside(&self, files: Overlay) -> Self {
        Self { files, recording: Arc::clone(&self.recording) }
    }

    pub(crate) fn finish(self) -> Recording {
        std::mem::take(&mut self.recording())
    }

    fn recording(&self) -> MutexGuard<'_, Recording> {
        self.recording.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn record(&self, question: Question, answer: Answer) {
        self.recording().lookups.0.insert((question, answer));
    }

    fn record_file(&self, path: &Path) {
        if let Ok(real) = self.canonicalize(path) {
            self.recording().files.insert(real);
        }
    }
}

impl FileSystem for Recorder {
    fn current_dir(&self) -> io::Result<PathBuf> {
        self.files.current_dir()
    }

    fn kind(&self, path: &Path) -> io::Result<FileKind> {
        let kind = self.files.kind(path);
        self.record(Question::Kind(path.to_owned()), Answer::kind(&kind));
        if let Ok(FileKind::File(_)) = kind {
            self.record_file(path);
        }
        kind
    }

    fn canonicalize(&self, path: &Path) -> io::Result<PathBuf> {
        let real = self.files.canonicalize(path);
        self.record(Question::RealPath(path.to_owned()), Answer::real_path(&real));
        real
    }

    fn open(&self, path: &Path) -> io::Result<Box<dyn Read + '_>> {
        self.record_file(path);
        self.files.open(path)
    }

    fn read_dir(&self, path: &Path) -> io::Result<Vec<OsString>> {
        let names = self.files.read_dir(path);
        self.record(Question::Names(path.to_owned()), Answer::names(&names));
        names
    }
}

/// Asks recorded questions again, each only once however many renderings share it.
pub(crate) struct Recheck<'f> {
    files: &'f Overlay,
    answers: HashMap<Question, Answer>,
}

impl<'f> Recheck<'f> {
    pub(crate) fn new(files: &'f Overlay) -> Self {
        Self { files, answers: HashMap::default() }
    }

    /// Whether every answer is still the same.
    pub(crate) fn confirms(&mut self, lookups: &Lookups) -> bool {
        lookups.0.iter().all(|(question, answer)| self.ask(question) == answer)
    }

    fn ask(&mut self, question: &Question) -> &Answer {
        self.answers.entry(question.clone()).or_insert_with(|| match question {
            Question::Kind(path) => Answer::kind(&self.files.kind(path)),
            Question::RealPath(path) => Answer::real_path(&self.files.canonicalize(path)),
            Question::Names(path) => Answer::names(&self.files.read_dir(path)),
        })
    }
}
