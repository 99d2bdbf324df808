//! What Argo CD does to the objects of an Application once its sources are rendered.

use foldhash::HashMap;
use krustomize_build::{Build, Engine, History, Object, Step};
use krustomize_core::{Crd, Diagnostic, Id, Result, Schema, Scope};
use krustomize_kustomization::Word;
use krustomize_yaml::{Map, Node, Span};

use crate::installation::Tracking;

const LABEL_LENGTH: usize = 63;

/// The objects of one source, or of several.
#[derive(Clone, Default)]
pub(crate) struct Output {
    pub(crate) objects: Vec<(Object, Option<History>)>,
    /// The histories of the objects that a build has deleted.
    pub(crate) deleted: Vec<History>,
    pub(crate) diagnostics: Vec<Diagnostic>,
}

impl Output {
    pub(crate) fn of_build(build: &Build) -> Self {
        let mut histories = build.histories().iter().cloned();
        let objects = build.objects().iter().map(|object| (object.clone(), histories.next())).collect();
        Self { objects, deleted: histories.collect(), diagnostics: build.diagnostics().to_vec() }
    }

    /// Puts the items of each list in its place, but not those of a list within it.
    pub(crate) fn of_documents(documents: Vec<Node>) -> Result<Self> {
        let mut objects = Vec::with_capacity(documents.len());
        for document in documents {
            let field = |key| document.as_map().and_then(|map| map.get(key));
            match field("items") {
                Some(items) if items.as_list().is_some() => objects.extend_from_slice(items.items()),
                Some(items) if items.is_null() && field("spec").is_none() && field("status").is_none() => {}
                _ => objects.push(document),
            }
        }
        if let Some(item) = objects.iter().find(|object| object.text_at(&["kind"]).is_none()) {
            return Err(Diagnostic::error(item.span, "expected a Kubernetes object, but this has no `kind`"));
        }
        Ok(Self {
            objects: objects.into_iter().map(|node| (Object::of(node), None)).collect(),
            ..Self::default()
        })
    }

    pub(crate) fn nodes(&self) -> impl Iterator<Item = &Node> {
        self.objects.iter().map(|(object, _)| object.node())
    }

    pub(crate) fn extend(&mut self, other: Self) {
        self.objects.extend(other.objects);
        self.deleted.extend(other.deleted);
        self.diagnostics.extend(other.diagnostics);
    }
}

/// Where an Application's objects go, and how they are marked as its own.
#[derive(Clone)]
pub(crate) struct Destination {
    pub(crate) instance: Word,
    pub(crate) namespace: Word,
    pub(crate) tracking: Tracking,
}

impl Destination {
    pub(crate) fn same_as(&self, other: &Self) -> bool {
        (&self.instance.text, &self.namespace.text, &self.tracking)
            == (&other.instance.text, &other.namespace.text, &other.tracking)
    }

    pub(crate) fn apply(&self, output: &mut Output, host: &Engine) -> Result<()> {
        let mut schema = Schema::default();
        for crd in host.crds()?.iter().chain(output.nodes()).filter_map(Crd::read) {
            schema.add_crd(crd);
        }
        for (object, history) in &mut output.objects {
            let mut node = object.node().clone();
            let mut record = |step, span, node: &Node| {
                if let Some(history) = history {
                    history.append(step, span, node);
                }
            };
            let has_moved = self.set_namespace(&mut node, object.id(), &schema)?;
            record(Step::Namespace, self.namespace.span, &node);
            // The repo server leaves CRDs unmarked, but the controller marks whatever it moves.
            if has_moved || object.kind() != Crd::KIND {
                self.track(&mut node)?;
                record(Step::Owner, self.instance.span, &node);
            }
            *object = object.clone().with_node(node);
        }
        drop_duplicates(output);
        Ok(())
    }

