//! `namePrefix` and `nameSuffix`.

use krustomize_core::{Code, Crd, Result};
use krustomize_kustomization::{Affix, AffixEnd, Word};
use krustomize_patch::FieldSpec;
use krustomize_yaml::concat;

use crate::context::Context;
use crate::resource::{Resource, ResourceList};
use crate::tables::{Table, Tables, applicable};

pub(super) fn apply(affix: &Affix, cx: Context, resources: &mut ResourceList, tables: &Tables) -> Result<()> {
    let table = if affix.end == AffixEnd::Prefix { Table::NamePrefix } else { Table::NameSuffix };
    let specs = tables.specs(&affix.specs, table);
    for resource in resources.iter_mut().filter(|resource| !has_fixed_name(resource)) {
        for spec in applicable(specs, |spec| spec.gvk.selects(&resource.id, resource.original().kind)) {
            attach(affix, cx, resource, spec)?;
        }
    }
    Ok(())
}

fn attach(affix: &Affix, cx: Context, resource: &mut Resource, spec: &FieldSpec) -> Result<()> {
    let Word { text: added, span, .. } = &affix.text;
    if spec.path == "metadata/name" && !added.is_empty() {
        let state = &mut resource.state;
        if affix.end == AffixEnd::Prefix { &mut state.prefixes } else { &mut state.suffixes }
            .push(added.clone());
        resource.remember_id();
    }
    if !spec.applies_to(&resource.id) {
        return Ok(());
    }
    cx.edit(resource, |object, effects| {
        spec.edit_with_nulls(object, *span, &mut |field| {
            if field.is_null() && !spec.create {
                effects.note(Code::NullAsAbsent, field.span, "this null gets no prefix or suffix");
                return Ok(());
            }
            let join = |old: &str, added: &str| match affix.end {
                AffixEnd::Prefix => concat(&[added, old]),
                AffixEnd::Suffix => concat(&[old, added]),
            };
            let our_old = spec.text_of(field)?;
            let ours = join(our_old, added);
            let (their_affix, cause) = affix.text.in_kustomize(cx.differences());
            let theirs = effects.their_text(field, spec.create).map(|old| {
                if old == our_old && their_affix == *added { ours.clone() } else { join(&old, &their_affix) }
            });
            effects.write_text(field, ours, theirs, *span, cause.or(cx.differences().cause(field)));
            Ok(())
        })
    })
}

/// Kubernetes dictates the names of these kinds, or other objects depend on them.
fn has_fixed_name(resource: &Resource) -> bool {
    match resource.original().kind {
        "Namespace" | Crd::KIND => true,
        "APIService" => resource.id.group() == "apiregistration.k8s.io",
        _ => false,
    }
}
