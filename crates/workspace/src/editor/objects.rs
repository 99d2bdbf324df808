//! The objects that a kustomization or a patch can see, as they are when it gets them.

use std::path::Path;
use std::sync::Arc;

use foldhash::HashSet;
use krustomize_build::{History, Object, Step};
use krustomize_core::Id;
use krustomize_deps::{Dependencies, Dependency};
use krustomize_kustomization::{Kind, Selector};
use krustomize_yaml::{Node, Span};

use super::analysis::Part;
use super::cursor::Cursor;
use super::file::File;
use super::session::Session;
use super::values::is_asked_for;

/// One object in one target.
#[derive(Clone, Copy)]
pub(super) struct Seen<'a> {
    pub(super) part: Part<'a>,
    pub(super) history: &'a History,
    /// Its secret values are marked, not masked.
    pub(super) node: &'a Node,
}

impl<'a> Seen<'a> {
    /// The object before the first step whose entry `is_own` accepts, or else before it got its hash.
    pub(super) fn new(part: Part<'a>, history: &'a History, is_own: impl Fn(Span) -> bool) -> Option<Self> {
        let mut touches = history.touches();
        let (_, made) = touches.next()?;
        let earlier = touches.take_while(|(touch, _)| {
            is_asked_for(touch.step)
                && (matches!(touch.step, Step::Generator | Step::Helm) || !is_own(touch.entry))
        });
        Some(Self { part, history, node: earlier.filter_map(|(_, node)| node).last().or(made)? })
    }

    /// Every identity that it has had, with secrets masked.
    pub(super) fn names(&self) -> impl Iterator<Item = &'a Id> + use<'a> {
        names(self.history)
    }

    fn is_selected_by(&self, selector: &Selector) -> bool {
        let first = self.history.touches().find_map(|(_, node)| node);
        let matches = |node: &Node| Object::of(node.clone()).matches(selector).unwrap_or(false);
        self.names().any(|id| selector.kind.matches(&id.kind) && selector.name.matches(&id.name))
            && first.into_iter().chain([self.node]).any(matches)
    }

    fn is_named_by(&self, patch: &Id) -> bool {
        let is_in_namespace = |id: &Id| patch.namespace.is_empty() || id.namespace == patch.namespace;
        self.names().any(|id| id.kind == patch.kind && id.name == patch.name && is_in_namespace(id))
    }
}

pub(super) fn names(history: &History) -> impl Iterator<Item = &Id> {
    history.earlier_names().iter().chain([history.name()])
}

