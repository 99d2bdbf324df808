//! A chart in memory, so that it can be named by its content and completed without a write to the user's tree.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, LazyLock};

use flate2::read::GzDecoder;
use krustomize_build::{Engine, FileKind, Loader, Located};
use krustomize_core::{Diagnostic, Result};
use krustomize_yaml::{Dialect, Node, Sources, Span, decode, read, to_yaml};
use regex::bytes::Regex;

use krustomize_store::digest;

/// Helm has the same limit for an archive.
const MAX_BYTES: usize = 100 << 20;
/// Of directories, and of charts within charts. A link or a `file://` dependency can make a cycle.
const MAX_DEPTH: usize = 32;
/// What a file is taken to cost besides its content.
const ENTRY_BYTES: usize = 512;

const METADATA: &str = "Chart.yaml";

/// The files of a chart. Two are equal if their content is.
#[derive(Clone, Default)]
pub struct ChartFiles {
    files: BTreeMap<PathBuf, Arc<[u8]>>,
    bytes: usize,
    directories: Vec<PathBuf>,
    originals: Vec<PathBuf>,
}

/// A chart's default values.
#[derive(Clone, PartialEq)]
pub enum Defaults {
    /// Its `values.yaml`.
    Own,
    /// Some of its files, merged in order.
    Merged {
        /// From the chart's directory.
        paths: Vec<String>,
        /// Whether they may be absent.
        optional: bool,
    },
    /// This YAML.
    Given(Vec<u8>),
}

/// A chart that another needs, and does not hold.
pub(super) struct Dependency {
    pub(super) name: String,
    pub(super) repository: String,
    pub(super) version: String,
}

impl PartialEq for ChartFiles {
    fn eq(&self, other: &Self) -> bool {
        self.files == other.files
    }
}

impl ChartFiles {
    /// Reads the chart in `directory`, or the archive there, with the dependencies that it names by `file://`.
    pub fn read(engine: &Engine, directory: &Path, span: Span) -> Result<Self> {
        let loader = engine.loader();
        let located = loader.locate_path(directory, Path::new(""), span)?;
        Self::read_at(loader, &located, 0)
    }

    fn read_at(loader: &Loader, located: &Located, depth: usize) -> Result<Self> {
        let span = located.span;
        let mut chart = Self::default();
        if located.kind == FileKind::Directory {
            chart.add_directory(loader, located, Path::new(""), depth)?;
        } else {
            chart = Self::unpack(&loader.bytes(located)?, span)?;
            chart.originals.push(located.path.clone());
        }
        chart.directories.push(located.path.clone());
        if chart.get(METADATA.as_ref()).is_none() {
            let message =
                format!("`{}` is no chart, since it has no `{METADATA}`", loader.display(&located.path));
            return Err(Diagnostic::error(span, message));
        }
        for Dependency { name, repository, .. } in chart.missing_dependencies() {
            if let Some(path) = repository.strip_prefix("file://") {
                let found = loader.locate_path(&located.path, path.as_ref(), span)?;
                chart.add_dependency(&name, &Self::read_at(loader, &found, depth + 1)?, span)?;
            }
        }
        Ok(chart)
    }

    fn add_directory(
        &mut self,
        loader: &Loader,
        directory: &Located,
        prefix: &Path,
        depth: usize,
    ) -> Result<()> {
        let span = directory.span;
        if depth > MAX_DEPTH {
            return Err(Diagnostic::error(span, format!("this chart is nested more than {MAX_DEPTH} deep")));
        }
        for name in loader.names_in(directory)?.into_iter().filter(|name| name != ".git") {
            let entry = loader.locate_path(&directory.path, name.as_ref(), span)?;
            if entry.kind == FileKind::Directory {
                self.add_directory(loader, &entry, &prefix.join(name), depth + 1)?;
            } else {
                self.add(prefix.join(name), loader.bytes(&entry)?.into(), span)?;
                self.originals.push(entry.path);
            }
        }
        Ok(())
    }

