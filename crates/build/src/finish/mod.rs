//! What happens once, at the top: hashes, name references, vars, order, and the final values.

mod hash;
mod mistakes;
mod references;
mod repairs;
mod scope;
mod selectors;
mod sort;
mod vars;

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use krustomize_compat::{Code, KUSTOMIZE_VERSION};
use krustomize_patch::Schema;
use krustomize_yaml::{Entry, Node, Settler, Span};

use crate::config::{BuildMetadata, Kustomization};
use crate::history::{Action, Step};
use crate::layer::Layer;
use crate::resource::{Origin, Resource, ResourceList};
use crate::run::Run;
use crate::transform::Pairs;
use crate::{Build, Diagnostic, Object, Result};
pub(crate) use hash::append_hash;
pub(crate) use sort::{SortOptions, default_rank, gvk_sort_key};
pub(crate) use vars::{Var, Vars};

pub(crate) const ORIGIN: &str = "config.kubernetes.io/origin";
pub(crate) const TRANSFORMATIONS: &str = "alpha.config.kubernetes.io/transformations";

/// `schema` is the run's, with the CRDs that the build has turned out to hold.
pub(crate) fn finish<'e>(
    run: &Run<'e>,
    top: &Kustomization,
    layer: Layer,
    schema: &Schema,
) -> Result<Build<'e>> {
    let Layer { mut resources, tables, vars, mut notices, mut journal, .. } = layer;
    let mut note = |resources: &mut dyn Iterator<Item = &mut Resource>, action: &dyn Fn() -> Action| {
        if run.keeps_history() {
            journal.record(resources, action());
        }
    };
    run.check_size(resources.totals().1, top.span)?;
    resources.iter().try_for_each(|resource| check_questions(resource, schema))?;
    resources.iter_mut().try_for_each(|resource| append_hash(run, resource, &mut notices))?;
    let mut resources = resources.into_vec();
    note(&mut resources.iter_mut(), &|| Action::new(Step::Hash, Span::NONE));
    references::follow(run, &mut resources, &tables, schema, &mut notices)?;
    note(&mut resources.iter_mut(), &|| Action::new(Step::NameReference, Span::NONE));
    vars.substitute(run, &mut resources, &tables, &mut notices)?;
    note(&mut resources.iter_mut(), &|| vars.action());

    selectors::spare_services(run, &mut resources);
    note(&mut resources.iter_mut(), &|| Action::new(Step::Labels, Span::NONE));
    scope::take_back_namespaces(run, &mut resources, schema)?;
    note(&mut resources.iter_mut(), &|| Action::new(Step::Namespace, Span::NONE));

    let mut resources: ResourceList = resources.into_iter().collect();
    resources.check_unique(Span::NONE, &mut notices)?;
    if run.engine.options.managed_by_label || top.build_metadata.managed_by {
        let value = Node::string(format!("kustomize-{KUSTOMIZE_VERSION}"), top.span);
        let label = Pairs::metadata_labels(vec![Entry::new("app.kubernetes.io/managed-by", top.span, value)]);
        label.apply(run, &mut resources, &tables, &mut notices)?;
        note(&mut resources.iter_mut(), &|| label.action());
    }
    let mut resources = resources.into_vec();
    for dropped in resources.extract_if(.., |resource| resource.is_local_config()) {
        notices.extend(printed_by_kustomize(run, &dropped));
    }
    note(&mut resources.iter_mut(), &|| Action::new(Step::LocalConfig, Span::NONE));
    repairs::review(&resources, &mut notices);
    selectors::warn_of_outside_peers(&resources, &mut notices);
    resources.iter().for_each(|resource| mistakes::warn_of_unhashed_copies(resource, &mut notices));
    crate::load::refuse_surviving_repeats(&notices, resources.iter().map(|resource| &resource.node))?;
    resources.iter().try_for_each(check_identity)?;
    resources.iter().try_for_each(Resource::check_metadata)?;
    sort::sort(&mut resources, top.sort.clone().transpose()?, run.engine.options.order);

    let weight = AtomicUsize::new(0);
    let settled = run.loader().workers.map_mut(&mut resources, |resource| {
        let mut notices = Vec::from_iter(omitted_login(resource, top.build_metadata));
        annotate(resource, top.build_metadata);
        let weight = settle(run, resource, &weight, &mut notices)?;
        Ok::<_, Diagnostic>((weight, notices))
    });
    run.check_size(weight.into_inner(), top.span)?;
    note(&mut resources.iter_mut(), &|| Action::new(Step::Output, Span::NONE));
    let mut objects = Vec::with_capacity(resources.len());
    for (resource, settled) in resources.into_iter().zip(settled) {
        let (weight, mut own) = settled?;
        notices.append(&mut own);
        objects.push(Object::new(resource, weight));
    }
    Ok(Build::new(run.engine, objects, notices, journal))
}

/// Fails if a write has waited in vain for a CRD that would allow it.
fn check_questions(resource: &Resource, schema: &Schema) -> Result<()> {
    match resource.questions().filter_map(|question| question.error_under(schema)).last() {
        Some(error) => Err(resource.blame(error.clone().into())),
        None => Ok(()),
    }
}

/// The warning for a local config that kustomize does not know to be one.
fn printed_by_kustomize(run: &Run, resource: &Resource) -> Option<Diagnostic> {
    let annotation = resource.node.at(&["metadata", "annotations"])?.as_map()?.get(Resource::LOCAL_CONFIG)?;
    let cause = run.differences().cause(annotation)?;
    let is_local = run.differences().their_scalar(annotation).is_some_and(|theirs| theirs.text != "false");
    (!is_local).then(|| Diagnostic::correction(cause, format!("kustomize also prints {}", resource.id)))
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

/// The warning for a URL whose credentials are left out of the annotations that are `wanted`.
fn omitted_login(resource: &Resource, wanted: BuildMetadata) -> Option<Diagnostic> {
    let origin = resource.origin.iter().filter(|_| wanted.origins);
    let transformations = resource.transformations.iter().filter(|_| wanted.transformations);
    let entry = origin.chain(transformations).find_map(|origin| origin.login)?;
    let message = "kustomize prints this URL's credentials in the annotations of its objects";
    Some(Diagnostic::coded(Code::LeakedLogin, entry, message))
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
    if run.check_size(total.load(Relaxed), Span::NONE).is_err() {
        return Ok(0);
    }
    let (before, mut settler) = (resource.node.clone(), Settler::default());
    settler.settle(&mut resource.node).map_err(|error| resource.blame(error.into()))?;
    if settler.may_differ {
        let reprinted = !run.engine.options.file_per_object;
        let corrections = run.differences().report(&before, reprinted);
        notices.extend(corrections.into_iter().map(|notice| resource.blame(notice.into())));
    }
    drop(before);
    resource.remove_empty_annotations();
    resource.id.refresh(&resource.node, run.schema());
    total.fetch_add(settler.weight, Relaxed);
    Ok(settler.weight)
}
