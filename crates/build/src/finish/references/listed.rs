//! The references that the tables of `nameReference` list, which kustomize follows too.
//!
//! Its choice stands unless it is of the wrong kind, or another object still has the name.

use krustomize_core::{Cause, Code, Diagnostic, Result};
use krustomize_patch::Effects;
use krustomize_yaml::{Node, Text, Value};

use super::candidates::Query;
use super::fields::Target;
use super::index::nearest;
use super::{Follower, Row, missed, rules};
use crate::resource::{Name, Resource};

/// One reference of a row.
struct Reference<'a> {
    row: Row<'a>,
    /// The map that holds the name.
    holder: &'a Node,
    /// Whether that is the row's field itself, and so may give a namespace.
    is_map: bool,
    name: &'a Node,
}

impl Reference<'_> {
    fn namespace(&self) -> Option<&Node> {
        self.holder.get("namespace").filter(|_| self.is_map)
    }
}

/// The object that a reference is to follow here, and in kustomize.
struct Choice<'r> {
    ours: Option<&'r Resource>,
    theirs: Option<&'r Resource>,
    cause: Option<Cause>,
}

impl<'r> Follower<'_, 'r> {
    pub(super) fn row(&self, row: Row, root: &mut Node, effects: &mut Effects) -> Result<()> {
        let is_known = |name: &Node| {
            name.marks().difference().is_some()
                || name.text().is_some_and(|name| self.candidates.knows(name) || self.index.is_former(name))
        };
        let known = |node: &Node| match &node.value {
            Value::Map(_) => node.get("name").is_none_or(is_known),
            _ => is_known(node),
        };
        row.1.edit_holders_if(
            root,
            |field| known(field) || field.items().iter().any(known),
            &mut |holder, key| {
                let before = holder.clone();
                let Some(field) = holder.get_mut(key) else { return Ok(()) };
                match &mut field.value {
                    Value::List(list) => list
                        .items_mut()
                        .iter_mut()
                        .try_for_each(|item| self.field(row, &before, item, effects)),
                    _ => self.field(row, &before, field, effects),
                }
            },
        )
    }

    /// Follows one reference: a name in `holder`, or a map with `name` and perhaps `namespace`.
    fn field(&self, row: Row, holder: &Node, field: &mut Node, effects: &mut Effects) -> Result<()> {
        let Some(map) = field.as_map() else {
            let choice = self.choose(&Reference { row, holder, is_map: false, name: field }, effects)?;
            self.write(field, "name", &choice, effects);
            return Ok(());
        };
        let name =
            map.get("name").ok_or_else(|| Diagnostic::error(field.span, "this reference has no `name`"))?;
        if let Some(null) = map
            .get("namespace")
            .filter(|namespace| namespace.is_null() && !effects.differences.is_absent(namespace))
        {
            effects.note(Code::NullAsAbsent, null.span, "this null namespace is treated as not set");
        }
        let choice = self.choose(&Reference { row, holder: field, is_map: true, name }, effects)?;
        let (span, is_absent) = (field.span, effects.differences.is_absent(name));
        if let Some(name) = field.get_mut("name") {
            self.write(name, "name", &choice, effects);
        }
        let has_namespace =
            |found: Option<&Resource>| found.is_some_and(|found| !found.id.namespace.is_empty());
        let Some(map) =
            field.as_map_mut().filter(|_| has_namespace(choice.ours) || has_namespace(choice.theirs))
        else {
            return Ok(());
        };
        if map.get("namespace").is_some() || has_namespace(choice.ours) {
            let is_new = map.get("namespace").is_none();
            let namespace = map.get_or_insert_with("namespace", || Node::null(span));
            self.write(namespace, "namespace", &choice, effects);
            if let Some(cause) =
                choice.cause.filter(|_| is_absent || (is_new && !has_namespace(choice.theirs)))
            {
                effects.differences.mark_absent(namespace, cause);
            }
        } else if let (Some(theirs), Some(cause)) = (choice.theirs, choice.cause) {
            let namespace = Node::string(theirs.id.namespace.clone(), span);
            effects.differences.mark(
                field,
                cause,
                krustomize_patch::Theirs::Field("namespace".into(), namespace),
            );
        }
        Ok(())
    }

    /// Gives `field` what the chosen object has under `key` in its `metadata`.
    fn write(&self, field: &mut Node, key: &str, choice: &Choice<'r>, effects: &mut Effects) {
        let value = |found: Option<&'r Resource>| {
            let found = found?;
            let node = found.node.at(&["metadata", key]).unwrap_or(&found.node);
            let text = if key == "name" { &found.id.name } else { &found.id.namespace };
            (!text.is_empty()).then_some((node, text))
        };
        let (ours, theirs) = (value(choice.ours), value(choice.theirs));
        let their_old = effects.their_text(field, false);
        // The object's own name may be another in kustomize.
        let their_text = theirs.map(|(node, text)| effects.their_text(node, false).unwrap_or(text.clone()));
        let their_new = their_text.or(their_old.clone());
        let our_new = ours.map(|(_, text)| text).or(field.text()).cloned().unwrap_or_default();
        if field.text().map_or("", Text::as_str) != our_new || their_new != their_old {
            let span = ours.map_or(field.span, |(node, _)| node.span.or(field.span));
            let inherited = theirs.and_then(|(node, _)| effects.differences.cause(node));
            let cause = choice.cause.or(inherited).or(effects.differences.cause(field));
            let is_renamed = field.text() != Some(&our_new);
            effects.write_text(field, our_new, their_new, span, cause);
            if is_renamed && key == "name" {
                self.note_followed(field);
            }
        }
    }

    fn choose(&self, reference: &Reference, effects: &mut Effects) -> Result<Choice<'r>> {
        let (Reference { row: (target, spec), name, is_map, .. }, differences) =
            (reference, effects.differences);
        let role = spec.path.ends_with("roleRef/name").then(|| self.referrer.role_ref()).flatten();
        let find = |name: Option<&Text>, namespace: Option<&Text>| {
            let query =
                |name| Query { target, role: role.as_ref(), name, namespace: namespace.map(Text::as_str) };
            name.map_or_else(Vec::new, |name| self.candidates.find(&self.referrer, query(name), *is_map))
        };
        let namespace = reference.namespace();
        let found = find(name.text(), namespace.and_then(Node::text));
        let earlier = differences.cause(name).or_else(|| differences.cause(namespace?));
        let their_found = earlier.map(|_| {
            let their_namespace = namespace.and_then(|namespace| effects.their_text(namespace, false));
            find(effects.their_text(name, false).as_ref(), their_namespace.as_ref())
        });
        let theirs = match their_found.as_deref().unwrap_or(&found) {
            &[only] => Some(only),
            _ => None,
        };
        let wrong = |reason| Some(Cause::new(Code::WrongReference, name.span, reason));
        if self.has_followed(name) {
            let cause = earlier.or(theirs.and(wrong("kustomize renames this reference a second time")));
            return Ok(Choice { ours: None, theirs, cause });
        }

        let fitting: Vec<&Resource> =
            found.iter().copied().filter(|object| self.is_of_its_kind(reference, object)).collect();
        let (ours, cause) = if let Some(holder) = self.keeps_name(reference, &fitting) {
            let reason = "kustomize follows a renamed object although another still has the name";
            (Some(holder).filter(|holder| holder.past().next().is_some()), wrong(reason))
        } else if !fitting.is_empty() {
            let ours = nearest(self.referrer.resource, fitting.clone(), *is_map);
            match self.nearer_than(reference, &fitting, effects) {
                Some(nearer) => {
                    (Some(nearer), wrong("kustomize follows a renamed object of another kustomization"))
                }
                None => (Some(ours.ok_or_else(|| ambiguous(name, &fitting))?), None),
            }
        } else if !found.is_empty() {
            let cause = wrong("kustomize gives this reference the new name of an object of another kind");
            (
                None,
                cause.map(|cause| {
                    cause.advice("give the renamed object a name that this reference does not use")
                }),
            )
        } else {
            let ours = self.unknown_to_kustomize(reference, effects);
            (ours, ours.map(|ours| missed::cause(name, ours)))
        };
        if found.len() > 1 {
            let message =
                format!("this could mean any of {} objects, so the nearest one is used", found.len());
            effects.note(Code::NeedlessConflict, name.span, message);
            return Ok(Choice { ours, theirs: ours, cause: None });
        }
        Ok(Choice { ours, theirs, cause: cause.or(earlier) })
    }

    /// Whether `object` is of a kind that the reference, or the rule that holds it, allows.
    fn is_of_its_kind(
        &self,
        Reference { row: (_, spec), holder, is_map, .. }: &Reference,
        object: &Resource,
    ) -> bool {
        if spec.path == "rules/resourceNames" {
            return object.names().any(|had| rules::covers(holder, object.id.group(), had.kind));
        }
        // In a custom resource `kind` may mean something else altogether.
        let is_kind = |kind: &&str| {
            spec.is_built_in() || matches!(*kind, "ConfigMap" | "Secret") || self.index.kinds.contains(kind)
        };
        let kind =
            holder.text_at(&["kind"]).filter(|_| *is_map || spec.path.ends_with("/name")).filter(is_kind);
        kind.is_none_or(|kind| object.names().any(|had| had.kind == kind))
    }

    /// The object that still has the reference's name, if it has a better claim than all of `renamed`.
    fn keeps_name(&self, reference: &Reference, renamed: &[&Resource]) -> Option<&'r Resource> {
        let (name, referrer) = (reference.name.text()?, self.referrer.resource);
        let namespace = reference.namespace().and_then(Node::text).map(Text::as_str);
        let is_unchanged = |object: &&Resource| {
            object.id.name == *name && namespace.is_none_or(|given| given == object.id.effective_namespace())
        };
        if renamed.iter().any(is_unchanged) {
            return None;
        }
        let rival = renamed.iter().map(|object| referrer.shared_route(object)).max()?;
        let fits = |holder: &Resource| {
            // One that has only come by the name, as through a prefix, must be the nearer.
            let has_kept_it = holder.names().all(|had| had.name == name);
            let is_better = referrer.shared_route(holder) + usize::from(has_kept_it) > rival;
            is_better && reference.row.0.selects(&holder.id, &holder.id.kind)
        };
        let kind = &renamed.first()?.id.kind;
        let mut in_sight = self.in_sight(namespace).into_iter();
        in_sight.find_map(|namespace| self.index.holders(Name { kind, name, namespace }, self.at, fits).pop())
    }

    /// An object that has had the name too, and is nearer to the reference than all of `found`.
    fn nearer_than(
        &self,
        reference: &Reference,
        found: &[&Resource],
        effects: &mut Effects,
    ) -> Option<&'r Resource> {
        let referrer = self.referrer.resource;
        let best = found.iter().map(|object| referrer.shared_route(object)).max()?;
        if best == referrer.route.len() {
            return None;
        }
        let other = effects.aside(|effects| self.unknown_to_kustomize(reference, effects));
        other.filter(|other| referrer.shared_route(other) > best)
    }

    /// The object that had the name by way of a step that kustomize keeps no history for.
    fn unknown_to_kustomize(&self, reference: &Reference, effects: &mut Effects) -> Option<&'r Resource> {
        let (target, _) = reference.row;
        let target = Target {
            group: Some(target.group.as_str()).filter(|group| !group.is_empty()),
            kind: &target.kind,
        };
        let namespace = reference
            .holder
            .text_at(&["namespace"])
            .filter(|_| reference.is_map || reference.row.1.path.ends_with("/name"));
        let found = self.missed(reference.name, target, namespace, effects)?;
        self.is_of_its_kind(reference, found).then_some(found)
    }
}

fn ambiguous(name: &Node, objects: &[&Resource]) -> Diagnostic {
    let text = name.text().map_or("", Text::as_str);
    let mut error =
        Diagnostic::error(name.span, format!("`{text}` could mean any of {} objects", objects.len()));
    for object in objects.iter().take(5) {
        error = error.with_note(format!("it could mean {}", object.id));
    }
    error
}