    /// The chart in a `.tgz`.
    pub(super) fn unpack(archive: &[u8], span: Span) -> Result<Self> {
        let damaged =
            |error: io::Error| Diagnostic::error(span, format!("cannot unpack this chart: {error}"));
        let mut chart = Self::default();
        let mut archive = tar::Archive::new(GzDecoder::new(archive).take(2 * MAX_BYTES as u64));
        for entry in archive.entries().map_err(damaged)? {
            let mut entry = entry.map_err(damaged)?;
            if !entry.header().entry_type().is_file() {
                continue;
            }
            // Everything lies in a directory that is named after the chart.
            let path: PathBuf = entry.path().map_err(damaged)?.components().skip(1).collect();
            let mut content = Vec::new();
            entry.read_to_end(&mut content).map_err(damaged)?;
            chart.add(path, content.into(), span)?;
        }
        Ok(chart)
    }

    pub(super) fn add(&mut self, path: PathBuf, content: Arc<[u8]>, span: Span) -> Result<()> {
        if !path.components().all(|part| matches!(part, Component::Normal(_))) {
            return Err(Diagnostic::error(span, format!("`{}` leads out of this chart", path.display())));
        }
        self.bytes += content.len() + ENTRY_BYTES;
        if self.bytes > MAX_BYTES {
            return Err(Diagnostic::error(span, format!("this chart is larger than {} MB", MAX_BYTES >> 20)));
        }
        self.files.insert(path, content);
        Ok(())
    }

    pub(super) fn add_dependency(&mut self, name: &str, dependency: &Self, span: Span) -> Result<()> {
        self.directories.extend_from_slice(&dependency.directories);
        self.originals.extend_from_slice(&dependency.originals);
        // Two versions of one chart may be needed, under aliases.
        let directory = Path::new("charts").join(format!("{name}-{}", &dependency.digest()[..8]));
        dependency
            .files
            .iter()
            .try_for_each(|(path, content)| self.add(directory.join(path), content.clone(), span))
    }

    /// The directories that it was read from.
    pub fn directories(&self) -> &[PathBuf] {
        &self.directories
    }

    /// The files that it was read from.
    pub fn originals(&self) -> &[PathBuf] {
        &self.originals
    }

    /// Whether any of its files holds `text`.
    pub fn mentions(&self, text: &str) -> bool {
        self.files.values().any(|content| String::from_utf8_lossy(content).contains(text))
    }

    pub(crate) fn get(&self, path: &Path) -> Option<&[u8]> {
        self.files.get(&krustomize_core::path::join(Path::new(""), path)).map(AsRef::as_ref)
    }

    /// The first document of one of its files, unless that is absent or empty.
    pub(super) fn document(&self, path: &Path, span: Span) -> Result<Option<Node>> {
        let Some(content) = self.get(path) else { return Ok(None) };
        let unreadable =
            || Diagnostic::error(span, format!("`{}` in this chart is not YAML", path.display()));
        let text = decode(content).map_err(|_| unreadable())?.text;
        let stream = read(&Sources::default().add("", text), Dialect::Config).map_err(|_| unreadable())?;
        Ok(stream.documents.into_iter().next())
    }

    /// A file that is broken counts as absent here. Helm says what is wrong with it.
    fn metadata(&self, path: impl AsRef<Path>) -> Option<Node> {
        self.document(path.as_ref(), Span::NONE).ok()?
    }

    /// Its name and version, such as `podinfo 6.5.0`.
    pub(super) fn title(&self) -> String {
        let metadata = self.metadata(METADATA);
        let field =
            |name| metadata.as_ref().and_then(|metadata| metadata.text_at(&[name])).unwrap_or_default();
        format!("{} {}", field("name"), field("version"))
    }

    /// Replaces what follows the `+` in its version.
    pub(super) fn set_build_metadata(&mut self, build: &str, span: Span) -> Result<()> {
        let Some(mut metadata) = self.metadata(METADATA) else { return Ok(()) };
        let version = metadata.text_at(&["version"]).unwrap_or_default();
        let version = format!("{}+{build}", version.split('+').next().unwrap_or_default());
        if let Some(fields) = metadata.as_map_mut() {
            fields.insert("version", Node::string(version, Span::NONE));
        }
        self.add(METADATA.into(), to_yaml(&metadata).into_bytes().into(), span)
    }

