//! `namePrefix` and `nameSuffix`.

use ecow::eco_format;
use krustomize_compat::Code;

use crate::config::Word;
use crate::resource::{Resource, ResourceList};
use crate::run::Run;
use crate::tables::{FieldSpec, Specs, Table, Tables, applicable};
use crate::{Diagnostic, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum End {
    Prefix,
    Suffix,
}

#[derive(Debug)]
pub(crate) struct Affix {
    pub(crate) text: Word,
    pub(crate) end: End,
    pub(crate) specs: Specs,
}

impl Affix {
    pub(super) fn apply(
        &self,
        run: &Run,
        resources: &mut ResourceList,
        tables: &Tables,
        notices: &mut Vec<Diagnostic>,
    ) -> Result<()> {
        let table = if self.end == End::Prefix { Table::NamePrefix } else { Table::NameSuffix };
        let specs = self.specs.or_table(tables, table);
        for resource in resources.iter_mut().filter(|resource| !has_fixed_name(resource)) {
            for spec in applicable(specs, |spec| spec.gvk.selects(&resource.id, resource.original().kind)) {
                self.attach(run, resource, spec, notices)?;
            }
        }
        Ok(())
    }

    fn attach(
        &self,
        run: &Run,
        resource: &mut Resource,
        spec: &FieldSpec,
        notices: &mut Vec<Diagnostic>,
    ) -> Result<()> {
        let Word { text: affix, span, .. } = &self.text;
        if spec.path == "metadata/name" && !affix.is_empty() {
            let state = &mut resource.state;
            if self.end == End::Prefix { &mut state.prefixes } else { &mut state.suffixes }
                .push(affix.clone());
            resource.remember_id();
        }
        if !spec.applies_to(&resource.id) {
            return Ok(());
        }
        run.edit(resource, notices, |object, effects| {
            spec.edit_with_nulls(object, *span, &mut |field| {
                if field.is_null() && !spec.create {
                    effects.note(Code::NullAsAbsent, field.span, "this null gets no prefix or suffix");
                    return Ok(());
                }
                let join = |old: &str, affix: &str| match self.end {
                    End::Prefix => eco_format!("{affix}{old}"),
                    End::Suffix => eco_format!("{old}{affix}"),
                };
                let ours = join(spec.text_of(field)?, affix);
                let (their_affix, cause) = self.text.in_kustomize(run.differences());
                let theirs = effects.their_text(field, spec.create).map(|old| join(&old, &their_affix));
                effects.write_text(field, ours, theirs, *span, cause.or(run.differences().cause(field)));
                Ok(())
            })
        })
    }
}

/// Kubernetes dictates the names of these kinds, or other objects depend on them.
fn has_fixed_name(resource: &Resource) -> bool {
    match resource.original().kind {
        "Namespace" | Resource::CRD => true,
        "APIService" => resource.id.group() == "apiregistration.k8s.io",
        _ => false,
    }
}
