//! Looks up what one kustomization names.

use std::path::{Path, PathBuf};

use krustomize_build::{Draft, Engine, FileKind, Located};
use krustomize_core::credentials::redact;
use krustomize_core::path::join;
use krustomize_core::{Diagnostic, Place, Result};
use krustomize_kustomization::{HelmChart, Kustomization, PathPattern, Word, is_url};
use krustomize_yaml::Span;

use crate::follow::{Visitor, follow};
use crate::{Dependency, DependencyKind};

pub(crate) struct Scan<'e> {
    engine: &'e Engine,
    root: PathBuf,
    found: Vec<Dependency>,
    problems: Vec<Diagnostic>,
}

type Findings = (Vec<Dependency>, Vec<Diagnostic>);

impl<'e> Scan<'e> {
    fn new(engine: &'e Engine, root: &Path) -> Self {
        Self { engine, root: root.to_owned(), found: Vec::new(), problems: Vec::new() }
    }

    /// Looks up paths that the caller gave. Those that are directories are taken as `directories`.
    pub(crate) fn arguments(
        engine: &'e Engine,
        paths: impl IntoIterator<Item: AsRef<Path>>,
        directories: DependencyKind,
    ) -> Findings {
        let here = engine.loader().locate_argument(".".as_ref()).map(|here| here.path).unwrap_or_default();
        let mut scan = Self::new(engine, &here);
        for path in paths {
            let located = engine.loader().locate_argument(path.as_ref());
            scan.add(path.as_ref(), Span::NONE, located, "", directories);
        }
        (scan.found, scan.problems)
    }

    pub(crate) fn kustomization(engine: &'e Engine, root: &Path) -> Findings {
        let mut scan = Self::new(engine, root);
        let directory = Located { path: root.to_owned(), kind: FileKind::Directory, span: Span::NONE };
        scan.add_own_file(&directory);
        match engine.loader().kustomization(&directory) {
            Ok(file) => {
                if let Some(own) = scan.found.first_mut() {
                    own.patterns = Self::patterns(engine, root, &file.kustomization);
                }
                follow(&file.kustomization, &mut scan);
            }
            Err(problem) => scan.problems.push(problem),
        }
        (scan.found, scan.problems)
    }

    pub(crate) fn draft(engine: &'e Engine, draft: &Draft, kustomization: &Kustomization) -> Vec<Dependency> {
        let mut scan = Self::new(engine, draft.directory());
        scan.add_own_file(draft.located());
        follow(kustomization, &mut scan);
        scan.found
    }

    /// Looks up `chart` for the kustomization in `root`.
    pub(crate) fn chart_in(engine: &'e Engine, root: &Path, chart: &HelmChart) -> Vec<Dependency> {
        let mut scan = Self::new(engine, root);
        scan.chart(chart, "helmCharts");
        scan.found
    }

    /// The patterns of the `kustomization` in `root`, each with the directory that it starts from.
    pub(crate) fn patterns(
        engine: &Engine,
        root: &Path,
        kustomization: &Kustomization,
    ) -> Vec<(PathBuf, PathPattern)> {
        let placed = |pattern: &PathPattern| {
            let start = join(root, pattern.start().as_ref());
            (engine.files().canonicalize(&start).unwrap_or(start), pattern.clone())
        };
        kustomization.patterns.iter().map(placed).collect()
    }

    fn add_own_file(&mut self, directory: &Located) {
        if let Ok((file, name)) = self.engine.loader().kustomization_file(directory) {
            self.add(name.as_ref(), Span::NONE, Ok(file), "", DependencyKind::File);
        }
    }

    fn local_or_remote(
        &mut self,
        entry: &Word,
        url: Option<String>,
        field: &'static str,
        directories: DependencyKind,
    ) -> Option<Located> {
        let written = Path::new(entry.as_str());
        match (self.engine.loader().locate(&self.root, entry), url) {
            (Err(_), Some(url)) => {
                let absent = self.absent(written, entry.span, field);
                self.found.push(Dependency {
                    kind: DependencyKind::Remote,
                    name: redact(&url).into_owned(),
                    ..absent
                });
                None
            }
            (located, _) => self.add(written, entry.span, located, field, directories),
        }
    }

