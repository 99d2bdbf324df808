//! `replicas`.

use krustomize_yaml::{Node, Scalar, Span};

use crate::config::{Fields, Word};
use crate::resource::{Resource, ResourceList};
use crate::run::Run;
use crate::tables::{FieldSpec, specs_for};
use crate::{Diagnostic, Result};

#[derive(Debug, Default)]
pub(crate) struct Replicas {
    name: Word,
    count: i64,
    pub(super) span: Span,
}

impl Replicas {
    pub(crate) fn read(fields: &mut Fields) -> Result<Self> {
        let span = fields.node("count").map_or(fields.span, |count| count.span);
        Ok(Self { name: fields.word("name")?, count: fields.integer("count")?, span })
    }

    pub(super) fn apply(
        &self,
        run: &Run,
        resources: &mut ResourceList,
        specs: &[FieldSpec],
        notices: &mut Vec<Diagnostic>,
    ) -> Result<()> {
        let mut found = false;
        for spec in specs {
            let named = |resource: &Resource| {
                resource
                    .names()
                    .any(|had| had.name == self.name.as_str() && spec.gvk.selects(&resource.id, had.kind))
            };
            for slot in resources.find((&self.name, true), "", named) {
                found = true;
                resources.update(slot, |resource| {
                    let applies =
                        specs_for(specs, &resource.id).iter().any(|other| std::ptr::eq(*other, spec));
                    if applies { self.set(run, resource, spec, notices) } else { Ok(()) }
                })?;
            }
        }
        if found {
            return Ok(());
        }
        let kinds: Vec<&str> = specs.iter().map(|spec| spec.gvk.kind.as_str()).collect();
        let error = Diagnostic::error(
            self.name.span,
            format!("no object that has replicas is called `{}`", self.name),
        );
        Err(resources.suggest(
            error.with_note(format!("these kinds have replicas: {}", kinds.join(", "))),
            "",
            &self.name,
        ))
    }

    fn set(
        &self,
        run: &Run,
        resource: &mut Resource,
        spec: &FieldSpec,
        notices: &mut Vec<Diagnostic>,
    ) -> Result<()> {
        run.edit(resource, notices, |object, effects| {
            spec.edit_with_nulls(object, self.span, &mut |field| {
                spec.text_of(field)?;
                effects.overwrite(
                    field,
                    &Node::new(Scalar::plain(self.count.to_string()), self.span),
                    spec.create,
                );
                Ok(())
            })
        })
    }
}
