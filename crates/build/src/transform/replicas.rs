//! `replicas`.

use krustomize_core::{Diagnostic, Result};
use krustomize_kustomization::Replicas;
use krustomize_patch::FieldSpec;
use krustomize_yaml::{Node, Scalar};

use crate::context::Context;
use crate::resource::{Clue, Part, Resource, ResourceList};
use crate::tables::specs_for;

pub(super) fn apply(
    replicas: &Replicas,
    cx: Context,
    resources: &mut ResourceList,
    specs: &[FieldSpec],
) -> Result<()> {
    let mut found = false;
    for spec in specs {
        let named = |resource: &Resource| {
            resource
                .names()
                .any(|had| had.name == replicas.name.as_str() && spec.gvk.selects(&resource.id, had.kind))
        };
        for slot in resources.find([Clue::Is(Part::Name, &replicas.name)], named) {
            found = true;
            resources.update(slot, |resource| {
                let applies = specs_for(specs, &resource.id).iter().any(|other| std::ptr::eq(*other, spec));
                if applies { set(replicas, cx, resource, spec) } else { Ok(()) }
            })?;
        }
    }
    if found {
        return Ok(());
    }
    let kinds: Vec<&str> = specs.iter().map(|spec| spec.gvk.kind.as_str()).collect();
    let error = Diagnostic::error(
        replicas.name.span,
        format!("no object that has replicas is called `{}`", replicas.name),
    );
    let error = error.with_note(format!("these kinds have replicas: {}", kinds.join(", ")));
    Err(cx.not_found(error, resources, "", &replicas.name))
}

fn set(replicas: &Replicas, cx: Context, resource: &mut Resource, spec: &FieldSpec) -> Result<()> {
    cx.edit(resource, |object, effects| {
        spec.edit_with_nulls(object, replicas.span, &mut |field| {
            spec.text_of(field)?;
            effects.overwrite(
                field,
                &Node::new(Scalar::plain(replicas.count.to_string()), replicas.span),
                spec.create,
            );
            Ok(())
        })
    })
}