    /// The dependencies that `charts/` lacks, at the versions of the lock file if there is one.
    pub(super) fn missing_dependencies(&self) -> Vec<Dependency> {
        let listed = |files: [&str; 2]| {
            files.into_iter().find_map(|file| self.metadata(file)?.get("dependencies").cloned())
        };
        let Some(declared) = listed([METADATA, "requirements.yaml"]) else { return Vec::new() };
        let locked = listed(["Chart.lock", "requirements.lock"]);
        let present = self.subchart_names();
        let mut missing = Vec::new();
        for (at, entry) in declared.items().iter().enumerate() {
            let field = |entry: &Node, name| entry.text_at(&[name]).unwrap_or_default().to_owned();
            let (name, repository) = (field(entry, "name"), field(entry, "repository"));
            let mut version = field(entry, "version");
            // A lock file that was not brought up to date must not hide a new version.
            let lock = locked.as_ref().and_then(|locked| locked.items().get(at));
            if let Some(lock) = lock.filter(|lock| field(lock, "name") == name && !is_exact(&version)) {
                version = field(lock, "version");
            }
            if !repository.is_empty() && !present.contains(&name) {
                missing.push(Dependency { name, repository, version });
            }
        }
        missing
    }

    fn subchart_names(&self) -> Vec<String> {
        let name = |(path, content): (&PathBuf, &Arc<[u8]>)| {
            let metadata = match path.strip_prefix("charts").ok()?.components().count() {
                1 => Self::unpack(content, Span::NONE).ok()?.metadata(METADATA),
                2 if path.ends_with(METADATA) => self.metadata(path),
                _ => None,
            };
            metadata?.text_at(&["name"]).map(str::to_owned)
        };
        self.files.iter().filter_map(name).collect()
    }

    /// Whether its `values.schema.json`, or a subchart's, refers to a URL, which helm would fetch.
    pub(super) fn has_remote_schema(&self) -> bool {
        static URL: LazyLock<Option<Regex>> =
            LazyLock::new(|| Regex::new(r#"(?-u)"\$ref"\s*:\s*"https?:"#).ok());
        let mut schemas = self.files.iter().filter(|(path, _)| path.ends_with("values.schema.json"));
        schemas.any(|(_, schema)| URL.as_ref().is_some_and(|url| url.is_match(schema)))
    }

    /// Whether two renders of it can differ. A subchart that is still packed is taken to.
    pub(super) fn may_vary(&self, with_tests: bool) -> bool {
        let is_packed = |path: &Path| path.extension().is_some_and(|extension| extension == "tgz");
        let mut used = self.files.iter().filter(|(path, content)| with_tests || !is_test(path, content));
        used.any(|(path, content)| is_packed(path) || Self::calls_at_random(content))
    }

    /// Whether `template` may call a function whose result, or the order of it, is not the same each time.
    pub(super) fn calls_at_random(template: &[u8]) -> bool {
        static CALL: LazyLock<Option<Regex>> = LazyLock::new(|| {
            let names =
                "(?:rand|gen)[A-Z][A-Za-z]*|uuidv4|now|ago|shuffle|htpasswd|bcrypt|encryptAES|keys|values";
            Regex::new(&format!(r"(?-u)\{{\{{(?:[^}}]*[\s(|-])?(?:{names})\b")).ok()
        });
        CALL.as_ref().is_none_or(|call| call.is_match(template))
    }

    pub(super) fn digest(&self) -> String {
        digest(self.files.iter().flat_map(|(path, content)| [path.as_os_str().as_encoded_bytes(), content]))
    }

    pub(crate) fn write_to(&self, directory: &Path, span: Span) -> Result<()> {
        let write = |(path, content): (&PathBuf, &Arc<[u8]>)| {
            let path = directory.join(path);
            path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(&path, content))
        };
        let failed = |error| Diagnostic::error(span, format!("cannot write a temporary file: {error}"));
        self.files.iter().try_for_each(write).map_err(failed)
    }
}

/// Whether `version` is one version, and not a range.
pub(super) fn is_exact(version: &str) -> bool {
    let core = version.strip_prefix('v').unwrap_or(version).split(['-', '+']).next().unwrap_or_default();
    let is_number = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    !version.contains([' ', ',', '|']) && core.split('.').count() == 3 && core.split('.').all(is_number)
}

/// Whether a file is a hook in the directory where charts keep their tests. Those often have random names.
fn is_test(path: &Path, content: &[u8]) -> bool {
    path.parent().is_some_and(|directory| directory.ends_with("templates/tests"))
        && String::from_utf8_lossy(content).contains("helm.sh/hook")
}
