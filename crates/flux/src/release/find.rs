//! Finds the HelmReleases of a cluster, and plans each.

use std::fmt;
use std::sync::Arc;

use krustomize_build::{History, Object, Step};
use krustomize_core::{Code, Diagnostic, Sink, with_stack};
use krustomize_helm::Failure;
use krustomize_yaml::{Node, Span};

use super::chart::{Consulted, Library, Search};
use super::plan::ReleasePlan;
use super::scopes::Scopes;
use super::spec::{self, GROUP};
use super::values::Lookup;
use crate::cluster::Catalog;
use crate::object::{id_of, is_kind, namespaced_name};
use crate::{Cluster, FLUX_SYSTEM, KubeConfig, Renderer, Unit};

/// One HelmRelease of a [`Cluster`].
#[derive(Clone)]
#[non_exhaustive]
pub struct HelmRelease {
    /// `namespace/name`.
    pub name: String,
    /// The [name](Unit::name) of the Kustomization that applies it.
    pub owner: String,
    /// Its spec, the specs of its sources and its merged values. These tell whether one without a plan has changed.
    pub definition: Node,
    /// If the engine keeps history: the object's own, and then the steps that put `valuesFrom` into `spec.values`.
    pub history: Option<History>,
    /// What became of it.
    pub state: ReleaseState,
    pub(super) consulted: Consulted,
}

/// What became of a HelmRelease.
#[derive(Clone, Debug)]
#[allow(clippy::large_enum_variant, reason = "nearly all are planned")]
pub enum ReleaseState {
    /// It is ready for [`Renderer::render_release`].
    Planned(ReleasePlan),
    /// Its chart is not available, as this warning says.
    Skipped(Diagnostic),
    /// It has an error.
    Failed(Diagnostic),
}

struct Planner<'a> {
    renderer: &'a Renderer,
    cluster: &'a Cluster,
    library: Library<'a>,
    scopes: Arc<Scopes>,
}

/// What is known of a release so far. It outlasts a failure.
#[derive(Default)]
struct Progress {
    consulted: Consulted,
    stages: Vec<(Span, Node)>,
}

impl Renderer {
    /// Every HelmRelease of `cluster`, with its chart and values worked out.
    ///
    /// It runs no helm, and fetches nothing but the git sources that are not local.
    pub fn releases(&self, cluster: &Cluster) -> Vec<HelmRelease> {
        with_stack(|| {
            let mut scopes = Scopes::default();
            scopes.add(self.engine.crds().unwrap_or_default());
            scopes.add(cluster.units().iter().flat_map(objects_of));
            let library = Library::new(self, cluster.supplies.sources(self));
            let mut planner = Planner { renderer: self, cluster, library, scopes: Arc::new(scopes) };
            cluster.units().iter().flat_map(|unit| planner.releases_of(unit)).collect()
        })
    }
}

