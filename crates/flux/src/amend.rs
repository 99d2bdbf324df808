//! Merges a Kustomization's spec into the kustomization of its directory, or makes one.
//!
//! This edits the file's tree, so that every value keeps its place. The build then parses the result.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use krustomize_build::{Draft, FileKind};
use krustomize_core::path::join;
use krustomize_core::{Code, Diagnostic, Result, Sink};
use krustomize_kustomization::{FILE_NAMES, PathPattern, Wanted, Word, field_position, is_url};
use krustomize_yaml::{Entry, List, Map, Node, Span, Text};

use crate::masked_steps::usable;
use crate::object::non_empty;
use crate::source::{IgnoreRules, Source};
use crate::{Kustomization, Spec};

/// A draft that is ready to build.
pub(crate) struct Amended {
    pub(crate) draft: Draft,
    pub(crate) resources: Resources,
}

/// Where a draft's `resources` come from.
pub(crate) enum Resources {
    /// The directory's kustomization has such a list, if only an empty one.
    Written,
    /// Its kustomization, which starts here, has none.
    Absent(Span),
    /// It has no kustomization, and these files and directories were found in it.
    Scanned(Vec<PathBuf>),
}

/// The directory that a Kustomization builds.
struct Directory<'a> {
    source: &'a Source,
    path: &'a Path,
    /// Patterns to leave out, beyond those of the source.
    ignored: IgnoreRules,
}

pub(crate) fn amend(
    kustomization: &Kustomization,
    source: &Source,
    directory: &Path,
    ignore_paths: &[String],
    sink: &Sink,
) -> Result<Amended> {
    let (spec, span) = (&kustomization.spec, kustomization.span_of("path"));
    let mut draft = source.engine().draft(directory, span)?;
    let path = &draft.directory().to_owned();
    let directory = Directory { source, path, ignored: IgnoreRules::from_settings(path, ignore_paths) };

    let (mut document, resources) = match draft.document.take() {
        Some(file) if lists_resources(&file) => (file, Resources::Written),
        Some(file) => {
            let resources = Resources::Absent(file.span);
            (file, resources)
        }
        None => {
            let found = directory.scan(span)?;
            (directory.kustomization_of(&found, span), Resources::Scanned(found))
        }
    };
    let file_span = document.span;
    // What is not a map stays as it is, for the build to say so.
    if let Some(file) = document.make_map(&[], file_span) {
        if !matches!(resources, Resources::Scanned(_)) {
            directory.drop_ignored(file, sink);
            add_origins(file, file_span);
        }
        merge_spec(file, spec, sink);
        append(file, "components", &directory.components(spec)?);
    }
    draft.document = Some(document);
    if !ignore_paths.is_empty() {
        draft.left_out = directory.ignored_matches(&draft);
    }
    Ok(Amended { draft, resources })
}

impl Directory<'_> {
    /// The `resources` of a directory that has no kustomization.
    fn scan(&self, span: Span) -> Result<Vec<PathBuf>> {
        let mut resources = Vec::new();
        let has_kustomization = |directory: &Path| {
            let kind = |name| self.source.files().kind(&directory.join(name));
            FILE_NAMES.iter().any(|name| kind(name).is_ok_and(|kind| kind != FileKind::Directory))
        };
        let is_yaml = |file: &Path| [".yaml", ".yml"].iter().any(|end| file.to_string_lossy().ends_with(end));
        self.source.walk(self.path, span, |path, kind| {
            let is_directory = kind == FileKind::Directory;
            let is_resource = if is_directory { has_kustomization(path) } else { is_yaml(path) };
            if is_resource && !self.ignored.excludes(path, is_directory) {
                resources.push(path.to_owned());
            }
            !is_resource
        })?;
        Ok(resources)
    }

    fn kustomization_of(&self, resources: &[PathBuf], span: Span) -> Node {
        let entries = resources.iter().map(|path| {
            let below = path.strip_prefix(self.path).unwrap_or(path);
            Node::string(format!("./{}", below.display()), span)
        });
        Node::map([("resources", Node::list(entries, span))], span)
    }

    /// Takes the ignored entries out of the file's own lists, as Flux's command does.
    fn drop_ignored(&self, file: &mut Map, sink: &Sink) {
        for name in ["resources", "components", "crds"] {
            if let Some(list) = field_mut(file, name).and_then(Node::as_list_mut) {
                list.retain(|entry| !self.is_ignored(entry, sink));
            }
        }
    }

    /// What the patterns of `draft` match, but is ignored.
    fn ignored_matches(&self, draft: &Draft) -> HashSet<Text> {
        let engine = self.source.engine();
        let file = draft.parse(engine.loader()).kustomization;
        let entries = file.resources.iter().chain(&file.components);
        let matches = entries.filter(|entry| engine.sources().stood_for(entry.span).is_some());
        let ignored = matches.filter(|entry| self.is_ignored(&entry.to_node(), &Sink::default()));
        ignored.map(|entry| entry.text.clone()).collect()
    }

    fn has_component(&self, entry: &Word) -> bool {
        let matches =
            |pattern| self.source.engine().loader().matches(self.path, entry, &pattern, Wanted::Directories);
        match PathPattern::parse(entry).map(matches) {
            Some(Ok(Some(found))) => !found.is_empty(),
            Some(_) => true,
            None => self.source.files().kind(&join(self.path, Path::new(entry.as_str()))).is_ok(),
        }
    }

    fn is_ignored(&self, entry: &Node, sink: &Sink) -> bool {
        let Some(written) = entry.text() else { return false };
        let path = join(self.path, Path::new(written.as_str()));
        let kind = self.source.files().kind(&path);
        if is_url(written) && kind.is_err() {
            return false;
        }
        if self.ignored.excludes(&path, matches!(kind, Ok(FileKind::Directory))) {
            return true;
        }
        let Some(rule) = self.source.tolerated(&path) else { return false };
        let message =
            format!("`{written}` is left out, as {rule} excludes it; in a cluster this entry fails");
        sink.push(Diagnostic::coded(Code::FluxAbsent, entry.span, message));
        true
    }

    /// The entries of `spec.components` that are to be built.
    fn components(&self, spec: &Spec) -> Result<Vec<Node>> {
        let (mut components, errors) = (Vec::new(), Sink::default());
        for component in &spec.components {
            if !is_relative_path(component) {
                let message = "a Kustomization's component must be a local path, relative to its `path`";
                errors.push(Diagnostic::error(component.span, message));
            } else if !spec.ignore_missing_components || self.has_component(component) {
                components.push(component.to_node());
            }
        }
        errors.take_errors()?;
        Ok(components)
    }
}

