//! `replacements`: copying a field of one object into fields of others.

mod embedded;
mod write;

use krustomize_compat::Code;
use krustomize_patch::{Cause, Differences, FieldPath};
use krustomize_yaml::{Node, Scalar, Span, Text};

use crate::config::{Fields, Home, Mode, Word};
use crate::history::{Action, Copied, Detail, Step};
use crate::resource::{Gvk, Name, Pending, Resource, ResourceList, Selector, Slot, effective, fits};
use crate::run::Run;
use crate::{Diagnostic, Result};
use write::Write;

#[derive(Debug)]
pub(crate) struct Replacement {
    span: Span,
    source: Source,
    targets: Vec<Target>,
}

#[derive(Debug)]
enum Source {
    Value(Word),
    Field(Box<SourceField>),
}

#[derive(Debug)]
struct SourceField {
    span: Span,
    gvk: Gvk,
    name: Word,
    namespace: Word,
    path: FieldPath,
    options: FieldOptions,
}

#[derive(Debug)]
struct Target {
    select: Selector,
    reject: Vec<Selector>,
    paths: Vec<FieldPath>,
    options: FieldOptions,
}

#[derive(Debug, Default)]
struct FieldOptions {
    delimiter: Word,
    index: i64,
    create: bool,
}

impl FieldOptions {
    fn read(fields: &mut Fields) -> Result<Self> {
        fields.word("encoding")?;
        Ok(Self {
            delimiter: fields.word("delimiter")?,
            index: fields.integer("index")?,
            create: fields.flag("create")?,
        })
    }

    /// Whether there is a delimiter. If so, `node` must have a text to split.
    fn splits(&self, node: &Node) -> Result<bool> {
        if self.delimiter.is_empty() || node.as_scalar().is_some() {
            return Ok(!self.delimiter.is_empty());
        }
        let message = format!("a `delimiter` needs a scalar, not {}", node.describe());
        Err(Diagnostic::error(self.delimiter.span, message).related(node.span, "the field"))
    }

    fn part<'t>(&self, text: &'t str) -> Option<&'t str> {
        text.split(self.delimiter.as_str()).nth(usize::try_from(self.index).ok()?)
    }

    /// `text` with `value` as one of its parts. A negative index prepends, and one past the end appends.
    fn splice(&self, text: &str, value: &str) -> Text {
        let mut parts: Vec<&str> = text.split(self.delimiter.as_str()).collect();
        match usize::try_from(self.index).map(|index| parts.get_mut(index)) {
            Err(_) => parts.insert(0, value),
            Ok(Some(part)) => *part = value,
            Ok(None) => parts.push(value),
        }
        parts.join(&self.delimiter).into()
    }
}

fn field_path(path: &Word) -> Result<FieldPath> {
    Ok(FieldPath::parse(if path.is_empty() { "metadata.name" } else { path }, path.span)?)
}

/// Whether `path` names all of an object's own annotations, where kustomize keeps its state.
fn holds_annotations(path: &FieldPath) -> bool {
    path.leads_to(&["metadata", "annotations"])
}

impl Replacement {
    /// Reads `replacements`, whose entries are replacements or the paths of files that hold some.
    pub(crate) fn read_all(
        fields: &mut Fields,
        home: Home,
        notices: &mut Vec<Diagnostic>,
    ) -> Result<Vec<Self>> {
        let entries = fields.maps("replacements", |entry| {
            let Some(path) = entry.word("path")?.non_empty() else { return Ok(vec![Self::read(entry)]) };
            if entry.node("source").or(entry.node("targets")).is_some() {
                return Err(Diagnostic::error(
                    path.span,
                    "a replacement takes `path`, or `source` and `targets`, not both",
                ));
            }
            let file = home.config(&path, notices)?;
            let nodes = file.as_list().map_or(std::slice::from_ref(&file), |list| list);
            Ok(nodes
                .iter()
                .map(|node| {
                    Fields::read(node, Mode::Lax, Self::read).map_err(|error| error.through(path.span))
                })
                .collect())
        })?;
        entries.into_iter().flatten().collect()
    }

    fn read(fields: &mut Fields) -> Result<Self> {
        let span = fields.span;
        let value = fields.optional("sourceValue", Word::read);
        let field = fields.optional("source", |node, mode| Fields::read(node, mode, SourceField::read));
        let has_targets = fields.node("targets").is_some();
        let source = match (value?, field?) {
            (Some(value), None) if has_targets => Source::Value(value),
            (None, Some(field)) if has_targets => Source::Field(Box::new(field)),
            (Some(value), Some(_)) => {
                return Err(Diagnostic::error(
                    value.span,
                    "a replacement takes `source` or `sourceValue`, not both",
                ));
            }
            _ => return Err(Diagnostic::error(span, "a replacement needs a `source` and `targets`")),
        };
        Ok(Self { span, source, targets: fields.list("targets", Target::read)? })
    }