    /// Returns whether the object has changed.
    fn set_namespace(&self, node: &mut Node, id: &Id, schema: &Schema) -> Result<bool> {
        match (schema.scope(&id.api_version, &id.kind), id.namespace()) {
            (Some(Scope::Cluster), Some(_)) => drop(metadata(node, &["metadata"])?.remove("namespace")),
            (Some(Scope::Cluster), None) | (_, Some(_)) => return Ok(false),
            // A cluster would know the CRD of a `ClusterIssuer`, though this Application does not hold it.
            (None, None) if schema.may_be_cluster_scoped(&id.api_version, &id.kind) => return Ok(false),
            (_, None) if self.namespace.is_empty() => return Ok(false),
            (_, None) => metadata(node, &["metadata"])?.insert("namespace", self.namespace.to_node()),
        }
        Ok(true)
    }

    fn track(&self, node: &mut Node) -> Result<()> {
        let (instance, span) = (self.instance.as_str(), self.instance.span);
        let mut label = instance;
        if self.tracking.by_annotation {
            let id = Id::of(node);
            let namespace = id.namespace().unwrap_or(&self.namespace);
            let name = node.text_at(&["metadata", "name"]).unwrap_or_default();
            let value = format!("{instance}:{}/{}:{namespace}/{name}", id.group(), id.kind);
            let annotations = strings(node, "annotations")?;
            match &self.tracking.installation_id {
                Some(id) => {
                    annotations.insert("argocd.argoproj.io/installation-id", Node::string(id.clone(), span))
                }
                None => drop(annotations.remove("argocd.argoproj.io/installation-id")),
            }
            annotations.insert("argocd.argoproj.io/tracking-id", Node::string(value, span));
            if let Some(start) = instance.get(..LABEL_LENGTH).filter(|_| instance.len() > LABEL_LENGTH) {
                label = start.trim_end_matches(|c: char| !c.is_ascii_alphanumeric());
            }
        }
        if let Some(key) = &self.tracking.label {
            strings(node, "labels")?.insert(key, Node::string(label, span));
        }
        Ok(())
    }
}

fn metadata<'n>(object: &'n mut Node, keys: &[&str]) -> Result<&'n mut Map> {
    let span = object.span;
    object
        .make_map(keys, span)
        .ok_or_else(|| Diagnostic::error(span, format!("`{}` must be a map", keys.join("."))))
}

/// The labels or annotations of `object`. Argo CD cannot add to them unless they are all strings.
fn strings<'n>(object: &'n mut Node, field: &str) -> Result<&'n mut Map> {
    let map = metadata(object, &["metadata", field])?;
    let is_string =
        |value: &Node| value.is_null() || value.as_scalar().is_some_and(|scalar| scalar.ty.is_string());
    if let Some(entry) = map.iter().find(|entry| !is_string(&entry.value)) {
        let message = format!(
            "the values of `metadata.{field}` must be strings, but this is {}",
            entry.value.describe()
        );
        return Err(Diagnostic::error(entry.value.span, message));
    }
    Ok(map)
}

/// Keeps the last of the objects that are one and the same to a cluster.
fn drop_duplicates(output: &mut Output) {
    let mut last: HashMap<_, Span> = HashMap::default();
    let mut warnings = Vec::new();
    output.objects.reverse();
    output.objects.retain(|(object, _)| {
        let (id, span) = (object.id(), object.node().span);
        // The server gives each of these a name of its own.
        if object.node().at(&["metadata", "name"]).is_none() {
            return true;
        }
        let key = (id.group().to_owned(), id.kind.clone(), id.namespace.clone(), id.name.clone());
        let Some(&winner) = last.get(&key) else { return last.insert(key, span).is_none() };
        let message = format!("{id} is given more than once, and Argo CD ignores this one");
        warnings.push(Diagnostic::error(span, message).related(winner, "it applies this one").into_warning());
        false
    });
    output.objects.reverse();
    output.diagnostics.extend(warnings.into_iter().rev());
}
