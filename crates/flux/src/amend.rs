//! Merges a Kustomization's spec into the kustomization of its directory, or makes one.

use std::path::{Path, PathBuf};

use krustomize_build::{Draft, FileKind};
use krustomize_core::{Code, Diagnostic};
use krustomize_kustomization::FILE_NAMES;
use krustomize_yaml::{List, Map, Node, Span};

use crate::kustomization::{given, is_true};
use crate::source::{Rules, Source, join};
use crate::{Kustomization, Result};

/// The fields of the spec that replace a field of the file.
const REPLACING: [(&str, &str); 4] = [
    ("targetNamespace", "namespace"),
    ("namePrefix", "namePrefix"),
    ("nameSuffix", "nameSuffix"),
    ("buildMetadata", "buildMetadata"),
];

/// A draft that is ready to build.
#[derive(Clone, Debug)]
pub(crate) struct Amended {
    pub(crate) draft: Draft,
    pub(crate) listing: Listing,
    pub(crate) notices: Vec<Diagnostic>,
}

/// Where a draft's `resources` come from.
#[derive(Clone, Debug)]
pub(crate) enum Listing {
    /// The directory's kustomization has such a list, if only an empty one.
    Written,
    /// Its kustomization, which starts here, has none.
    Absent(Span),
    /// It has no kustomization, and these files and directories were found in it.
    Scanned(Vec<PathBuf>),
}

/// What amending needs at hand.
struct Amender<'a> {
    source: &'a Source,
    directory: &'a Path,
    /// Patterns to leave out, beyond those of the source.
    left_out: Rules,
}

pub(crate) fn amend(
    kustomization: &Kustomization,
    source: &Source,
    directory: &Path,
    ignore_paths: &[String],
) -> Result<Amended> {
    let (spec, span) = (&kustomization.spec, kustomization.path_span());
    let mut draft = source.engine().draft(directory, span)?;
    let directory = draft.directory().to_owned();
    let left_out = Rules::ignore_paths(&directory, ignore_paths);
    let amender = Amender { source, directory: &directory, left_out };
    let mut notices = kustomization.notices.clone();

    let (mut document, listing) = match draft.document.take() {
        Some(file) if has_resources(&file) => (file, Listing::Written),
        Some(file) => {
            let listing = Listing::Absent(file.span);
            (file, listing)
        }
        None => {
            let found = amender.scan(span)?;
            (amender.generate(&found, span), Listing::Scanned(found))
        }
    };
    let file_span = document.span;
    // What is not a map stays as it is, for the build to say so.
    if let Some(file) = document.make_map(&[], file_span) {
        if !matches!(listing, Listing::Scanned(_)) {
            amender.drop_ignored(file, &mut notices);
            if given(spec, "buildMetadata").is_none() {
                add_origins(file, file_span);
            }
        }
        for (from, to) in REPLACING {
            given(spec, from).into_iter().for_each(|value| *field(file, to) = value.clone());
        }
        append(file, "patches", kustomization.items(&["patches"]).to_vec());
        append(file, "components", amender.components(kustomization)?);
        kustomization.items(&["images"]).iter().for_each(|image| merge_image(file, image));
    }
    draft.document = Some(document);
    Ok(Amended { draft, listing, notices })
}

