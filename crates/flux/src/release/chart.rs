//! Finds the chart that a HelmRelease names.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;
use krustomize_core::{Diagnostic, Id, Result, Setting, Sink};
use krustomize_helm::{Chart, ChartFiles, Defaults, Failure, merge_values};
use krustomize_yaml::{Node, Span, to_yaml};

use super::git;
use super::spec::{CHART, is_set, text};
use super::values::read_values;
use crate::cluster::{Catalog, Sources};
use crate::object::{items, non_empty, referenced_id};
use crate::path::below_root;
use crate::{Renderer, Source, mask};

/// A chart, as a release is given it.
pub(super) struct Found {
    pub(super) chart: Chart,
    pub(super) defaults: Defaults,
    /// The tag of its OCIRepository, if that is a version. The chart must then have it.
    pub(super) tagged: Option<String>,
    pub(super) span: Span,
}

/// What a search has consulted, whether or not it has found the chart.
#[derive(Clone, Default)]
pub(super) struct Consulted {
    /// The specs of its source and its HelmChart.
    pub(super) specs: Vec<Node>,
    pub(super) directories: Vec<PathBuf>,
    pub(super) files: Vec<PathBuf>,
}

/// What the searches in one cluster share.
pub(super) struct Library<'a> {
    renderer: &'a Renderer,
    sources: Sources<'a>,
    charts: HashMap<(Id, PathBuf), Arc<ChartFiles>>,
}

/// The search for one release's chart.
pub(super) struct Search<'s, 'a> {
    pub(super) library: &'s mut Library<'a>,
    pub(super) catalog: &'s Catalog,
    /// Whether the release is applied to another cluster, where a source's name means another source.
    pub(super) is_elsewhere: bool,
    pub(super) consulted: &'s mut Consulted,
    pub(super) sink: &'s Sink,
}

impl<'a> Library<'a> {
    pub(super) fn new(renderer: &'a Renderer, sources: Sources<'a>) -> Self {
        Self { renderer, sources, charts: HashMap::default() }
    }
}

impl Search<'_, '_> {
    pub(super) fn find(&mut self, spec: &Node, namespace: &str) -> Result<Found, Failure> {
        let reference = match (spec.at(&["chart", "spec"]), spec.get("chartRef")) {
            (Some(template), None) => return self.by_template(template, namespace),
            (None, Some(reference)) => reference,
            _ => return Err(Diagnostic::error(spec.span, "expected either `chart` or `chartRef`").into()),
        };
        let (id, span) = (referenced_id(reference, "", namespace), reference.span);
        match id.kind.as_str() {
            "HelmChart" => {
                let template = CHART.check(&self.spec_of(&id, span)?, self.sink);
                self.sink.take_errors()?;
                self.by_template(&template, &id.namespace)
            }
            "OCIRepository" => in_registry(&self.spec_of(&id, span)?, span),
            _ => self.in_files(&id, &Node::map([], span), span),
        }
    }

    fn by_template(&mut self, template: &Node, namespace: &str) -> Result<Found, Failure> {
        let reference = template.get("sourceRef").unwrap_or(template);
        let (id, span) =
            (referenced_id(reference, "", namespace), template.get("chart").unwrap_or(template).span);
        refuse_masks(template, &["chart", "version"])?;
        if id.kind != "HelmRepository" {
            return self.in_files(&id, template, span);
        }
        let repository = self.spec_of(&id, reference.span)?;
        let (url, name) = (url_of(&repository)?, text(template, "chart").unwrap_or_default().to_owned());
        let version = text(template, "version").filter(|range| *range != "*").unwrap_or_default().to_owned();
        let chart = if url.starts_with("oci://") && is_set(&repository, &["insecure"]) {
            Chart::Oci { url: format!("{url}/{name}"), version, is_insecure: true, tracks_digest: false }
        } else {
            Chart::Repository { url, name, version }
        };
        let paths: Vec<_> = values_files(template).map(|(path, _)| path.display().to_string()).collect();
        let optional = is_set(template, &["ignoreMissingValuesFiles"]);
        let defaults = if paths.is_empty() { Defaults::Own } else { Defaults::Merged { paths, optional } };
        Ok(Found { chart, defaults, tagged: None, span })
    }

    fn spec_of(&mut self, id: &Id, span: Span) -> Result<Node, Failure> {
        let Some(object) = self.catalog.get(id) else {
            let place = if self.is_elsewhere { " in the cluster that it is applied to" } else { "" };
            return Err(unavailable(span, format!("no Kustomization renders {}{place}", id.slashed())));
        };
        let no_spec = || Diagnostic::error(object.span, format!("this {} has no `spec`", id.kind));
        let spec = object.get("spec").ok_or_else(no_spec)?;
        self.consulted.specs.push(spec.clone());
        Ok(spec.clone())
    }