impl Planner<'_> {
    fn releases_of(&mut self, unit: &Unit) -> Vec<HelmRelease> {
        let mut elsewhere = None;
        let mut releases = Vec::new();
        for (at, object) in objects_of(unit).enumerate().filter(|(_, it)| is_kind(it, GROUP, "HelmRelease")) {
            if elsewhere.is_none() && destination(unit).is_some() {
                elsewhere = Some(catalog_beside(unit, self.cluster));
            }
            let history = unit.rendered().and_then(|rendered| rendered.histories().get(at));
            releases.push(self.release(object, unit.name(), history.cloned(), elsewhere.as_ref()));
        }
        releases
    }

    fn release(
        &mut self,
        object: &Node,
        owner: String,
        mut history: Option<History>,
        elsewhere: Option<&Catalog>,
    ) -> HelmRelease {
        let name = namespaced_name(&id_of(object, FLUX_SYSTEM));
        let mut progress = Progress::default();
        let state = match self.plan(object, elsewhere, &mut progress) {
            Ok(plan) => ReleaseState::Planned(plan),
            Err(Failure::Unavailable(why)) => {
                ReleaseState::Skipped(self.renderer.placed(skipped(&name, &why)))
            }
            Err(Failure::Invalid(error)) => {
                let error = error.map(|error| error.with_note(format!("in HelmRelease {name}")));
                ReleaseState::Failed(self.renderer.placed(error))
            }
        };
        let Progress { mut consulted, stages } = progress;
        if let Some(history) = &mut history {
            for (span, values) in &stages {
                let mut object = object.clone();
                if let Some(spec) = object.make_map(&["spec"], *span) {
                    spec.insert("values", values.clone());
                }
                history.append(Step::ValuesFrom, *span, &object);
            }
        }
        let parts = [
            ("spec", object.get("spec").cloned()),
            ("sources", Some(Node::list(consulted.specs.drain(..), object.span))),
            ("values", stages.last().map(|(_, values)| values.clone())),
        ];
        let definition =
            Node::map(parts.into_iter().filter_map(|(key, part)| Some((key, part?))), object.span);
        HelmRelease { name, owner, definition, history, state, consulted }
    }

    fn plan(
        &mut self,
        object: &Node,
        elsewhere: Option<&Catalog>,
        progress: &mut Progress,
    ) -> Result<ReleasePlan, Failure> {
        let (id, sink) = (id_of(object, FLUX_SYSTEM), Sink::default());
        let spec = spec::read(object, &sink)?;
        let (supplies, sources) = (&self.cluster.supplies, self.renderer.engine.sources());
        let catalog = elsewhere.unwrap_or(&supplies.catalog);
        let merged =
            Lookup { catalog, variable_files: &supplies.variable_files, engine: &self.renderer.engine }
                .merge(&spec, &id.namespace);
        if let Ok(merged) = &merged {
            progress.stages.clone_from(&merged.stages);
        }
        // A secret variable may have become a name, a path or an address, which messages quote.
        for field in ["chart", "chartRef", "releaseName", "targetNamespace", "valuesFrom"] {
            spec.get(field).inspect(|value| sources.conceal_copy(value));
        }
        let (library, consulted) = (&mut self.library, &mut progress.consulted);
        let found = Search { library, catalog, is_elsewhere: elsewhere.is_some(), consulted, sink: &sink }
            .find(&spec, &id.namespace);
        consulted.specs.iter().for_each(|spec| sources.conceal_copy(spec));

        let (merged, found, span) =
            (merged?, found?, object.at(&["metadata", "name"]).unwrap_or(object).span);
        let mut plan = ReleasePlan::new(&id, span, &spec, found, merged, Arc::clone(&self.scopes));
        plan.protect(&supplies.variable_files, sources);
        plan.warnings = sink.take();
        Ok(plan)
    }
}

fn objects_of(unit: &Unit) -> impl Iterator<Item = &Node> {
    unit.rendered().into_iter().flat_map(|rendered| rendered.objects()).map(Object::node)
}

/// The other cluster that `unit` applies its objects to, if it does.
fn destination(unit: &Unit) -> Option<(&str, &KubeConfig)> {
    let kustomization = unit.kustomization.as_ref()?;
    Some((&kustomization.id().namespace, kustomization.spec.kube_config.as_ref()?))
}

/// What `cluster` puts where the objects of `unit` go.
fn catalog_beside(unit: &Unit, cluster: &Cluster) -> Catalog {
    let mut catalog = Catalog::default();
    let beside = cluster.units().iter().filter(|other| destination(other) == destination(unit));
    beside.flat_map(objects_of).for_each(|object| catalog.add(object));
    catalog
}

fn skipped(name: &str, why: &Diagnostic) -> Diagnostic {
    let message = format!("HelmRelease {name} is not rendered, since {}", why.message());
    let warning = Diagnostic::coded(Code::NotRendered, why.span(), message).needs(why.setting().cloned());
    why.help().into_iter().fold(warning, Diagnostic::with_help)
}

/// Shows no definition, since that may hold secret values.
impl fmt::Debug for HelmRelease {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HelmRelease")
            .field("name", &self.name)
            .field("state", &self.state)
            .finish_non_exhaustive()
    }
}
