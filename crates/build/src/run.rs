//! The context of one build: its schema, and how its steps write to objects.

use std::borrow::Cow;
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use krustomize_patch::{Differences, Effects, Schema};
use krustomize_yaml::{Dialect, Meter, Node, Span, read};

use crate::config::{Home, Kustomization, OpenApi, expected};
use crate::diagnostic::Cause;
use crate::helm::Renders;
use crate::layer::LayerMemo;
use crate::load::{Loader, Located};
use crate::resource::{Pending, Resource};
use crate::{Diagnostic, Engine, Result, limits};

/// The only `openapi.version` that kustomize has.
const BUILT_IN_VERSION: &str = "v1.21.2";

pub(crate) struct Run<'e> {
    pub(crate) engine: &'e Engine,
    /// Whether objects record where they came from and what ran over them.
    pub(crate) tracking: bool,
    /// Whether bases must be built one after another, because one of them brings a schema.
    pub(crate) in_order: bool,
    crds: Vec<Node>,
    default_schema: Cow<'static, Schema>,
    /// The first `openapi` field that was met. It holds from then on.
    chosen: OnceLock<Cow<'static, Schema>>,
    /// Whether kustomize would have loaded its own schema by now, which it then keeps.
    built_in_loaded: AtomicBool,
    reruns: AtomicUsize,
    /// Whether the objects that are still to come have been counted.
    pub(crate) has_forecast: AtomicBool,
    /// What the build has spent of its budget. A base that another build has left costs only its place here.
    meter: Meter,
    /// The bases of this build, if they cannot be shared with other builds.
    own_layers: Option<LayerMemo>,
    /// What helm has printed, in this run or in an earlier attempt at the same build.
    pub(crate) renders: Arc<Renders>,
}

impl<'e> Run<'e> {
    pub(crate) fn new(
        engine: &'e Engine,
        directory: &Located,
        top: &Kustomization,
        crds: &[Node],
        in_order: bool,
        renders: &Arc<Renders>,
    ) -> Result<Self> {
        let tracking = top.build_metadata.origins || top.build_metadata.transformations;
        let shares = !tracking && top.openapi.is_none() && crds.len() == engine.given_crds()?.len();
        let run = Self {
            engine,
            tracking,
            in_order,
            crds: crds.to_vec(),
            default_schema: compose(None, false, crds),
            chosen: OnceLock::new(),
            built_in_loaded: AtomicBool::new(engine.options.extend_schema),
            reruns: AtomicUsize::new(0),
            has_forecast: AtomicBool::new(false),
            meter: engine.options.budget.meter(),
            own_layers: (!shares).then(LayerMemo::default),
            renders: Arc::clone(renders),
        };
        if let Some(openapi) = &top.openapi {
            run.choose_schema(openapi, &directory.path)?;
        }
        Ok(run)
    }

