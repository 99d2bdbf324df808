//! What happens once, at the top: hashes, name references, vars, order, and the final values.

mod mistakes;
mod references;
mod repairs;
mod scope;
mod selectors;
mod stranded;

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use krustomize_core::kubernetes::LOCAL_CONFIG;
use krustomize_core::{Code, Diagnostic, KUSTOMIZE_VERSION, Result, Schema};
use krustomize_kustomization::{BuildMetadata, Kustomization, Pairs};
use krustomize_yaml::{Entry, Node, Settler, Span};

use crate::context::Context;
use crate::history::Journal;
use crate::layer::Layer;
use crate::load::refuse_surviving_repeats;
use crate::object::Object;
use crate::options::Options;
use crate::order;
use crate::resource::{ORIGIN, Origin, Resource, TRANSFORMATIONS};
use crate::step::{Action, Step};
use crate::transform::{LoadedTransformer, metadata_labels};
pub use references::referred_kind;

/// Turns the top kustomization's layer into the objects of the output, and the journal of how they came about.
///
/// `schema` has the CRDs that the build has turned out to hold.
pub(crate) fn finish(
    cx: Context,
    top: &Kustomization,
    mut layer: Layer,
    schema: &Schema,
    options: &Options,
) -> Result<(Vec<Object>, Journal)> {
    cx.loader().check_size(layer.resources.totals().1, top.span)?;
    for resource in layer.resources.iter() {
        check_questions(resource, schema)?;
    }
    LoadedTransformer::Hash.apply(cx, &mut layer)?;

    let mut resources = std::mem::take(&mut layer.resources).into_vec();
    references::follow(cx, &mut resources, &layer.tables, schema)?;
    note_step(cx, &mut layer.journal, &mut resources, || Action::new(Step::NameReference, Span::NONE));
    layer.vars.substitute(cx, &mut resources, &layer.tables)?;
    note_step(cx, &mut layer.journal, &mut resources, || layer.vars.action());
    selectors::spare_services(cx, &mut resources);
    selectors::mend_custom(cx, &mut resources);
    stranded::rejoin_selectors(&mut resources, cx.differences());
    note_step(cx, &mut layer.journal, &mut resources, || Action::new(Step::Labels, Span::NONE));
    scope::take_back_namespaces(cx, &mut resources, schema)?;
    note_step(cx, &mut layer.journal, &mut resources, || Action::new(Step::Namespace, Span::NONE));

    layer.resources = resources.into_iter().collect();
    layer.resources.check_unique(Span::NONE, cx.sink())?;
    if options.managed_by_label || top.build_metadata.managed_by {
        let value = Node::string(format!("kustomize-{KUSTOMIZE_VERSION}"), top.span);
        let label = Entry::new("app.kubernetes.io/managed-by", top.span, value);
        LoadedTransformer::Pairs(Pairs::at(vec![label], vec![metadata_labels()])).apply(cx, &mut layer)?;
    }

    let (mut resources, mut journal) = (layer.resources.into_vec(), layer.journal);
    for dropped in resources.extract_if(.., |resource| resource.is_local_config()) {
        if let Some(warning) = printed_by_kustomize(cx, &dropped) {
            cx.report(warning);
        }
    }
    note_step(cx, &mut journal, &mut resources, || Action::new(Step::LocalConfig, Span::NONE));
    review(cx, &resources)?;
    order::sort(&mut resources, top.sort_options.clone().transpose()?, options.order);
    let weights = settle_all(cx, top, &mut resources, options)?;
    note_step(cx, &mut journal, &mut resources, || Action::new(Step::Output, Span::NONE));
    let objects = resources.into_iter().zip(weights).map(|(resource, weight)| Object::new(resource, weight));
    Ok((objects.collect(), journal))
}

fn note_step(
    cx: Context,
    journal: &mut Journal,
    resources: &mut [Resource],
    action: impl FnOnce() -> Action,
) {
    if cx.keeps_history {
        journal.record_all(resources, action());
    }
}

/// Reports what shows only in the objects that are to be printed.
fn review(cx: Context, resources: &[Resource]) -> Result<()> {
    repairs::review(resources, cx.sink());
    selectors::warn_of_outside_peers(resources, cx.sink());
    for resource in resources {
        mistakes::warn_of_unhashed_copies(resource, cx.sink());
    }
    refuse_surviving_repeats(cx.sink(), resources.iter().map(|resource| &resource.node))?;
    resources.iter().try_for_each(check_identity)?;
    resources.iter().try_for_each(Resource::check_metadata)
}

/// Fails if a write has waited in vain for a CRD that would allow it.
fn check_questions(resource: &Resource, schema: &Schema) -> Result<()> {
    match resource.questions().filter_map(|question| question.error_under(schema)).last() {
        Some(error) => Err(resource.blame(error.clone())),
        None => Ok(()),
    }
}

/// The warning for a local config that kustomize does not know to be one.
fn printed_by_kustomize(cx: Context, resource: &Resource) -> Option<Diagnostic> {
    let annotation = resource.node.at(&["metadata", "annotations"])?.as_map()?.get(LOCAL_CONFIG)?;
    let cause = cx.differences().cause(annotation)?;
    let is_local = cx.differences().their_scalar(annotation).is_some_and(|theirs| theirs.text != "false");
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
        if let Some(value) = value
            && let Some(annotations) = resource.annotations_mut()
        {
            annotations.insert(key, Origin::annotation(&value));
        }
    }
    resource.finish_annotations(match (wanted.origins, wanted.transformations) {
        (true, true) => &[],
        (true, false) => &[TRANSFORMATIONS],
        (false, true) => &[ORIGIN],
        (false, false) => &[ORIGIN, TRANSFORMATIONS],
    });
}

/// Gives each object its final values, and returns their weights.
fn settle_all(
    cx: Context,
    top: &Kustomization,
    resources: &mut [Resource],
    options: &Options,
) -> Result<Vec<usize>> {
    let (loader, schema, total) = (cx.loader(), cx.schema(), AtomicUsize::new(0));
    let settled = loader.workers.map_mut(resources, |resource| {
        let mut warnings = Vec::from_iter(omitted_login(resource, top.build_metadata));
        annotate(resource, top.build_metadata);
        // The build has failed by now, and the rest would only take time.
        if loader.check_size(total.load(Relaxed), Span::NONE).is_err() {
            return Ok((0, warnings));
        }
        let (before, mut settler) = (resource.node.clone(), Settler::default());
        if let Err(error) = settler.settle(&mut resource.node) {
            // Settling drops the marks that say where kustomize has no such value.
            resource.node = before;
            return Err(Diagnostic::from(error));
        }
        if settler.may_differ {
            let corrections = loader.differences.report(&before, !options.file_per_object);
            warnings.extend(corrections.into_iter().map(|warning| resource.blame(warning)));
        }
        if !before.shares(&resource.node) {
            resource.id.refresh(&resource.node, schema);
        }
        drop(before);
        resource.remove_empty_annotations();
        total.fetch_add(settler.weight, Relaxed);
        Ok::<_, Diagnostic>((settler.weight, warnings))
    });
    loader.check_size(total.into_inner(), top.span)?;
    let mut weights = Vec::with_capacity(settled.len());
    for (settled, resource) in settled.into_iter().zip(resources) {
        let (weight, warnings) = settled.map_err(|error| cx.explain(resource, error))?;
        cx.sink().extend(warnings);
        weights.push(weight);
    }
    Ok(weights)
}