    /// `resources` are as it will find them.
    pub(super) fn action(&self, resources: &ResourceList) -> Action {
        let copied = |field: &SourceField| {
            let source = resources.get(field.find(resources).ok()?)?;
            Some(Copied::new(&source.id.kind, &source.id.name, &field.path.to_string()))
        };
        let copied = if let Source::Field(field) = &self.source { copied(field) } else { None };
        Action::new(Step::Replacement, self.span).with(copied.map_or(Detail::None, Detail::Copy))
    }

    pub(super) fn apply(
        &self,
        run: &Run,
        resources: &mut ResourceList,
        notices: &mut Vec<Diagnostic>,
    ) -> Result<()> {
        let mut copy = match &self.source {
            Source::Value(value) => Copy { value: value.to_node(), home: None, unhashed: None },
            Source::Field(field) => field.read_from(run, resources, notices)?,
        };
        for target in &self.targets {
            let selected = target.select.replacement_targets(resources)?;
            if selected.is_empty() {
                notices.push(target.select.unmatched(
                    "replacement's target",
                    resources,
                    super::may_suggest(notices.len(), resources.end()),
                ));
            }
            for slot in selected {
                resources
                    .update(slot, |resource| target.apply(run, &mut copy, (slot, resource), notices))
                    .map_err(|error| error.through(self.span))?;
            }
        }
        Ok(())
    }
}

/// A value on its way to the targets.
struct Copy<'s> {
    value: Node,
    /// The object and the field that it comes from.
    home: Option<(Slot, &'s SourceField)>,
    /// The name that it is a part of, if that has yet to get its hash.
    unhashed: Option<Text>,
}

impl Target {
    fn read(node: &Node, mode: Mode) -> Result<Self> {
        let (select, reject, mut paths, options) = Fields::read(node, mode, |fields| {
            let (select, reject) =
                (fields.optional("select", Selector::read)?, fields.list("reject", Selector::read)?);
            Ok((select, reject, fields.words("fieldPaths")?, fields.nested("options", FieldOptions::read)?))
        })?;
        let select =
            select.ok_or_else(|| Diagnostic::error(node.span, "a replacement's target needs `select`"))?;
        paths.extend(paths.is_empty().then(|| Word::new("", node.span)));
        Ok(Self { select, reject, paths: paths.iter().map(field_path).collect::<Result<_>>()?, options })
    }

    fn apply(
        &self,
        run: &Run,
        copy: &mut Copy,
        (slot, resource): (Slot, &mut Resource),
        notices: &mut Vec<Diagnostic>,
    ) -> Result<()> {
        let mut missed = self.select.missed_in_replacement(resource);
        for reject in &self.reject {
            let halves = reject.rejects(resource)?;
            match (halves.contains(&Some(true)), halves.contains(&Some(false))) {
                (true, false) => return Ok(()),
                (true, true) => {
                    let reason =
                        "kustomize rejects an object if either its identity or its labels match this entry";
                    let advice =
                        "move the condition into `select`, for example as `labelSelector: key!=value`";
                    missed = Some(Cause::new(Code::LooseMatch, reject.span, reason).advice(advice));
                }
                (false, _) => {}
            }
        }
        // In kustomize the value is the source field itself, so a write to that shows in later ones.
        let source = copy.home.filter(|(home, field)| *home == slot && field.options.delimiter.is_empty());
        let source = source.map(|(_, field)| field);
        run.only_here(resource, missed, |resource| {
            self.paths.iter().try_for_each(|path| self.write(run, path, copy, source, resource, notices))
        })
    }

    fn write(
        &self,
        run: &Run,
        path: &FieldPath,
        copy: &mut Copy,
        source: Option<&SourceField>,
        resource: &mut Resource,
        notices: &mut Vec<Diagnostic>,
    ) -> Result<()> {
        let mut write = Write::new(copy.value.clone(), path, &self.options)?;
        // Unless a field keeps part of its text, a value that is written over itself stays as it is.
        let spliced_source = source.filter(|_| !self.options.delimiter.is_empty()).map(|field| &field.path);
        run.edit(resource, notices, |object, effects| {
            write.to(object, spliced_source, effects)?;
            // A scalar has been counted as it was written.
            effects.grow(if write.value.as_scalar().is_some() { 0 } else { write.copied.weight });
            Ok(())
        })?;
        if holds_annotations(path) {
            resource.forget_state(path.span());
        }
        if let Some(name) = &copy.unhashed {
            resource.pending.push(Pending::Unhashed(path.span(), name.clone()));
        }
        if let Some(now) = source.and_then(|field| field.value(resource, run.differences()).ok()) {
            if self.options.create && now.as_scalar().is_none() && now != copy.value {
                let message = "this field gets its parent as that was before";
                notices.push(Diagnostic::coded(Code::SelfCopy, path.span(), message));
            }
            copy.value = now;
        }
        Ok(())
    }
}

