//! Decides which kept quirks deserve a warning: those whose mending would change the output.

use std::borrow::Cow;
use std::hash::BuildHasher;
use std::sync::OnceLock;

use foldhash::HashSet;
use foldhash::quality::FixedState;
use krustomize_compat::Code;
use krustomize_patch::{MergePatch, Schema, Scope, Witness};
use krustomize_yaml::{Node, Span, Value, to_json};

use crate::resource::{Doubt, Resource, ResourceList};
use crate::run::Run;
use crate::{Diagnostic, Result};

/// The CustomResourceDefinitions among `resources` that could settle a doubt about another of them.
pub(crate) fn crds_in_doubt<'r>(
    resources: impl Iterator<Item = &'r Resource> + Clone,
) -> impl Iterator<Item = &'r Node> {
    crds_for(resources, |doubt| !matches!(doubt, Doubt::Quirk(..)))
}

fn crds_for<'r>(
    resources: impl Iterator<Item = &'r Resource> + Clone,
    wanted: fn(&Doubt) -> bool,
) -> impl Iterator<Item = &'r Node> {
    let doubted = resources.clone().filter(|resource| resource.doubts.iter().any(wanted));
    let kinds: HashSet<&str> = doubted.map(|resource| resource.id.kind.as_str()).collect();
    let crds = resources.filter(|resource| resource.id.kind == Resource::CRD).map(|resource| &resource.node);
    crds.filter(move |crd| crd.text_at(&["spec", "names", "kind"]).is_some_and(|kind| kinds.contains(kind)))
}

/// The schema that mending one quirk would give. It is only composed if a doubt calls for it.
struct Mended {
    code: Code,
    crds: Vec<Node>,
    schema: OnceLock<Cow<'static, Schema>>,
}

pub(super) struct Jury<'r> {
    run: &'r Run<'r>,
    lists: Mended,
    scopes: Mended,
}

impl<'r> Jury<'r> {
    pub(super) fn new(run: &'r Run<'r>, resources: &ResourceList) -> Result<Self> {
        let given = run.engine.given_crds()?;
        let mended = |code, wanted| {
            let crds = given.iter().chain(crds_for(resources.iter(), wanted)).cloned().collect();
            Mended { code, crds, schema: OnceLock::new() }
        };
        Ok(Self {
            run,
            lists: mended(Code::ReplacedList, |doubt| matches!(doubt, Doubt::ReplacedLists { .. })),
            scopes: mended(Code::OldSchema, |doubt| matches!(doubt, Doubt::Namespaced(_))),
        })
    }

    fn schema<'m>(&self, mended: &'m Mended) -> Option<&'m Schema> {
        let compose = || self.run.schema_mending(mended.code, &mended.crds);
        (!self.run.lossless().contains(mended.code)).then(|| &**mended.schema.get_or_init(compose))
    }

    pub(super) fn judge(&self, resource: &Resource, warnings: &mut Vec<Diagnostic>) {
        let mut suspects = Vec::new();
        for doubt in resource.doubts.in_order() {
            match doubt {
                Doubt::Quirk(warning, witness) => suspects.push((warning.clone(), witness.clone())),
                Doubt::Namespaced(span) => warnings.extend(self.namespaced(resource, *span)),
                Doubt::ReplacedLists { before, patch, lists } => {
                    const MESSAGE: &str = "this list replaces the object's, instead of merging with it";
                    for mended in self.schemas_for(resource) {
                        let lossy = self.lossy_lists(before, patch, lists, mended).into_iter().flatten();
                        let warning = |span| resource.blame(Diagnostic::coded(mended.code, span, MESSAGE));
                        suspects.extend(lossy.map(|span| (warning(span), Witness::Node(span))));
                    }
                }
            }
        }
        let present = Witness::present(suspects.iter().map(|(_, witness)| witness), &resource.node);
        let guilty = suspects.iter().filter(|(_, witness)| present.contains(witness));
        warnings.extend(guilty.map(|(warning, _)| warning.clone()));
    }

    /// The schemas that could give a list of this object a merge key.
    fn schemas_for(&self, resource: &Resource) -> impl Iterator<Item = &Mended> {
        let built_in = Schema::kustomize().is_built_in(&resource.id.api_version, &resource.id.kind);
        [&self.scopes].into_iter().chain((!built_in || self.run.has_own_schema()).then_some(&self.lists))
    }

    fn namespaced(&self, resource: &Resource, span: Span) -> Option<Diagnostic> {
        let id = &resource.id;
        let placed = resource.node.at(&["metadata", "namespace"])?.span == span;
        // Without a CRD only Kubernetes' own groups can have a scope, so most builds need not read its table.
        let knowable = !self.scopes.crds.is_empty() || id.group().ends_with(".k8s.io");
        let message = || format!("{} is cluster-scoped, but gets this namespace", id.kind);
        (placed
            && knowable
            && self.schema(&self.scopes)?.scope(&id.api_version, &id.kind) == Some(Scope::Cluster))
        .then(|| resource.blame(Diagnostic::coded(Code::OldSchema, span, message())))
    }

    /// The replaced lists that merging would have made differently.
    fn lossy_lists(
        &self,
        before: &Node,
        patch: &MergePatch,
        lists: &[Span],
        mended: &Mended,
    ) -> Option<Vec<Span>> {
        let apply = |schema: &Schema, lossless| {
            let (mut object, mut effects) = (before.clone(), self.run.effects(lossless));
            patch.apply(&mut object, schema, &mut effects).ok().map(|_| (object, effects.replaced_lists))
        };
        let (merged, still_replaced) = apply(self.schema(mended)?, self.run.lossless().with(mended.code))?;
        if still_replaced == lists {
            return None;
        }
        let (replaced, _) = apply(self.run.schema(), self.run.lossless())?;
        let (mut in_merged, mut lossy) = (HashSet::default(), HashSet::default());
        fingerprint(&merged, &mut |_, print| in_merged.extend([print]));
        fingerprint(&replaced, &mut |span, print| {
            lossy.extend((!in_merged.contains(&print)).then_some(span))
        });
        Some(lists.iter().copied().filter(|span| lossy.contains(span)).collect())
    }
}

/// A hash of what `node` means. That of each list in it goes to `note`, so one walk serves for all.
fn fingerprint(node: &Node, note: &mut impl FnMut(Span, u64)) -> u64 {
    let state = FixedState::default();
    match &node.value {
        Value::Scalar(_) => state.hash_one(to_json(node)),
        // A sum, since the order of keys means nothing.
        Value::Map(map) => map
            .iter()
            .map(|entry| state.hash_one((&entry.key, fingerprint(&entry.value, note))))
            .fold(0, u64::wrapping_add),
        Value::List(list) => {
            let print = state.hash_one(list.iter().map(|item| fingerprint(item, note)).collect::<Vec<_>>());
            note(node.span, print);
            print
        }
    }
}
