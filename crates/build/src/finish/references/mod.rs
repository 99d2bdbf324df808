//! Name references: a field that names an object follows that object's renames.

mod candidates;

use foldhash::HashMap;
use krustomize_compat::Code;
use krustomize_patch::{Effects, Schema, Witness, is_pod_spec};
use krustomize_yaml::{Node, Span, Value};

use crate::resource::{Gvk, Resource};
use crate::run::Run;
use crate::tables::{FieldSpec, Tables};
use crate::{Diagnostic, Result};
use candidates::{Candidates, Query, Referrer};

/// A field that may hold a name, and the kind of object that it would name.
type Row<'t> = (&'t Gvk, &'t FieldSpec);

pub(super) fn follow(
    run: &Run,
    resources: &mut [Resource],
    tables: &Tables,
    notices: &mut Vec<Diagnostic>,
) -> Result<()> {
    let all = || {
        tables
            .references()
            .iter()
            .flat_map(|referrers| referrers.specs.iter().map(move |spec| (&referrers.target, spec)))
    };
    let mut rows: HashMap<(&str, &str), Vec<Row>> = HashMap::default();
    for resource in resources.iter() {
        let kind = resource.original().kind;
        rows.entry((&resource.id.api_version, kind))
            .or_insert_with(|| all().filter(|(_, spec)| spec.gvk.selects(&resource.id, kind)).collect());
    }
    let of_pods = all().filter(|(target, spec)| {
        spec.gvk.kind == "Pod" && matches!(target.kind.as_str(), "ConfigMap" | "Secret")
    });
    let pod_rows: Vec<(&Gvk, FieldSpec)> = of_pods.map(|(target, spec)| (target, spec.below(1))).collect();
    let candidates = Candidates::new(resources);

    let changed = run.loader().workers.try_map(resources, |resource| {
        let rows = rows
            .get(&(resource.id.api_version.as_str(), resource.original().kind))
            .map_or(&[][..], Vec::as_slice);
        let custom = candidates.has_renamed_config()
            && !Schema::kustomize().is_built_in(&resource.id.api_version, &resource.id.kind);
        if rows.is_empty() && !custom {
            return Ok(None);
        }
        let follower = Follower { candidates: &candidates, referrer: Referrer::new(resource) };
        let (mut changed, mut notices) = (resource.clone(), Vec::new());
        run.edit(&mut changed, &mut notices, |object, effects| {
            rows.iter().try_for_each(|&row| follower.row(row, object, effects))?;
            if custom {
                follower.pod_templates(&pod_rows, object, effects);
            }
            Ok(())
        })?;
        let is_same = changed.node.shares(&resource.node) && !custom && notices.is_empty();
        Ok::<_, Diagnostic>((!is_same).then(|| (Box::new(changed), notices)))
    })?;
    for (resource, changed) in resources.iter_mut().zip(changed) {
        if let Some((changed, mut own)) = changed {
            *resource = *changed;
            notices.append(&mut own);
        }
    }
    Ok(())
}

struct Follower<'a, 'r> {
    candidates: &'a Candidates<'r>,
    referrer: Referrer<'a>,
}

impl Follower<'_, '_> {
    fn row(&self, (target, spec): Row, root: &mut Node, effects: &mut Effects) -> Result<()> {
        let role = spec.path.ends_with("roleRef/name").then(|| self.referrer.role_ref()).flatten();
        let query = Query { target, role: role.as_ref(), name: "", namespace: None };
        let known = |node: &Node| match &node.value {
            Value::Map(_) => node.text_at(&["name"]).is_none_or(|name| self.candidates.knows(name)),
            _ => node.text().is_some_and(|name| self.candidates.knows(name)),
        };
        spec.edit_if(root, |field| known(field) || field.items().iter().any(known), &mut |field| {
            match &mut field.value {
                Value::List(list) => {
                    list.items_mut().iter_mut().try_for_each(|item| self.reference(item, query, effects))
                }
                _ => self.reference(field, query, effects),
            }
        })
    }

    /// Follows one reference: a name, or a map with `name` and perhaps `namespace`.
    fn reference(&self, node: &mut Node, query: Query, effects: &mut Effects) -> Result<()> {
        let span = node.span;
        let Some(map) = node.as_map() else {
            let Some(name) = node.text() else { return Ok(()) };
            if let Some(found) = self.candidates.find(&self.referrer, Query { name, ..query }, false, span)? {
                rename(node, found, effects);
            }
            return Ok(());
        };
        let name = map.get("name").ok_or_else(|| Diagnostic::error(span, "this reference has no `name`"))?;
        if let Some(null) = map.get("namespace").filter(|namespace| namespace.is_null()) {
            effects.note(Code::NullAsAbsent, null.span, "this null namespace counts as none");
        }
        let query = Query {
            name: name.text().map_or("", |name| name),
            namespace: node.text_at(&["namespace"]),
            ..query
        };
        let Some(found) = self.candidates.find(&self.referrer, query, true, span)? else { return Ok(()) };
        let Some(map) = node.as_map_mut() else { return Ok(()) };
        map.get_mut("name").into_iter().for_each(|name| rename(name, found, effects));
        if let Some(namespace) =
            found.node.at(&["metadata", "namespace"]).filter(|_| !found.id.namespace.is_empty())
        {
            let field = map.get_or_insert_with("namespace", || Node::null(span));
            if field.text() != Some(&found.id.namespace) {
                effects.overwrite_text(field, found.id.namespace.clone(), namespace.span);
            }
        }
        Ok(())
    }

    /// kustomize leaves the references in a custom resource's pod templates as they are.
    fn pod_templates(&self, rows: &[(&Gvk, FieldSpec)], object: &mut Node, effects: &mut Effects) {
        let mut stale = Vec::new();
        let followed = self.rewrite_pods(rows, object, 0, &mut stale);
        if effects.mends(Code::ReplacedList) {
            followed.into_iter().for_each(|followed| *object = followed);
            return;
        }
        for span in stale {
            let message =
                "this name does not follow its renamed ConfigMap or Secret, since it is in a custom resource";
            effects.quirk(Code::ReplacedList, span, Witness::Node(span), message);
        }
    }

    fn rewrite_pods(
        &self,
        rows: &[(&Gvk, FieldSpec)],
        node: &Node,
        depth: usize,
        stale: &mut Vec<Span>,
    ) -> Option<Node> {
        if depth < 2 || !is_pod_spec(node) {
            return node
                .rewrite_children(|_, child| Ok::<_, ()>(self.rewrite_pods(rows, child, depth + 1, stale)))
                .ok()?;
        }
        let mut pod = node.clone();
        for (target, spec) in rows {
            // What merely looks like a pod may not fit a pod's paths, and is then left alone.
            self.row((target, spec), &mut pod, &mut Effects::default()).ok()?;
        }
        changed_scalars(node, &pod, stale);
        Some(pod)
    }
}

fn rename(name: &mut Node, found: &Resource, effects: &mut Effects) {
    if name.text() != Some(&found.id.name) {
        let span = found.node.at(&["metadata", "name"]).unwrap_or(&found.node).span;
        effects.overwrite_text(name, found.id.name.clone(), span.or(name.span));
    }
}

/// The places in `old` of the scalars that differ in `new`, which has the same shape.
fn changed_scalars(old: &Node, new: &Node, spans: &mut Vec<Span>) {
    if old.as_scalar().is_some() {
        spans.extend((old != new).then_some(old.span));
    } else if !old.shares(new) {
        old.children().zip(new.children()).for_each(|(old, new)| changed_scalars(old, new, spans));
    }
}
