//! What Flux does to the objects that a chart's templates give.

use std::path::Path;

use foldhash::HashMap;
use krustomize_build::{Engine, Memory, Object, Order};
use krustomize_core::{Diagnostic, Id, Result, Sink};
use krustomize_yaml::{Entry, Node, Span, to_yaml};

use super::hooks::is_hook;
use super::secrets::carry_marks;
use super::spec::{GROUP, text};
use crate::masked_steps::usable;
use crate::metadata::{add_metadata, origin_labels};
use crate::object::{items, non_empty};

/// The file that a post-renderer reads, as messages call it.
const INPUT: &str = "<rendered chart>";

/// What becomes of hooks.
#[derive(Clone, Copy, PartialEq)]
enum Strategy {
    Combined,
    Separate,
    NoHooks,
}

#[derive(Clone)]
pub(super) struct PostRendering {
    /// One for each post-renderer, without its `resources`.
    kustomizations: Vec<Node>,
    common_metadata: Option<Node>,
    pub(super) origin: Vec<Entry>,
    strategy: Strategy,
}

impl PostRendering {
    pub(super) fn of(spec: &Node, id: &Id, span: Span) -> Self {
        let renderers = items(spec, "postRenderers").iter().filter_map(|one| non_empty(one, "kustomize"));
        Self {
            kustomizations: renderers.map(kustomization_of).collect(),
            common_metadata: non_empty(spec, "commonMetadata").cloned(),
            origin: origin_labels(GROUP, id, span),
            strategy: match text(spec, "postRenderStrategy") {
                Some("separate") => Strategy::Separate,
                Some("nohooks") => Strategy::NoHooks,
                _ => Strategy::Combined,
            },
        }
    }

    pub(super) fn same_as(&self, other: &Self) -> bool {
        (&self.kustomizations, &self.common_metadata, self.strategy)
            == (&other.kustomizations, &other.common_metadata, other.strategy)
            && self.origin.iter().map(|label| &label.value).eq(other.origin.iter().map(|label| &label.value))
    }

    /// No message shows a line of `objects` if they are private.
    pub(super) fn apply(
        &self,
        objects: Vec<Node>,
        host: &Engine,
        is_private: bool,
        sink: &Sink,
    ) -> Result<Vec<Node>> {
        let pass = |objects| self.pass(objects, host, is_private, sink);
        if self.strategy == Strategy::Combined {
            return pass(objects);
        }
        let (hooks, others): (Vec<_>, Vec<_>) = objects.into_iter().partition(is_hook);
        let hooks = if self.strategy == Strategy::Separate { pass(hooks)? } else { hooks };
        Ok([pass(others)?, hooks].concat())
    }

    fn pass(
        &self,
        mut objects: Vec<Node>,
        host: &Engine,
        is_private: bool,
        sink: &Sink,
    ) -> Result<Vec<Node>> {
        refuse_repeats(&objects)?;
        for kustomization in &self.kustomizations {
            if !objects.is_empty() {
                objects = build(kustomization, &objects, host, is_private, sink)?;
            }
        }
        for object in &mut objects {
            for field in ["labels", "annotations"] {
                let pairs = self.common_metadata.as_ref().and_then(|metadata| metadata.get(field));
                add_metadata(object, field, pairs.map_or(&[], Node::entries))?;
            }
            add_metadata(object, "labels", &self.origin)?;
        }
        Ok(objects)
    }
}

/// Older versions of the API have two more kinds of patch, which are written as trees.
fn kustomization_of(renderer: &Node) -> Node {
    let inline = |patch: &Node| {
        let mut text = Node::string(to_yaml(patch), patch.span);
        text.marks_mut().add_secret(patch.has_secret());
        ("patch", text)
    };
    let merges =
        items(renderer, "patchesStrategicMerge").iter().map(|one| Node::map([inline(one)], one.span));
    let operations = items(renderer, "patchesJson6902").iter().filter_map(|one| {
        Some(Node::map([inline(one.get("patch")?), ("target", one.get("target")?.clone())], one.span))
    });
    let patches = items(renderer, "patches").iter().cloned().chain(merges).chain(operations);
    let (images, span) = (items(renderer, "images").iter().cloned(), renderer.span);
    Node::map([("patches", Node::list(patches, span)), ("images", Node::list(images, span))], span)
}

fn build(
    kustomization: &Node,
    objects: &[Node],
    host: &Engine,
    is_private: bool,
    sink: &Sink,
) -> Result<Vec<Node>> {
    let input = objects.iter().map(to_yaml).collect::<Vec<_>>().join("---\n");
    let engine = host.beside(Memory::from_iter([(INPUT, input)]), |options| {
        let given = std::mem::take(options);
        (options.budget, options.order, options.extend_schema) = (given.budget, Order::Fifo, true);
    });
    let (loader, span) = (engine.loader(), kustomization.span);
    let mut draft = engine.draft(".", span)?;
    if is_private || objects.iter().any(Node::has_secret) {
        // The build will find the file read already.
        let parsed = loader.objects(&loader.locate_path(draft.directory(), Path::new(INPUT), span)?);
        let first =
            parsed.map_or_else(|error| Some(error.span()), |it| it.objects.first().map(|one| one.span));
        if let Some(source) = first.and_then(|first| engine.sources().get(first)) {
            source.conceal();
        }
    }
    let mut document = kustomization.clone();
    if let Some(fields) = document.as_map_mut() {
        for steps in ["patches", "images"] {
            fields.insert(steps, Node::list(usable(items(kustomization, steps), sink), span));
        }
        fields.insert("resources", Node::list([Node::string(INPUT, span)], span));
    }
    draft.document = Some(document);
    let build = engine.build_draft(&draft)?;
    sink.extend(build.diagnostics().iter().cloned());
    let before: HashMap<Id, &Node> = objects.iter().map(|object| (Id::of(object), object)).collect();
    let with_marks = |object: &Object| {
        let mut node = object.node().clone();
        if let Some(old) = before.get(&Id::of(&node)) {
            carry_marks(&mut node, old);
        }
        node
    };
    Ok(build.objects().iter().map(with_marks).collect())
}

fn refuse_repeats(objects: &[Node]) -> Result<()> {
    let mut seen = HashMap::default();
    for object in objects.iter().filter(|object| object.at(&["metadata", "name"]).is_some()) {
        let id = Id::of(object);
        if let Some(first) = seen.insert(id.clone(), object.span) {
            let message = format!("the chart gives {} twice, which Flux refuses", id.slashed());
            return Err(Diagnostic::error(object.span, message).related(first, "this is the first"));
        }
    }
    Ok(())
}