impl Amender<'_> {
    /// The `resources` of a directory that has no kustomization.
    fn scan(&self, span: Span) -> Result<Vec<PathBuf>> {
        let mut resources = Vec::new();
        let is_kustomization = |directory: &Path| {
            let kind = |name| self.source.files().kind(&directory.join(name));
            FILE_NAMES.iter().any(|name| kind(name).is_ok_and(|kind| kind != FileKind::Directory))
        };
        self.source.walk(self.directory, span, |path, kind| {
            let is_directory = kind == FileKind::Directory;
            let is_listed = match is_directory {
                true => is_kustomization(path),
                false => [".yaml", ".yml"].iter().any(|end| path.to_string_lossy().ends_with(end)),
            };
            if is_listed && self.left_out.excluding(path, is_directory).is_none() {
                resources.push(path.to_owned());
            }
            !is_listed
        })?;
        Ok(resources)
    }

    /// A kustomization that lists `resources`.
    fn generate(&self, resources: &[PathBuf], span: Span) -> Node {
        let entries = resources.iter().map(|path| {
            let below = path.strip_prefix(self.directory).unwrap_or(path);
            Node::string(format!("./{}", below.display()), span)
        });
        Node::map([("resources", Node::list(entries, span))], span)
    }

    /// Takes the ignored entries out of the file's own lists, as Flux's command does.
    fn drop_ignored(&self, file: &mut Map, notices: &mut Vec<Diagnostic>) {
        let mut keep = |entry: &Node| {
            let Some(written) = entry.text().filter(|text| !is_remote(text)) else { return true };
            let path = join(self.directory, written);
            let is_directory = matches!(self.source.files().kind(&path), Ok(FileKind::Directory));
            if self.left_out.excluding(&path, is_directory).is_some() {
                return false;
            }
            let Some(rule) = self.source.tolerated(&path) else { return true };
            let message =
                format!("`{written}` is left out, as {rule} excludes it; in a cluster this entry fails");
            notices.push(Diagnostic::coded(Code::FluxAbsent, entry.span, message));
            false
        };
        for name in ["resources", "components", "crds"] {
            field(file, name).as_list_mut().into_iter().for_each(|list| list.retain(&mut keep));
        }
    }

    fn components(&self, kustomization: &Kustomization) -> Result<Vec<Node>> {
        let mut components = Vec::new();
        for component in kustomization.items(&["components"]) {
            let written = component.text().map_or("", |text| text);
            if is_remote(written) || Path::new(written).has_root() {
                let message = "a Kustomization's component must be a local path, relative to its `path`";
                return Err(Diagnostic::error(component.span, message));
            }
            let exists = || self.source.files().kind(&join(self.directory, written)).is_ok();
            if !is_true(&kustomization.spec, "ignoreMissingComponents") || exists() {
                components.push(component.clone());
            }
        }
        Ok(components)
    }
}

fn has_resources(file: &Node) -> bool {
    let mut lists = file.entries().iter().filter(|entry| entry.value.as_list().is_some());
    lists.any(|entry| ["resources", "bases"].iter().any(|name| entry.key.eq_ignore_ascii_case(name)))
}

fn is_remote(entry: &str) -> bool {
    entry.contains("://")
        || ["git@", "git::", "github.com/", "github.com:"].iter().any(|start| entry.starts_with(start))
}

/// Flux keeps a file with no `resources` from being empty by setting its `buildMetadata`.
fn add_origins(file: &mut Map, span: Span) {
    if field(file, "resources").is_null_or_empty() {
        *field(file, "buildMetadata") = Node::list([Node::string("originAnnotations", span)], span);
    }
}

/// A field of a kustomization, which is added as null if it is absent. Its name matches in any case.
fn field<'m>(map: &'m mut Map, name: &str) -> &'m mut Node {
    let spelt =
        map.iter().map(|entry| &entry.key).filter(|key| key.eq_ignore_ascii_case(name)).max().cloned();
    map.get_or_insert_with(spelt.as_deref().unwrap_or(name), || Node::null(Span::NONE))
}

fn append(file: &mut Map, name: &str, items: Vec<Node>) {
    let list = field(file, name);
    for item in items {
        if list.is_null() {
            *list = Node::new(List::default(), item.span);
        }
        list.as_list_mut().into_iter().for_each(|list| list.push(item.clone()));
    }
}

fn merge_image(file: &mut Map, image: &Node) {
    let entries = field(file, "images").as_list_mut().map(List::items_mut).unwrap_or_default();
    let same = entries.iter_mut().find(|entry| entry.get("name") == image.get("name"));
    let Some(entry) = same.and_then(Node::as_map_mut) else {
        return append(file, "images", vec![image.clone()]);
    };
    for together in [&["newName"][..], &["newTag", "digest"]] {
        if together.iter().any(|name| given(image, name).is_some()) {
            for name in together {
                *field(entry, name) = image.get(name).cloned().unwrap_or(Node::null(image.span));
            }
        }
    }
}
