//! One build, from its resolved graph to its objects: choose the schemas, evaluate, finish.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use foldhash::{HashMap, HashSet};
use krustomize_core::{Crd, Result, Schema, Sink, Tag};
use krustomize_yaml::{Meter, Node, Span};

use crate::calls::Calls;
use crate::evaluate::{BaseMemo, Evaluator};
use crate::finish::finish;
use crate::layer::Layer;
use crate::load::{Loader, Memo, Parsed};
use crate::options::Options;
use crate::output::Build;
use crate::resolve::Resolved;
use crate::schemas::{PlainSchema, Schemas};

/// What the builds that have the same CRDs share, by the places of those CRDs.
pub(crate) type SharedMemo = Memo<Vec<Span>, (PlainSchema, Arc<BaseMemo>)>;

pub(crate) struct Run<'a> {
    pub(crate) loader: &'a Loader,
    pub(crate) options: &'a Options,
    pub(crate) meter: &'a Meter,
    pub(crate) shared: &'a SharedMemo,
    pub(crate) top: &'a Resolved,
    /// More resources for the top kustomization.
    pub(crate) input: Option<&'a Parsed>,
    /// The CRDs that the caller has given. They win over those of the build.
    pub(crate) given_crds: &'a [Node],
    pub(crate) calls: Calls,
}

/// The schemas of one pass over the graph, and the bases that have been evaluated under them.
struct Pass {
    schemas: Schemas,
    bases: Option<Arc<BaseMemo>>,
}

impl Run<'_> {
    pub(crate) fn build(&self) -> Result<Build> {
        self.with_all_errors(|| {
            let expected = self.expected_crds()?;
            let (pass, sink) = (self.first_pass(&expected)?, Sink::default());
            let layer = self.evaluator(&pass).top(self.top, self.input, &sink)?;

            let objects = layer.resources.iter().filter(|resource| resource.id.kind == Crd::KIND);
            let found: Vec<Node> =
                self.given_crds.iter().chain(objects.map(|crd| &crd.node)).cloned().collect();
            let changed = changed_kinds(&expected, &found);
            if changed.withdrawn.is_empty() && !changed.has_new {
                return self.finish(&pass, layer, pass.schemas.current(), sink);
            }
            let schema = pass.schemas.with_other_crds(&found);
            if !changed.matter_to(&layer, &schema) {
                return self.finish(&pass, layer, &schema, sink);
            }
            // A step went by other CRDs than the build has turned out to hold.
            self.calls.rewind();
            let (pass, sink) = (self.pass(&found, Schemas::plain(&found), Arc::default())?, Sink::default());
            let layer = self.evaluator(&pass).top(self.top, self.input, &sink)?;
            self.finish(&pass, layer, pass.schemas.current(), sink)
        })
    }

    /// The objects as the top kustomization would pass them to a parent.
    pub(crate) fn unfinished(&self) -> Result<Vec<Node>> {
        self.with_all_errors(|| {
            let pass = self.first_pass(&self.expected_crds()?)?;
            let layer = self.evaluator(&pass).top(self.top, self.input, &Sink::default())?;
            Ok(layer.resources.into_vec().into_iter().map(|resource| resource.node).collect())
        })
    }

    /// Does `work` if the graph has no errors. If either fails, every error that can be found is reported.
    fn with_all_errors<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        if self.top.summary.has_errors
            && let Some(errors) = self.top.errors(self.loader)
        {
            return Err(errors);
        }
        work().map_err(|error| match error.tag() {
            Tag::Input => error.and(self.top.errors(self.loader)),
            _ => error,
        })
    }

    /// The CRDs that are known before anything is evaluated.
    fn expected_crds(&self) -> Result<Vec<Node>> {
        let mut crds = self.given_crds.to_vec();
        crds.extend(self.top.crds());
        let input = self.input.iter().flat_map(|input| &input.objects);
        crds.extend(input.filter(|object| Crd::read(object).is_some()).cloned());
        // A second pass would run a transformer plugin again, on other objects. So here the generators go first.
        let summary = self.top.summary;
        if self.options.plugins.is_some() && summary.may_transform_by_plugin && summary.may_generate_crds {
            let pass = self.first_pass(&crds)?;
            crds.extend(self.evaluator(&pass).generated_crds(self.top)?);
            self.calls.rewind();
        }
        Ok(crds)
    }

    /// A pass under CRDs that no step has touched, so that their places tell which other builds have the same.
    fn first_pass(&self, crds: &[Node]) -> Result<Pass> {
        let key: Vec<Span> = crds.iter().map(|crd| crd.span).collect();
        let shared = self.shared.get(&key);
        let (plain, bases) =
            shared.unwrap_or_else(|| self.shared.insert(key, (Schemas::plain(crds), Arc::default())));
        self.pass(crds, plain, bases)
    }

    fn pass(&self, crds: &[Node], plain: PlainSchema, bases: Arc<BaseMemo>) -> Result<Pass> {
        let custom = self.top.custom_schema(self.loader)?;
        let bases = match &custom {
            Some(custom) if custom.is_in_base => None,
            Some(_) => Some(Arc::default()),
            None => Some(bases),
        };
        Ok(Pass { schemas: Schemas::new(plain, crds.to_vec(), custom, self.options.extend_schema), bases })
    }

    fn evaluator<'e>(&'e self, pass: &'e Pass) -> Evaluator<'e> {
        Evaluator {
            loader: self.loader,
            options: self.options,
            meter: self.meter,
            calls: &self.calls,
            schemas: &pass.schemas,
            bases: pass.bases.as_deref(),
            reruns: AtomicUsize::new(0),
        }
    }

    fn finish(&self, pass: &Pass, layer: Layer, schema: &Schema, sink: Sink) -> Result<Build> {
        let cx = self.evaluator(pass).context(&self.top.directory, &sink);
        let (objects, journal) = finish(cx, self.top.kustomization(), layer, schema, self.options)?;
        Ok(Build::new(self.loader, objects, sink, journal))
    }
}

/// How the CRDs that a build has turned out to hold differ from those that it was evaluated with.
struct ChangedKinds<'n> {
    /// The groups and kinds whose CRD a step has changed or deleted.
    withdrawn: HashSet<(&'n str, &'n str)>,
    /// Whether a generator or a transformer has made a CRD.
    has_new: bool,
}

fn changed_kinds<'n>(expected: &'n [Node], found: &'n [Node]) -> ChangedKinds<'n> {
    let by_kind = |crds: &'n [Node]| {
        let mut first = HashMap::default();
        for crd in crds.iter().filter_map(Crd::read) {
            first.entry((crd.group, crd.kind)).or_insert(crd);
        }
        first
    };
    let (expected, found) = (by_kind(expected), by_kind(found));
    let is_kept = |kind, crd: Crd| found.get(kind).is_some_and(|&now| crd.defines_same(now));
    ChangedKinds {
        withdrawn: expected
            .iter()
            .filter(|&(kind, &crd)| !is_kept(kind, crd))
            .map(|(&kind, _)| kind)
            .collect(),
        has_new: found.keys().any(|kind| !expected.contains_key(kind)),
    }
}

impl ChangedKinds<'_> {
    /// Whether a step may have done something else to `layer` under `schema`, which has the CRDs that were found.
    fn matter_to(&self, layer: &Layer, schema: &Schema) -> bool {
        layer.resources.iter().any(|resource| {
            self.withdrawn.contains(&(resource.id.group(), resource.id.kind.as_str()))
                || resource.questions().any(|question| question.matters_under(schema))
        })
    }
}