impl SourceField {
    fn read(fields: &mut Fields) -> Result<Self> {
        Ok(Self {
            span: fields.span,
            gvk: Gvk::read(fields)?,
            name: fields.word("name")?,
            namespace: fields.word("namespace")?,
            path: field_path(&fields.word("fieldPath")?)?,
            options: fields.nested("options", FieldOptions::read)?,
        })
    }

    fn selects(&self, resource: &Resource) -> bool {
        let current = Name { namespace: effective(&resource.id.namespace), ..resource.id.current() };
        let fits = |had: Name| {
            fits(&self.name, had.name)
                && fits(&self.namespace, had.namespace)
                && self.gvk.selects(&resource.id, had.kind)
        };
        fits(current) || resource.remembered().any(fits)
    }

    fn find(&self, resources: &ResourceList) -> Result<Slot> {
        match resources.find((&self.name, true), &self.gvk.kind, |resource| self.selects(resource))[..] {
            [slot] => Ok(slot),
            [] => {
                let error = Diagnostic::error(self.span, "no object matches this source");
                Err(resources.suggest(error, &self.gvk.kind, &self.name))
            }
            ref slots => {
                let error =
                    Diagnostic::error(self.span, format!("{} objects match this source", slots.len()));
                Err(resources.show(error, slots))
            }
        }
    }

    fn read_from(
        &self,
        run: &Run,
        resources: &ResourceList,
        notices: &mut Vec<Diagnostic>,
    ) -> Result<Copy<'_>> {
        let slot = self.find(resources)?;
        let source = resources
            .get(slot)
            .ok_or_else(|| Diagnostic::error(self.span, "no object matches this source"))?;
        let value = self.value(source, run.differences()).map_err(|error| run.explain(source, error))?;
        if holds_annotations(&self.path) && (source.state.is_annotated() || source.origin.is_some()) {
            let message = "kustomize's internal annotations are not copied with these";
            notices.push(Diagnostic::coded(Code::LeakedState, self.path.span(), message));
        }
        let is_name = value.text() == Some(&source.id.name) && self.path.leads_to(&["metadata", "name"]);
        let unhashed = (is_name && source.needs_hash()).then(|| source.id.name.clone());
        run.loader().sources.conceal_copy(&value);
        Ok(Copy { value, home: Some((slot, self)), unhashed })
    }

    fn value(&self, resource: &Resource, differences: &Differences) -> Result<Node> {
        let mut value = self.path.find(&resource.node)?.clone();
        if value.is_null_or_empty() {
            return Err(Diagnostic::error(self.path.span(), format!("`{}` is empty", self.path))
                .related(value.span, "the field"));
        }
        if self.options.splits(&value)? {
            value = self.part(&value, differences)?;
        }
        // A copy does not change with the original.
        value.rewrite_scalars(&mut |scalar, span| {
            let mut copy = scalar.link.map(|_| scalar.clone())?;
            copy.link = None;
            Some(Node::new(copy, span))
        });
        Ok(value)
    }

    /// The part of the scalar `value` that the delimiter and the index pick.
    fn part(&self, value: &Node, differences: &Differences) -> Result<Node> {
        let text = value.text().map_or("", Text::as_str);
        let Some(part) = self.options.part(text) else {
            let (index, count) = (self.options.index, text.split(self.options.delimiter.as_str()).count());
            let message = format!("there is no part {index} among the {count} of `{}`", self.path);
            return Err(Diagnostic::error(self.options.delimiter.span, message));
        };
        let mut ours = Scalar::string(part);
        ours.marks.add_secret(value.marks().is_secret());
        let theirs = differences
            .their_scalar(value)
            .and_then(|theirs| self.options.part(&theirs.text).map(Scalar::string));
        Ok(match differences.cause(value) {
            Some(cause) => differences.scalar(ours, theirs, value.span, cause),
            None => Node::new(ours, value.span),
        })
    }
}
