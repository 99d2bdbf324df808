//! `replacements`: copying a field of one object into fields of others.

mod write;

use krustomize_compat::Code;
use krustomize_patch::FieldPath;
use krustomize_yaml::{Node, Scalar, Span};

use crate::config::{Fields, Home, Mode, Word};
use crate::history::{Action, Copied, Detail, Step};
use crate::resource::{Gvk, Name, Resource, ResourceList, Selector, Slot, effective, fits};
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

    /// The parts of `node`'s text, if there is a delimiter.
    fn split<'n>(&self, node: &'n Node) -> Result<Option<Vec<&'n str>>> {
        match node.as_scalar() {
            _ if self.delimiter.is_empty() => Ok(None),
            Some(_) => Ok(Some(
                node.text().map_or("", |text| text.as_str()).split(self.delimiter.as_str()).collect(),
            )),
            None => Err(Diagnostic::error(
                self.delimiter.span,
                format!("a `delimiter` needs a scalar, not {}", node.describe()),
            )
            .related(node.span, "the field")),
        }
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
            let source = resources.get(field.find(resources).ok()?.0)?;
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
        let (home, mut value) = match &self.source {
            Source::Value(value) => (None, Node::new(Scalar::string(value.text.clone()), value.span)),
            Source::Field(field) => {
                field.find(resources).map(|(slot, value)| (Some((slot, field)), value))?
            }
        };
        let secret = home.and_then(|(slot, _)| resources.get(slot)).is_some_and(Resource::is_secret);
        if let Some((slot, field)) = home
            && holds_annotations(&field.path)
            && resources
                .get(slot)
                .is_some_and(|source| source.state.is_annotated() || source.origin.is_some())
        {
            let message = "kustomize's internal annotations are not copied with these";
            notices.push(Diagnostic::coded(Code::LeakedState, field.path.span(), message));
        }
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
                    .update(slot, |resource| {
                        for path in
                            target.paths.iter().take(if target.rejects(resource)? { 0 } else { usize::MAX })
                        {
                            // In kustomize the value is the source field itself, so a write to that shows in later ones.
                            let source = home
                                .filter(|(home, field)| *home == slot && field.options.delimiter.is_empty())
                                .map(|(_, field)| field);
                            let write = Write {
                                run,
                                value: &value,
                                source: source.map(|field| &field.path).filter(|_| target.splices()),
                                options: &target.options,
                                secret: secret || resource.is_secret(),
                            };
                            run.edit(resource, notices, |object, effects| write.at(path, object, effects))?;
                            if holds_annotations(path) {
                                resource.forget_state(path.span(), run.lossless());
                            }
                            if let Some(field) = source {
                                let now = field.value(resource).unwrap_or(value.clone());
                                if target.options.create && value.as_scalar().is_none() && now != value {
                                    let message = "this field gets its parent as that was before";
                                    notices.push(Diagnostic::coded(Code::SelfCopy, path.span(), message));
                                }
                                value = now;
                            }
                        }
                        Ok(())
                    })
                    .map_err(|error| error.secret(secret).through(self.span))?;
            }
        }
        Ok(())
    }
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

    /// Whether a field keeps part of its text. If not, a value that is written over itself stays as it is.
    fn splices(&self) -> bool {
        !self.options.delimiter.is_empty()
    }

    fn rejects(&self, resource: &Resource) -> Result<bool> {
        self.reject.iter().try_fold(false, |rejected, selector| Ok(rejected || selector.rejects(resource)?))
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
        fits(current) || resource.past().any(fits)
    }

    fn find(&self, resources: &ResourceList) -> Result<(Slot, Node)> {
        let slots = resources.find((&self.name, true), &self.gvk.kind, |resource| self.selects(resource));
        match (&slots[..], slots.first().and_then(|&slot| resources.get(slot))) {
            (&[slot], Some(resource)) => {
                self.value(resource).map(|value| (slot, value)).map_err(|error| resource.blame(error))
            }
            (_, None) => Err(resources.suggest(
                Diagnostic::error(self.span, "no object matches this source"),
                &self.gvk.kind,
                &self.name,
            )),
            _ => Err(resources.show(
                Diagnostic::error(self.span, format!("{} objects match this source", slots.len())),
                &slots,
            )),
        }
    }

    fn value(&self, resource: &Resource) -> Result<Node> {
        let mut value = self.path.find(&resource.node)?.clone();
        if value.is_null_or_empty() {
            return Err(Diagnostic::error(self.path.span(), format!("`{}` is empty", self.path))
                .related(value.span, "the field"));
        }
        if let Some(parts) = self.options.split(&value)? {
            let part = usize::try_from(self.options.index)
                .ok()
                .and_then(|index| parts.get(index))
                .ok_or_else(|| {
                    let message = format!(
                        "there is no part {} among the {} of `{}`",
                        self.options.index,
                        parts.len(),
                        self.path
                    );
                    Diagnostic::error(self.options.delimiter.span, message)
                })?;
            value = Node::string(*part, value.span);
        }
        // A copy does not change with the original.
        value.rewrite_scalars(&mut |scalar, span| {
            let mut copy = scalar.link.map(|_| scalar.clone())?;
            copy.link = None;
            Some(Node::new(copy, span))
        });
        Ok(value)
    }
}