    fn add(
        &mut self,
        written: &Path,
        span: Span,
        located: Result<Located>,
        field: &'static str,
        directories: DependencyKind,
    ) -> Option<Located> {
        let dependency = match &located {
            Ok(located) if located.kind != FileKind::Directory => {
                self.dependency(written, &located.path, DependencyKind::File, span, field)
            }
            Ok(located) => {
                let mut directory = self.dependency(written, &located.path, directories, span, field);
                if directories == DependencyKind::Directory {
                    directory.files = self.files_below(&located.path);
                }
                directory
            }
            Err(_) => self.absent(written, span, field),
        };
        self.found.push(dependency);
        located.map_err(|problem| self.problems.push(problem)).ok()
    }

    fn absent(&self, written: &Path, span: Span, field: &'static str) -> Dependency {
        let files = self.engine.loader().files();
        let asked = join(&self.root, written);
        let (mut path, mut dangling) = (asked.clone(), false);
        for above in asked.ancestors() {
            if let (Ok(real), Ok(rest)) = (files.canonicalize(above), asked.strip_prefix(above)) {
                path = join(&real, rest);
                break;
            }
            dangling |= matches!(files.kind(above), Ok(FileKind::Symlink));
        }
        Dependency { dangling, ..self.dependency(written, &path, DependencyKind::Missing, span, field) }
    }

    /// Every file below `directory`, in order. As Helm does, this follows links.
    fn files_below(&self, directory: &Path) -> Vec<Dependency> {
        let loader = self.engine.loader();
        let mut entered = foldhash::HashSet::default();
        let (mut stack, mut files) = (vec![directory.to_owned()], Vec::new());
        while let Some(next) = stack.pop() {
            match loader.locate_argument(&next) {
                Ok(Located { kind: FileKind::Directory, path, .. }) if entered.insert(path.clone()) => {
                    let mut names = loader.files().read_dir(&path).unwrap_or_default();
                    names.sort();
                    stack.extend(names.iter().rev().map(|name| path.join(name)));
                }
                Ok(Located { kind: FileKind::Directory, .. }) => {}
                Ok(file) => {
                    files.push(self.dependency(&next, &file.path, DependencyKind::File, Span::NONE, ""))
                }
                Err(_) => files.push(self.absent(&next, Span::NONE, "")),
            }
        }
        files
    }

    fn dependency(
        &self,
        written: &Path,
        path: &Path,
        kind: DependencyKind,
        span: Span,
        field: &'static str,
    ) -> Dependency {
        let loader = self.engine.loader();
        Dependency {
            link: Some(join(&self.root, written)).filter(|link| link != path),
            path: path.to_owned(),
            name: loader.display(path),
            kind,
            field,
            place: Place::of(loader.sources(), span),
            span,
            files: Vec::new(),
            dangling: false,
            reads_anything: false,
            watched: Vec::new(),
            patterns: Vec::new(),
        }
    }
}

impl Visitor for Scan<'_> {
    fn engine(&self) -> &Engine {
        self.engine
    }

    fn root(&self) -> &Path {
        &self.root
    }

    fn problem(&mut self, problem: Diagnostic) {
        self.problems.push(problem);
    }

    fn include(&mut self, entry: &Word, field: &'static str) -> Option<Located> {
        self.local_or_remote(entry, url(entry), field, DependencyKind::Kustomization)
    }

    fn file(&mut self, entry: &Word, field: &'static str) {
        self.local_or_remote(entry, url(entry), field, DependencyKind::File);
    }

    fn unnamed_file(&mut self, path: &Word, field: &'static str) {
        let name = self.engine.loader().display(&self.root.join("***"));
        self.found.push(Dependency { name, ..self.absent(Path::new(path.as_str()), path.span, field) });
    }

    fn plugin(&mut self) {
        // Its kustomization's own file stands for it.
        if self.engine.options().plugins.is_some()
            && let Some(own) = self.found.first_mut()
        {
            own.reads_anything = true;
        }
    }

    fn chart(&mut self, chart: &HelmChart, field: &'static str) {
        let HelmChart { name, repo, version, .. } = chart;
        let colon = if version.is_empty() { "" } else { ":" };
        let url =
            (!repo.is_empty()).then(|| format!("{}/{name}{colon}{version}", repo.trim_end_matches('/')));
        self.local_or_remote(&Word::new(chart.path(), name.span), url, field, DependencyKind::Directory);
    }
}

/// `entry`, if it is a URL. One that no build can fetch counts too: shown as a path it would keep its credentials.
fn url(entry: &str) -> Option<String> {
    (entry.contains("://") || is_url(entry)).then(|| entry.to_owned())
}
