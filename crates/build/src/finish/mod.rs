//! What happens once, at the top: hashes, name references, vars, order, and the final values.

mod doubts;
mod hash;
mod references;
mod repairs;
mod sort;
mod vars;

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use krustomize_compat::KUSTOMIZE_VERSION;
use krustomize_yaml::{Entry, Node, Settler, Span};

use crate::config::{BuildMetadata, Kustomization};
use crate::history::{Action, Step};
use crate::layer::Layer;
use crate::resource::{Origin, Resource, ResourceList};
use crate::run::Run;
use crate::transform::Pairs;
use crate::{Build, Diagnostic, Object, Result, limits};
pub(crate) use doubts::crds_in_doubt;
pub(crate) use hash::append_hash;
pub(crate) use sort::{SortOptions, default_rank, gvk_sort_key};
pub(crate) use vars::{Var, Vars};

pub(crate) const LOCAL_CONFIG: &str = "config.kubernetes.io/local-config";
pub(crate) const ORIGIN: &str = "config.kubernetes.io/origin";
pub(crate) const TRANSFORMATIONS: &str = "alpha.config.kubernetes.io/transformations";

pub(crate) fn finish<'e>(run: &Run<'e>, top: &Kustomization, layer: Layer) -> Result<Build<'e>> {
    let Layer { mut resources, tables, vars, mut notices, mut journal, .. } = layer;
    let mut note = |resources: &mut dyn Iterator<Item = &mut Resource>, action: &dyn Fn() -> Action| {
        if run.keeps_history() {
            journal.record(resources, action());
        }
    };
    resources.iter_mut().try_for_each(|resource| append_hash(run, resource, &mut notices))?;
    let mut resources = resources.into_vec();
    note(&mut resources.iter_mut(), &|| Action::new(Step::Hash, Span::NONE));
    references::follow(run, &mut resources, &tables, &mut notices)?;
    note(&mut resources.iter_mut(), &|| Action::new(Step::NameReference, Span::NONE));
    vars.substitute(run, &mut resources, &tables, &mut notices)?;
    note(&mut resources.iter_mut(), &|| vars.action());

    let mut resources: ResourceList = resources.into_iter().collect();
    resources.check_unique(Span::NONE)?;
    if run.engine.options.managed_by_label || top.build_metadata.managed_by {
        let value = Node::string(format!("kustomize-{KUSTOMIZE_VERSION}"), top.span);
        let label = Pairs::metadata_labels(vec![Entry::new("app.kubernetes.io/managed-by", top.span, value)]);
        label.apply(run, &mut resources, &tables, &mut notices)?;
        note(&mut resources.iter_mut(), &|| label.action());
    }
    let jury = doubts::Jury::new(run, &resources)?;
    let mut resources = resources.into_vec();
    resources.retain(|resource| resource.annotation(LOCAL_CONFIG).is_none_or(|value| value == "false"));
    note(&mut resources.iter_mut(), &|| Action::new(Step::LocalConfig, Span::NONE));
    repairs::review(&resources, &mut notices);
    crate::load::refuse_surviving_repeats(&notices, resources.iter().map(|resource| &resource.node))?;
    resources.iter().try_for_each(check_identity)?;
    sort::sort(&mut resources, top.sort.clone().transpose()?, run.engine.options.order);

    let weight = AtomicUsize::new(0);
    let settled = run.loader().workers.map_mut(&mut resources, |resource| {
        let mut notices = Vec::new();
        annotate(resource, top.build_metadata);
        let weight = settle(run, resource, &weight, &mut notices)?;
        jury.judge(resource, &mut notices);
        Ok::<_, Diagnostic>((weight, notices))
    });
    if weight.into_inner() > limits::OUTPUT_WEIGHT {
        return Err(Diagnostic::error(
            top.span,
            format!("the output would be larger than {} GB", limits::OUTPUT_WEIGHT >> 30),
        ));
    }
    note(&mut resources.iter_mut(), &|| Action::new(Step::Output, Span::NONE));
    let mut objects = Vec::with_capacity(resources.len());
    for (resource, settled) in resources.into_iter().zip(settled) {
        let (weight, mut own) = settled?;
        notices.append(&mut own);
        objects.push(Object::new(resource, weight));
    }
    Ok(Build::new(run.engine, objects, notices, journal))
}

/// A JSON patch or a replacement may have removed what every object was read with.
fn check_identity(resource: &Resource) -> Result<()> {
    let lacks =
        |field| Err(Diagnostic::error(resource.span(), format!("this object ends up with no `{field}`")));
    match &resource.id {
        id if id.kind.is_empty() => lacks("kind"),
        id if id.name.is_empty() && !id.kind.ends_with("List") => lacks("metadata.name"),
        _ => Ok(()),
    }
}

fn annotate(resource: &mut Resource, wanted: BuildMetadata) {
    let origin = resource.origin.as_ref().map(|origin| origin.to_node()).filter(|_| wanted.origins);
    let records = resource.transformations.in_order().into_iter().map(|origin| origin.to_node());
    let records = Some(Node::list(records, Span::NONE))
        .filter(|list| wanted.transformations && !list.items().is_empty());
    for (key, value) in [(ORIGIN, origin), (TRANSFORMATIONS, records)] {
        if let Some(value) = value {
            resource
                .annotations_mut()
                .into_iter()
                .for_each(|annotations| annotations.insert(key, Origin::annotation(&value)));
        }
    }
    resource.finish_annotations(match (wanted.origins, wanted.transformations) {
        (true, true) => &[],
        (true, false) => &[TRANSFORMATIONS],
        (false, true) => &[ORIGIN],
        (false, false) => &[ORIGIN, TRANSFORMATIONS],
    });
}

/// Gives the object its final values, and returns its weight. Does nothing once `total` is too large.
fn settle(
    run: &Run,
    resource: &mut Resource,
    total: &AtomicUsize,
    notices: &mut Vec<Diagnostic>,
) -> Result<usize> {
    if total.load(Relaxed) > limits::OUTPUT_WEIGHT {
        return Ok(0);
    }
    let mut settler = Settler::default();
    settler.skip_reprint = run.engine.options.file_per_object;
    run.edit(resource, notices, |object, effects| Ok(effects.settle(object, &mut settler)?))?;
    total.fetch_add(settler.weight, Relaxed);
    Ok(settler.weight)
}
