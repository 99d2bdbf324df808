//! A build's objects as plugins see them, with their state in annotations, and the way back.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use krustomize_core::{Code, Diagnostic, Id, Result};
use krustomize_kustomization::Behavior;
use krustomize_patch::RoundTrip;
use krustomize_yaml::{Node, Settler, Span, Text, to_yaml};

use super::retrace::{Keep, retrace};
use crate::context::Context;
use crate::generate::Generated;
use crate::resource::{ORIGIN, Origin, Resource, ResourceList, ScopedId, TRANSFORMATIONS, is_transient};

const ID: &str = "kustomize.config.k8s.io/id";
const NEEDS_HASH: &str = "kustomize.config.k8s.io/needs-hash";
const BEHAVIOR: &str = "kustomize.config.k8s.io/behavior";
const GENERATED: &str = "internal.config.kubernetes.io/generatorBehavior";
const VALIDATED_BY: &str = "validated-by";

fn set(object: &mut Node, key: &str, value: Node) {
    if let Some(annotations) = object.make_map(&["metadata", "annotations"], Span::NONE) {
        annotations.insert(key, value);
    }
}

/// Settles `resource`, as printing it does, and returns it with its state written out.
pub(super) fn export(cx: Context, resource: &mut Resource) -> Result<Node> {
    cx.edit(resource, |object, effects| effects.differences.round_trip(object, RoundTrip::Printed))?;
    let mut node = resource.node.clone();
    Settler::default().settle(&mut node)?;
    let generated = resource.state.generated.then(|| (GENERATED.to_owned(), "unspecified".to_owned()));
    for (key, value) in resource.internal_annotations().chain(generated) {
        set(&mut node, &key, Node::string(value, Span::NONE));
    }
    let records: Vec<Node> =
        resource.transformations.in_order().iter().map(|origin| origin.to_node()).collect();
    let records = (!records.is_empty()).then(|| Node::list(records, Span::NONE));
    for (key, value) in
        [(ORIGIN, resource.origin.as_deref().map(Origin::to_node)), (TRANSFORMATIONS, records)]
    {
        if let Some(value) = value {
            set(&mut node, key, Origin::annotation(&value));
        }
    }
    Ok(node)
}

/// Takes in an object that a plugin printed.
fn import(cx: Context, object: Node) -> Resource {
    let mut resource = cx.resource(object);
    resource.state.generated = resource.annotation(GENERATED).is_some();
    resource.restate_annotations();
    if let Some(annotations) = resource.annotations_mut() {
        annotations.retain(|entry| !is_transient(&entry.key) && entry.key != ID);
    }
    resource
}

/// An object that a generator printed. Its annotations may ask for a hash and a behavior.
pub(super) fn generated(cx: Context, object: Node, span: Span) -> Result<Generated> {
    let mut resource = import(cx, object);
    let mut take = |key| resource.annotations_mut()?.remove(key);
    let (behavior, needs_hash) = (take(BEHAVIOR), take(NEEDS_HASH));
    resource.state.generated = true;
    if let Some(value) = needs_hash {
        resource.state.needs_hash |= match value.text().map_or("", Text::as_str) {
            "1" | "t" | "T" | "true" | "True" | "TRUE" => true,
            "0" | "f" | "F" | "false" | "False" | "FALSE" => false,
            _ => {
                let error =
                    Diagnostic::error(value.span, format!("`{NEEDS_HASH}` must be `true` or `false`"));
                return Err(resource.blame(error).through(span));
            }
        };
    }
    if resource.state.needs_hash && !matches!(resource.id.kind.as_str(), "ConfigMap" | "Secret") {
        let message = format!("{} gets a different hash suffix than in kustomize", resource.id);
        cx.report(Diagnostic::coded(Code::PluginHash, span, message).into_warning());
    }
    let behavior = Behavior::parse(behavior.as_ref().and_then(Node::text).map_or("", Text::as_str));
    Ok(Generated::new(resource, behavior, span))
}

/// The objects that a transformer or validator was given, each beside the form that it saw.
pub(super) struct Sent(Vec<(Resource, Node)>);

impl Sent {
    pub(super) fn new(cx: Context, resources: ResourceList) -> Result<Self> {
        let send = |mut resource: Resource| {
            resource.restate_annotations();
            let mut node = export(cx, &mut resource)?;
            set(&mut node, ID, Node::string(id_text(&resource.id), Span::NONE));
            Ok((resource, node))
        };
        resources.into_vec().into_iter().map(send).collect::<Result<_>>().map(Self)
    }

    pub(super) fn nodes(&self) -> Vec<Node> {
        self.0.iter().map(|(_, node)| node.clone()).collect()
    }

