//! `krustomize.toml`. It comes from the change under review, so nothing in it can run a program or leave its directory.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use krustomize_build::Engine;
use krustomize_check::Catalogue;
use krustomize_core::path::join;
use krustomize_core::{Code, Diagnostic, Id, Result};
use krustomize_yaml::Source;
use serde::Deserialize;
use toml::Spanned;

use crate::paths::resolve;
use crate::root::Tool;

pub(crate) const FILE_NAME: &str = "krustomize.toml";

/// Every path in it is absolute, and has its links resolved.
#[derive(Default)]
pub(crate) struct Config {
    /// The directory that holds the file.
    pub(crate) root: PathBuf,
    /// The roots that it names, besides those that are found.
    pub(crate) targets: Vec<(Tool, PathBuf)>,
    /// Whether the schemas that files name by URL are fetched.
    pub(crate) fetch_schemas: bool,
    exclude: GlobSet,
    /// An outer directory comes before those in it.
    sections: BTreeMap<PathBuf, Section>,
}

/// The settings of the roots at or below one directory.
#[derive(Clone, Default)]
pub(crate) struct Section {
    pub(crate) builds: BuildSettings,
    pub(crate) allow: Vec<Code>,
    pub(crate) variables: Vec<PathBuf>,
    pub(crate) flux_sources: Vec<(Id, PathBuf)>,
    pub(crate) repositories: Vec<(String, PathBuf)>,
    pub(crate) ignore_fields: Vec<String>,
    /// Files and directories of CustomResourceDefinitions.
    pub(crate) crds: Vec<PathBuf>,
    pub(crate) catalogues: Vec<Catalogue>,
}

/// The settings that need an engine of their own.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct BuildSettings {
    pub(crate) load_restrictor: Option<Restrictor>,
    pub(crate) kubernetes_version: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Deserialize)]
pub(crate) enum Restrictor {
    #[serde(rename = "LoadRestrictionsRootOnly")]
    RootOnly,
    /// Anything in the repository.
    #[serde(rename = "LoadRestrictionsNone")]
    None,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct WrittenConfig {
    #[serde(default)]
    crds: Vec<Spanned<String>>,
    #[serde(default)]
    fetch_schemas: bool,
    #[serde(default)]
    targets: BTreeMap<Tool, Vec<Spanned<String>>>,
    #[serde(default)]
    exclude: Vec<Spanned<String>>,
    #[serde(default)]
    paths: BTreeMap<Spanned<String>, WrittenSection>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct WrittenSection {
    load_restrictor: Option<Restrictor>,
    kubernetes_version: Option<String>,
    allow: Vec<Spanned<String>>,
    variables: Vec<Spanned<String>>,
    local_sources: BTreeMap<String, Spanned<String>>,
    ignore_fields: Vec<String>,
    crds: Vec<Spanned<String>>,
}

impl Config {
    /// Reads the file in `root`.
    pub(crate) fn read(engine: &Engine, root: &Path) -> Result<Self> {
        let file = root.join(FILE_NAME);
        if !resolve(engine.files(), &file).starts_with(root) {
            let message = format!("`{}` links to a place outside the repository", engine.display(&file));
            return Err(Diagnostic::unplaced(message));
        }
        let source = engine.read_text(file)?;
        Reader { engine, root, source: &source }.config().map_err(|error| error.placed(engine.sources()))
    }

    /// Whether `path`, or a directory above it, is excluded.
    pub(crate) fn excludes(&self, path: &Path) -> bool {
        path.strip_prefix(&self.root)
            .is_ok_and(|rest| rest.ancestors().any(|part| self.exclude.is_match(part)))
    }

    /// What holds for `directory`. Lists add up, and otherwise the innermost section wins.
    pub(crate) fn section(&self, directory: &Path) -> Section {
        let mut all = Section::default();
        for (_, section) in self.sections.iter().filter(|(path, _)| directory.starts_with(path)) {
            let Section {
                builds,
                allow,
                variables,
                flux_sources,
                repositories,
                ignore_fields,
                crds,
                catalogues,
            } = section.clone();
            all.builds.load_restrictor = builds.load_restrictor.or(all.builds.load_restrictor);
            all.builds.kubernetes_version = builds.kubernetes_version.or(all.builds.kubernetes_version);
            all.allow.extend(allow);
            all.variables.extend(variables);
            all.flux_sources.extend(flux_sources);
            all.repositories.extend(repositories);
            all.ignore_fields.extend(ignore_fields);
            all.crds.extend(crds);
            all.catalogues.splice(..0, catalogues);
        }
        all
    }
}

struct Reader<'a> {
    engine: &'a Engine,
    root: &'a Path,
    source: &'a Source,
}

impl Reader<'_> {
    fn config(&self) -> Result<Config> {
        let written: WrittenConfig = toml::from_str(self.source.text()).map_err(|error| {
            Diagnostic::error(self.source.span(error.span().map_or(0, |span| span.start)), error.message())
        })?;
        let mut config =
            Config { root: self.root.to_owned(), fetch_schemas: written.fetch_schemas, ..Config::default() };
        for (tool, paths) in &written.targets {
            for path in paths {
                config.targets.push((*tool, self.existing_path(path)?));
            }
        }
        let mut exclude = GlobSetBuilder::new();
        for pattern in &written.exclude {
            let text = pattern.get_ref().trim_start_matches("./").trim_end_matches('/');
            let glob = GlobBuilder::new(text).literal_separator(true).build();
            exclude.add(glob.map_err(|error| self.error(pattern, error.kind().to_string()))?);
        }
        config.exclude =
            exclude.build().map_err(|error| Diagnostic::error(self.source.span(0), error.to_string()))?;
        for (path, section) in written.paths {
            config.sections.insert(self.existing_path(&path)?, self.section(section)?);
        }
        self.add_schemas(&written.crds, config.sections.entry(self.root.to_owned()).or_default())?;
        Ok(config)
    }