/// Whether Flux accepts `entry` in `spec.components`.
///
/// This cannot be [`is_url`], since Flux looks only at how the entry starts. It accepts the directory
/// `app@v2/overlays/prod`, which has the form of a URL, and refuses `github.com/org`, which has not.
fn is_relative_path(entry: &str) -> bool {
    const REMOTE: [&str; 5] = ["git@", "git::", "gh:", "github.com/", "github.com:"];
    let entry = entry.to_ascii_lowercase();
    let is_remote = entry.contains("://") || REMOTE.iter().any(|start| entry.starts_with(start));
    !is_remote && !Path::new(&entry).has_root()
}

/// A parsed kustomization cannot tell this, since it reads an absent list as an empty one.
fn lists_resources(file: &Node) -> bool {
    let is_list = |name| field(file.entries(), name).is_some_and(|value| value.as_list().is_some());
    is_list("resources") || is_list("bases")
}

/// Flux keeps a file with no `resources` from being empty by setting its `buildMetadata`.
fn add_origins(file: &mut Map, span: Span) {
    if field(file, "resources").is_none_or(Node::is_null_or_empty) {
        set_field(file, "buildMetadata", Node::list([Node::string("originAnnotations", span)], span));
    }
}

fn merge_spec(file: &mut Map, spec: &Spec, sink: &Sink) {
    for (name, value) in [
        ("namespace", &spec.target_namespace),
        ("namePrefix", &spec.name_prefix),
        ("nameSuffix", &spec.name_suffix),
        ("buildMetadata", &spec.build_metadata),
    ] {
        if let Some(value) = value {
            set_field(file, name, value.clone());
        }
    }
    append(file, "patches", &usable(&spec.patches, sink));
    for image in &usable(&spec.images, sink) {
        merge_image(file, image);
    }
}

fn merge_image(file: &mut Map, image: &Node) {
    let entries = field_mut(file, "images").and_then(Node::as_list_mut).map(List::items_mut);
    let has_same_name = |entry: &&mut Node| field(entry.entries(), "name") == image.get("name");
    let Some(entry) = entries.unwrap_or_default().iter_mut().find(has_same_name).and_then(Node::as_map_mut)
    else {
        return append(file, "images", std::slice::from_ref(image));
    };
    for together in [&["newName"][..], &["newTag", "digest"]] {
        if together.iter().any(|name| non_empty(image, name).is_some()) {
            for name in together {
                set_field(entry, name, image.get(name).cloned().unwrap_or(Node::null(image.span)));
            }
        }
    }
}

fn field<'m>(map: &'m [Entry], name: &str) -> Option<&'m Node> {
    field_position(map, name).map(|at| &map[at].value)
}

fn field_mut<'m>(map: &'m mut Map, name: &str) -> Option<&'m mut Node> {
    field_position(map, name).map(|at| &mut map.entries_mut()[at].value)
}

fn set_field(map: &mut Map, name: &str, value: Node) {
    match field_mut(map, name) {
        Some(old) => *old = value,
        None => map.insert(name, value),
    }
}

/// A field that is not a list stays as it is, for the build to say so.
fn append(file: &mut Map, name: &str, items: &[Node]) {
    let Some(first) = items.first() else { return };
    if field(file, name).is_none_or(Node::is_null) {
        set_field(file, name, Node::new(List::default(), first.span));
    }
    if let Some(list) = field_mut(file, name).and_then(Node::as_list_mut) {
        for item in items {
            list.push(item.clone());
        }
    }
}