    pub(crate) fn loader(&self) -> &'e Loader {
        &self.engine.loader
    }

    pub(crate) fn differences(&self) -> &'e Differences {
        &self.engine.loader.differences
    }

    pub(crate) fn layers(&self) -> Option<&LayerMemo> {
        (!self.in_order).then(|| self.own_layers.as_ref().unwrap_or(&self.engine.layers))
    }

    pub(crate) fn home<'h>(&'h self, root: &'h Path) -> Home<'h> {
        Home { loader: self.loader(), root, meter: &self.meter }
    }

    /// Counts `bytes` that the step at `span` is about to take. Fails too if the build has been cancelled.
    pub(crate) fn charge(&self, bytes: usize, span: Span) -> Result<()> {
        Ok(self.meter.charge(bytes).map_err(|kind| kind.at(span))?)
    }

    /// Refuses the step at `span` before it starts, if it would go on to take `bytes`.
    pub(crate) fn afford(&self, bytes: usize, span: Span) -> Result<()> {
        Ok(self.meter.afford(bytes).map_err(|kind| kind.at(span))?)
    }

    /// Fails if objects of this `size` pass the budget once the parts that they share are written out.
    pub(crate) fn check_size(&self, size: usize, span: Span) -> Result<()> {
        Ok(self.engine.options.budget.check(size).map_err(|kind| kind.at(span))?)
    }

    /// Counts a run of a kustomization whose result cannot be remembered.
    pub(crate) fn count_rerun(&self, entry: Span) -> Result<()> {
        if self.reruns.fetch_add(1, Relaxed) < limits::RERUNS {
            return Ok(());
        }
        let message = format!("components and bases are run more than {} times", limits::RERUNS);
        Err(Diagnostic::error(entry, message).caused_by(Cause::Route))
    }

    pub(crate) fn schema(&self) -> &Schema {
        self.chosen.get().unwrap_or(&self.default_schema)
    }

    /// Takes up the `openapi` field of a base or component, unless an earlier one has won.
    pub(crate) fn offer_schema(&self, openapi: &OpenApi, root: &Path) -> Result<()> {
        match (self.chosen.get(), self.in_order) {
            (Some(_), _) => Ok(()),
            (None, true) => self.choose_schema(openapi, root),
            (None, false) => {
                Err(Diagnostic::error(Span::NONE, "a base has its own schema").caused_by(Cause::LateSchema))
            }
        }
    }

    fn choose_schema(&self, openapi: &OpenApi, root: &Path) -> Result<()> {
        let document = match (&openapi.path, &openapi.version) {
            (Some(_), Some(version)) => {
                return Err(Diagnostic::error(
                    version.span,
                    "`openapi` takes a `path` or a `version`, not both",
                ));
            }
            (None, Some(version)) if version.as_str() != BUILT_IN_VERSION => {
                return Err(Diagnostic::error(
                    version.span,
                    format!("the only built-in schema is `{BUILT_IN_VERSION}`"),
                ));
            }
            (Some(path), None) => {
                let source = self.loader().text(&self.loader().file(root, path)?)?.source;
                let stream = read(&source, Dialect::Config)
                    .map_err(|error| Diagnostic::from(error).through(path.span))?;
                let document = stream.documents.into_iter().next().unwrap_or(Node::null(source.span(0)));
                document
                    .as_map()
                    .ok_or_else(|| expected("an OpenAPI document", &document).through(path.span))?;
                Some(document)
            }
            (None, _) => None,
        };
        let replaces_built_in = document.is_some() && !self.built_in_loaded.load(Relaxed);
        self.chosen.get_or_init(|| compose(document.as_ref(), replaces_built_in, &self.crds));
        Ok(())
    }

    /// Records that kustomize would need its own schema at this point.
    pub(crate) fn load_built_in_schema(&self) {
        if self.in_order {
            self.built_in_loaded.store(true, Relaxed);
        }
    }

    pub(crate) fn resource(&self, node: Node) -> Resource {
        let resource = Resource::new(node, self.schema());
        if resource.is_secret() {
            self.loader().sources.conceal_keys(&resource.node);
        }
        if self.in_order
            && Schema::kustomize().scope_in_kustomize(&resource.id.api_version, &resource.id.kind).is_none()
        {
            self.load_built_in_schema();
        }
        resource
    }

    pub(crate) fn effects(&self) -> Effects<'_> {
        Effects::new(self.schema(), &self.loader().sources, self.differences())
    }

    /// Changes an object's tree. Every step writes through this, so that linked labels, the
    /// object's identity, the budget and the notices are all seen to.
    pub(crate) fn edit<T>(
        &self,
        resource: &mut Resource,
        notices: &mut Vec<Diagnostic>,
        change: impl FnOnce(&mut Node, &mut Effects) -> Result<T>,
    ) -> Result<T> {
        let mut effects = self.effects();
        effects.meter = Some(&self.meter);
        let changed = change(&mut resource.node, &mut effects);
        // This comes first, since a write that was left out for lack of room may have led to the other error.
        self.charge(effects.growth, resource.span()).map_err(|error| resource.blame(error))?;
        resource.size += effects.growth;
        let value = changed.map_err(|error| self.explain(resource, error))?;
        effects.spread(&mut resource.node);
        resource.refresh(self.schema());
        notices.extend(effects.notices.into_iter().map(|notice| resource.blame(notice.into())));
        for question in effects.questions {
            resource.pending.push(Pending::Question(question));
        }
        Ok(value)
    }

    /// Says which object an error is about. If kustomize has another object by now, the step may have
    /// been written for that one, so the error says this too.
    pub(crate) fn explain(&self, resource: &Resource, error: Diagnostic) -> Diagnostic {
        let error = resource.blame(error);
        match self.differences().first_cause(&resource.node).filter(|_| error.code().is_none()) {
            Some(cause) => error
                .under(cause.code)
                .related(cause.span, "from here on the object differs from kustomize's")
                .with_note(cause.reason),
            None => error,
        }
    }

    /// Runs a `step` that for some `cause` kustomize does not run on this object.
    pub(crate) fn only_here<T>(
        &self,
        resource: &mut Resource,
        cause: Option<krustomize_patch::Cause>,
        step: impl FnOnce(&mut Resource) -> Result<T>,
    ) -> Result<T> {
        let Some(cause) = cause else { return step(resource) };
        let before = resource.node.clone();
        let value = step(resource).map_err(|error| error.under(cause.code).with_note(cause.reason))?;
        self.differences().compare(&mut resource.node, &before, cause);
        Ok(value)
    }
}

fn compose(openapi: Option<&Node>, replaces_built_in: bool, crds: &[Node]) -> Cow<'static, Schema> {
    let mut schema = match replaces_built_in {
        true => Cow::Owned(Schema::kustomize().without_keys()),
        false => Cow::Borrowed(Schema::kustomize()),
    };
    if let Some(document) = openapi {
        schema.to_mut().add_openapi(document);
    }
    for crd in crds {
        schema.to_mut().add_crd(crd);
    }
    schema
}