    /// The chart at a path in the source `id`.
    fn in_files(&mut self, id: &Id, template: &Node, span: Span) -> Result<Found, Failure> {
        let (source, is_local) = self.source(id, span)?;
        let directory = source.root().join(below_root(text(template, "chart").unwrap_or_default()));
        let files: Vec<_> =
            values_files(template).map(|(path, span)| (source.root().join(path), span)).collect();
        // The paths of a generated artifact are not the repository's.
        let is_in_tree = is_local && source.copied().is_empty();
        self.consulted.directories.extend_from_slice(source.copied());
        if is_in_tree {
            self.consulted.directories.push(directory.clone());
            self.consulted.files.extend(files.iter().map(|(path, _)| path.clone()));
        }
        let key = (id.clone(), directory);
        let chart = match self.library.charts.get(&key) {
            Some(chart) => Arc::clone(chart),
            None => Arc::new(ChartFiles::read(source.engine(), &key.1, span)?),
        };
        self.library.charts.insert(key, Arc::clone(&chart));
        if is_in_tree {
            self.consulted.directories.extend_from_slice(chart.directories());
            self.consulted.files.extend_from_slice(chart.originals());
        }
        let defaults = defaults_from(&source, &files, is_set(template, &["ignoreMissingValuesFiles"]))?;
        Ok(Found { chart: Chart::Files(chart), defaults, tagged: None, span })
    }

    /// The files of the source `id`, and whether they are this machine's own.
    fn source(&mut self, id: &Id, span: Span) -> Result<(Source, bool), Failure> {
        let spec = self.spec_of(id, span);
        if self.is_elsewhere {
            return Err(unavailable(span, format!("{} is in another cluster", id.slashed())));
        }
        if let Some(source) = self.library.sources.local(id, self.catalog) {
            return Ok((source?, true));
        }
        let error = match spec {
            Ok(spec) if id.kind == "GitRepository" => {
                refuse_masks(&spec, &["url", "ref"])?;
                match git::fetch(self.library.renderer, &spec, span) {
                    Ok(source) => return Ok((source, false)),
                    Err(error) => error,
                }
            }
            _ => Diagnostic::error(span, format!("{} is not available locally", id.slashed())),
        };
        Err(Failure::Unavailable(match error.setting() {
            Some(_) => error,
            None => error
                .with_help("name a directory that holds this source")
                .needs(Setting::FluxSource(id.clone())),
        }))
    }
}

/// The chart of the OCIRepository with `spec`.
fn in_registry(spec: &Node, span: Span) -> Result<Found, Failure> {
    let (url, field) = (url_of(spec)?, |name| text(spec.get("ref")?, name));
    refuse_masks(spec, &["ref"])?;
    let tag = field("tag").unwrap_or("latest");
    let (url, version, tagged) = match (field("digest"), field("semver")) {
        (Some(digest), _) => (format!("{url}@{digest}"), String::new(), None),
        (None, Some(_)) if field("semverFilter").is_some() => {
            return Err(unavailable(span, "helm cannot apply the `semverFilter` of its OCIRepository"));
        }
        (None, Some(range)) => (url, range.to_owned(), None),
        (None, None) if is_version(tag) => (url, tag.replace('_', "+"), Some(tag.replace('_', "+"))),
        (None, None) => {
            let error =
                Diagnostic::error(span, format!("helm cannot pull the tag `{tag}`, which is no version"));
            return Err(Failure::Unavailable(error.with_help("give the OCIRepository a `ref.digest` too")));
        }
    };
    let chart = Chart::Oci { url, version, is_insecure: is_set(spec, &["insecure"]), tracks_digest: true };
    Ok(Found { chart, defaults: Defaults::Own, tagged, span })
}

fn is_version(tag: &str) -> bool {
    let numbers = tag.trim_start_matches('v').split(['-', '_', '+']).next().unwrap_or_default();
    numbers.split('.').count() == 3 && numbers.split('.').all(|number| number.parse::<u64>().is_ok())
}

fn url_of(source: &Node) -> Result<String, Failure> {
    refuse_masks(source, &["url"])?;
    let url =
        text(source, "url").ok_or_else(|| Diagnostic::error(source.span, "this needs the field `url`"))?;
    Ok(url.trim_end_matches('/').to_owned())
}

/// No server is asked for an address that is not the real one.
fn refuse_masks(node: &Node, fields: &[&str]) -> Result<(), Failure> {
    match fields.iter().filter_map(|field| node.get(field)).find(|value| mask::shows_below(value)) {
        Some(value) => Err(unavailable(value.span, "a secret variable says which chart it has")),
        None => Ok(()),
    }
}

/// The files that take the place of the chart's `values.yaml`.
fn values_files(template: &Node) -> impl Iterator<Item = (PathBuf, Span)> {
    let all = non_empty(template, "valuesFile").into_iter().chain(items(template, "valuesFiles"));
    let mut all: Vec<_> = all.filter_map(|path| Some((below_root(path.text()?), path.span))).collect();
    if matches!(&all[..], [(only, _)] if only == Path::new("values.yaml")) {
        all.clear();
    }
    all.into_iter()
}

fn defaults_from(source: &Source, files: &[(PathBuf, Span)], may_be_missing: bool) -> Result<Defaults> {
    if files.is_empty() {
        return Ok(Defaults::Own);
    }
    let (loader, mut merged) = (source.engine().loader(), Node::map([], Span::NONE));
    for (path, span) in files {
        if may_be_missing && source.files().kind(path).is_err() {
            continue;
        }
        let written = path.strip_prefix(source.root()).unwrap_or(path);
        let text = loader.text(&loader.locate_path(source.root(), written, *span)?, &Sink::default())?;
        merge_values(&mut merged, &read_values(&text).map_err(|error| error.through(*span))?);
    }
    Ok(Defaults::Given(to_yaml(&merged).into_bytes()))
}

fn unavailable(span: Span, why: impl Into<String>) -> Failure {
    Failure::Unavailable(Diagnostic::error(span, why))
}