    fn add_schemas(&self, written: &[Spanned<String>], section: &mut Section) -> Result<()> {
        let files = self.engine.files();
        for entry in written {
            match Catalogue::recognize(entry.get_ref(), self.root, files) {
                Some(catalogue) => {
                    self.path(entry)?;
                    catalogue
                        .verify(files)
                        .map_err(|error| error.moved_to(self.source.span(entry.span().start)))?;
                    section.catalogues.push(catalogue.within(self.root));
                }
                None => section.crds.push(self.existing_path(entry)?),
            }
        }
        Ok(())
    }

    fn section(&self, written: WrittenSection) -> Result<Section> {
        let WrittenSection { load_restrictor, kubernetes_version, ignore_fields, .. } = written;
        let builds = BuildSettings { load_restrictor, kubernetes_version };
        let mut section = Section { builds, ignore_fields, ..Section::default() };
        for name in &written.allow {
            let unknown = |_| {
                let error = self.error(name, format!("there is no code `{name}`"));
                error.suggest(name.get_ref(), Code::all().map(Code::name))
            };
            section.allow.push(name.get_ref().parse().map_err(unknown)?);
        }
        self.add_schemas(&written.crds, &mut section)?;
        section.variables = written.variables.iter().map(|path| self.path(path)).collect::<Result<_>>()?;
        for (source, directory) in written.local_sources {
            let path = self.path(&directory)?;
            match source.split('/').collect::<Vec<_>>()[..] {
                _ if source.contains(':') => section.repositories.push((source, path)),
                [kind, namespace, name] => {
                    let id = Id {
                        kind: kind.into(),
                        namespace: namespace.into(),
                        name: name.into(),
                        ..Id::default()
                    };
                    section.flux_sources.push((id, path));
                }
                _ => {
                    return Err(
                        self.error(&directory, "a source is named by its URL, or as `Kind/namespace/name`")
                    );
                }
            }
        }
        Ok(section)
    }

    fn path(&self, written: &Spanned<String>) -> Result<PathBuf> {
        let path = resolve(self.engine.files(), &join(self.root, written.get_ref().as_ref()));
        if !path.starts_with(self.root) {
            return Err(self.error(written, format!("`{written}` is outside the repository")));
        }
        Ok(path)
    }

    /// A mistyped path would otherwise have no effect, in silence.
    fn existing_path(&self, written: &Spanned<String>) -> Result<PathBuf> {
        let path = self.path(written)?;
        self.engine
            .files()
            .kind(&path)
            .map_err(|_| self.error(written, format!("`{written}` does not exist")))?;
        Ok(path)
    }

    fn error(&self, at: &Spanned<String>, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(self.source.span(at.span().start), message)
    }
}