    /// Known objects keep their place, new and renamed ones go last, and the missing ones are deleted.
    pub(super) fn receive(self, cx: Context, returned: Vec<Node>, span: Span) -> Result<ResourceList> {
        let mut returned = self.pair(cx, returned, span)?;
        returned.sort_by_key(|(at, _)| at.unwrap_or(usize::MAX));
        Ok(returned.into_iter().map(|(_, resource)| resource).collect())
    }

    /// The objects as they were sent, if the validator has changed none but for its label.
    pub(super) fn confirm(mut self, cx: Context, returned: Vec<Node>, span: Span) -> Result<ResourceList> {
        for (at, new) in self.pair(cx, returned, span)? {
            let Some((old, _)) = at.map(|at| &mut self.0[at]) else { continue };
            if unlabelled(&new.node)? != unlabelled(&old.node)? {
                let error = Diagnostic::error(span, format!("this validator changes {}", old.id));
                return Err(error.with_help("list it under `transformers`"));
            }
            old.node = new.node;
        }
        Ok(self.0.into_iter().map(|(resource, _)| resource).collect())
    }

    /// The texts that can only come from a Secret, if the plugin prints them. A short one may turn up by chance.
    fn secrets(&self) -> HashSet<Text> {
        let (mut secrets, mut public) = (HashSet::default(), HashSet::default());
        for (resource, _) in &self.0 {
            resource.node.any(&mut |part| {
                let texts = if part.marks().is_secret() { &mut secrets } else { &mut public };
                if let Some(text) = part.text().filter(|text| text.len() >= 4) {
                    texts.insert(text.clone());
                }
                false
            });
        }
        secrets.retain(|text| !public.contains(text));
        secrets
    }

    /// Each returned object, and the index of the sent one that has its identity.
    fn pair(&self, cx: Context, returned: Vec<Node>, span: Span) -> Result<Vec<(Option<usize>, Resource)>> {
        let sent = || self.0.iter().map(|(resource, _)| resource).enumerate();
        let by_id: HashMap<_, _> = sent().map(|(at, old)| (identity(&old.id), at)).collect();
        let by_annotation: HashMap<_, _> = sent().map(|(at, old)| (id_text(&old.id), at)).collect();
        let (secrets, mut seen) = (self.secrets(), HashSet::default());
        let pair = |mut object: Node| {
            object.rewrite_scalars(&mut |scalar, span| {
                let mut copy = secrets.contains(&scalar.text).then(|| Node::new(scalar.clone(), span))?;
                copy.mark_secret();
                Some(copy)
            });
            let source = object
                .text_at(&["metadata", "annotations", ID])
                .and_then(|id| by_annotation.get(id).copied());
            let new = import(cx, object);
            if !seen.insert(identity(&new.id)) {
                return Err(Diagnostic::error(span, format!("this plugin prints {} twice", new.id)));
            }
            let at = by_id.get(&identity(&new.id)).copied();
            Ok(match at.or(source) {
                Some(old) => (at, succeed(&self.0[old].0, new, at.is_some())),
                None => (None, new),
            })
        };
        returned.into_iter().map(pair).collect()
    }
}

/// `new` with what kustomize would carry over from `old`: what its annotations still say, and its vars.
fn succeed(old: &Resource, mut new: Resource, same_id: bool) -> Resource {
    let mut has = |key| new.annotations_mut().and_then(|annotations| annotations.remove(key)).is_some();
    let (origin, transformations) = (has(ORIGIN), has(TRANSFORMATIONS));
    let mut next = old.clone();
    next.node = retrace(&new.node, &old.node, Keep::Place);
    next.origin = old.origin.as_ref().filter(|_| origin).map(Arc::clone);
    if !transformations {
        next.transformations = Default::default();
    }
    if !same_id {
        next.vars.clear();
    }
    (next.id, next.state) = (new.id, new.state);
    next
}

fn identity(id: &ScopedId) -> [Text; 4] {
    [id.api_version.clone(), id.kind.clone(), id.name.clone(), id.effective_namespace().into()]
}

fn id_text(id: &Id) -> String {
    let keys = ["group", "version", "kind", "name", "namespace"];
    let fields = keys.into_iter().zip([id.group(), id.version(), &id.kind, &id.name, &id.namespace]);
    let given =
        fields.filter(|(_, text)| !text.is_empty()).map(|(key, text)| (key, Node::string(text, Span::NONE)));
    to_yaml(&Node::map(given, Span::NONE))
}

/// What a validator must leave as it is.
fn unlabelled(object: &Node) -> Result<Node> {
    let mut object = object.clone();
    Settler::default().settle(&mut object)?;
    if let Some(labels) = object.make_map(&["metadata", "labels"], Span::NONE) {
        labels.remove(VALIDATED_BY);
    }
    if let Some(annotations) = object.make_map(&["metadata", "annotations"], Span::NONE) {
        annotations
            .retain(|entry| !is_transient(&entry.key) && entry.key != ORIGIN && entry.key != TRANSFORMATIONS);
    }
    Ok(object)
}