impl Session {
    /// The objects that the steps at `cursor` work on, be that in a kustomization, or in Flux's or Argo CD's spec.
    pub(super) fn objects_at(&self, file: &File, cursor: &Cursor) -> Vec<Seen<'_>> {
        if file.is_kustomization() {
            return self.objects_below(&file.path);
        }
        let mut seen = Vec::new();
        for part in self.parts_defined_at(file, cursor) {
            let is_own = |span| file.offset_in(part.renderer.engine().sources(), span).is_some();
            seen.extend(part.histories().iter().filter_map(|history| Seen::new(part, history, is_own)));
        }
        seen
    }

    /// The Flux Kustomizations and Applications that the document at `cursor` defines.
    pub(super) fn parts_defined_at(&self, file: &File, cursor: &Cursor) -> Vec<Part<'_>> {
        let parts = self.readers(&file.path).flat_map(|(root, analysis)| analysis.parts(root));
        let is_defined_here = |part: &Part| {
            let spec = part.target.definition.as_ref();
            let start = spec.and_then(|spec| file.offset_in(part.renderer.engine().sources(), spec.span));
            start.is_some_and(|start| cursor.outer().range.contains(&start))
        };
        parts.filter(is_defined_here).collect()
    }

    /// The objects that the kustomization in the real `file` works on.
    pub(super) fn objects_below(&self, file: &Path) -> Vec<Seen<'_>> {
        let (renderer, directory) = (self.scratch_renderer(), file.parent().unwrap_or(file));
        let (engine, mut seen) = (renderer.engine(), Vec::new());
        let parsed = engine
            .loader()
            .locate_argument(directory)
            .and_then(|found| engine.loader().kustomization(&found));
        // A component works on all that its parent has, and nothing is certain of a file that does not parse.
        let sees_all = !parsed.is_ok_and(|parsed| parsed.kustomization.kind == Kind::Kustomization);
        let dependencies = Dependencies::of(engine, [directory]);
        let below: HashSet<&str> = dependencies.all().into_iter().map(Dependency::name).collect();
        let name = engine.display(file);
        for part in self.parts_reading(file) {
            let is_top = part.target.directories.iter().any(|own| own == directory)
                || renderer.real(part.root.directory()) == directory;
            let is_below = |history: &&History| {
                sees_all
                    || is_top
                    || history.source().place.as_ref().is_some_and(|at| below.contains(at.path.as_str()))
            };
            let sources = part.renderer.engine().sources();
            let is_own = |span| sources.resolve(span).is_some_and(|(source, _)| source.name() == name);
            let histories = part.histories().iter().filter(is_below);
            seen.extend(histories.filter_map(|history| Seen::new(part, history, is_own)));
        }
        seen
    }

    /// The objects that the document at `cursor` is for, if it is a patch.
    pub(super) fn patched_by(&self, file: &File, cursor: &Cursor) -> Vec<Seen<'_>> {
        let uses: Vec<(Vec<Seen>, Option<Arc<Selector>>)> = match &cursor.host {
            Some(host) => {
                let target = host.item().and_then(|entry| Selector::parse(entry.value.get("target")?).ok());
                vec![(self.objects_at(file, host), target.map(Arc::new))]
            }
            None => (self.entries_leading_to(&file.path).into_iter())
                .filter(|entry| entry.file == file.path && entry.is_patch())
                .map(|entry| (self.objects_below(&entry.location.path), entry.target))
                .collect(),
        };
        let id = cursor.id();
        let patched = uses.into_iter().flat_map(|(objects, target)| {
            let is_patched = |seen: &Seen| {
                target.as_ref().map_or_else(|| seen.is_named_by(&id), |target| seen.is_selected_by(target))
            };
            objects.into_iter().filter(is_patched).collect::<Vec<_>>()
        });
        patched.collect()
    }

    /// The objects that the selector at `cursor` picks, if it is in one.
    pub(super) fn selected_at(&self, file: &File, cursor: &Cursor) -> Vec<Seen<'_>> {
        let Some(mut selector) = selector_at(cursor).cloned() else { return Vec::new() };
        if let Some(fields) = selector.as_map_mut() {
            // A replacement's source and a var's object have more fields than a patch's target.
            fields.retain(|entry| {
                !["fieldPath", "options", "apiVersion", "count"].contains(&entry.key.as_str())
            });
        }
        let Ok(selector) = Selector::parse(&selector) else { return Vec::new() };
        let mut objects = self.objects_at(file, cursor);
        objects.retain(|seen| seen.is_selected_by(&selector));
        objects
    }
}

/// The map on the way to `cursor` that picks objects, by their kind and name.
pub(super) fn selector_at(cursor: &Cursor) -> Option<&Node> {
    let keys = cursor.keys();
    let is_in_steps = ["patches", "patchesJson6902", "replacements", "vars", "replicas"]
        .iter()
        .any(|key| keys.contains(key));
    let at = cursor.levels.iter().rposition(|level| {
        matches!(
            level.key.as_deref(),
            Some("target" | "source" | "select" | "reject" | "objref" | "replicas")
        )
    })?;
    let maps = cursor.levels[at..].iter().map(|level| &level.value);
    maps.take(2).find(|value| value.as_map().is_some()).filter(|_| is_in_steps && cursor.host.is_none())
}

/// Whether the value of `node`, or its key, may be shown.
pub(super) fn is_public(node: &Node) -> bool {
    !node.marks().is_secret() && !node.marks().has_secret_key()
}
