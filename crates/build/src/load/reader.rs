//! Reads the files that one kustomization names.

use std::path::Path;

use krustomize_core::{Diagnostic, Result, Sink, Tag};
use krustomize_kustomization::{RemoteFile, Word};
use krustomize_yaml::{Meter, Node, Span};

use super::{Loader, Located};
use crate::limits;

/// What a file's name ends in, and a password does not.
const FILE_ENDINGS: [&str; 14] = [
    "conf",
    "crt",
    "enc",
    "env",
    "ini",
    "json",
    "key",
    "pem",
    "properties",
    "pub",
    "toml",
    "txt",
    "yaml",
    "yml",
];

/// Reads the files that one kustomization names, within a build's budget, and collects what there is to report.
#[derive(Clone, Copy)]
pub struct Reader<'a> {
    /// What finds and reads the files.
    pub loader: &'a Loader,
    /// The directory that the kustomization's paths start from.
    pub directory: &'a Path,
    /// Where warnings and notes go.
    pub sink: &'a Sink,
    pub(crate) meter: &'a Meter,
}

impl<'a> Reader<'a> {
    pub(crate) fn reporting_to<'b>(self, sink: &'b Sink) -> Reader<'b>
    where
        'a: 'b,
    {
        Reader { sink, ..self }
    }

    /// Counts `bytes` that the step at `span` is about to take. Fails too if the build has been cancelled.
    pub fn charge(self, bytes: usize, span: Span) -> Result<()> {
        Ok(self.meter.charge(bytes).map_err(|kind| kind.at(span))?)
    }

    /// Refuses the step at `span` before it starts, if it would go on to take `bytes`.
    pub(crate) fn afford(self, bytes: usize, span: Span) -> Result<()> {
        Ok(self.meter.afford(bytes).map_err(|kind| kind.at(span))?)
    }

    /// Finds a file that is to be parsed, and charges for it.
    pub fn file(self, entry: &Word) -> Result<Located> {
        self.charged(entry, limits::PARSED_PER_BYTE)
    }

    /// The same for one that is taken as it is.
    pub(crate) fn data_file(self, entry: &Word) -> Result<Located> {
        self.charged(entry, 1)
    }

    fn charged(self, entry: &Word, per_byte: usize) -> Result<Located> {
        let file = self.loader.file(self.directory, entry)?;
        // One that is too large is refused as such when it is read.
        if file.size() as u64 <= limits::FILE_BYTES {
            self.charge(file.size() * per_byte, entry.span)?;
        }
        Ok(file)
    }

    /// The first document of a config file, or null if it has none.
    pub(crate) fn config(self, entry: &Word) -> Result<Node> {
        let document =
            self.loader.config(&self.file(entry)?, self.sink).map_err(|error| error.through(entry.span))?;
        Ok(document.unwrap_or(Node::null(entry.span)))
    }

    /// Maps `items` side by side. The results, the diagnostics and the first error are those of doing it in order.
    pub(crate) fn try_map<T: Sync, R: Send>(
        self,
        items: &[T],
        work: impl Fn(Reader, &T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let Self { loader, directory, meter, .. } = self;
        let done = loader.workers.try_map(items, |item| {
            let sink = Sink::default();
            work(Reader { loader, directory, meter, sink: &sink }, item).map(|result| (result, sink.take()))
        })?;
        let mut results = Vec::with_capacity(done.len());
        for (result, diagnostics) in done {
            self.sink.extend(diagnostics);
            results.push(result);
        }
        Ok(results)
    }

    /// The same, but it goes on after an error in the input, which goes to the sink. Its item has no result.
    pub(crate) fn map_all<T: Sync, R: Send>(
        self,
        items: &[T],
        work: impl Fn(Reader, &T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let results = self.try_map(items, |reader, item| reader.recover(work(reader, item)))?;
        Ok(results.into_iter().flatten().collect())
    }

    /// Puts an error in the input into the sink. A limit, a cycle or a silent server still ends the build.
    pub(crate) fn recover<T>(self, result: Result<T>) -> Result<Option<T>> {
        match result {
            Err(error) if error.all().iter().any(|error| error.tag() != Tag::Input) => Err(error),
            result => Ok(self.sink.recover(result)),
        }
    }

    /// Maps `items` side by side and in order. It is for work that waits for other programs, which is always worth threads.
    pub fn wait_for_each<T: Sync, R: Send>(
        self,
        items: &[T],
        work: impl Fn(Reader, &T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        self.loader.workers.expect_waiting();
        self.try_map(items, work)
    }
}

impl Loader {
    /// The error for a Secret's `entry` if it may be a literal in the wrong list. It does not repeat the `path`.
    pub fn stray_literal(&self, root: &Path, entry: &Word, path: &Word) -> Option<Diagnostic> {
        let (key, value) = entry.split_once('=')?;
        // Base64 has slashes too, but not without capitals.
        let is_path = value.contains('/')
            && value
                .bytes()
                .all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"/-._".contains(&byte));
        let value = Path::new(value);
        let is_file_name = is_path
            || value.file_name().is_some_and(|name| name == key)
            || value.extension().is_some_and(|end| FILE_ENDINGS.iter().any(|known| end == *known));
        let is_stray = !is_file_name && RemoteFile::parse(path).is_none() && self.locate(root, path).is_err();
        is_stray.then(|| {
            Diagnostic::error(entry.span, "this entry names no file that can be read")
                .with_help("check the path after `=`, or put a value under `literals`")
        })
    }
}
