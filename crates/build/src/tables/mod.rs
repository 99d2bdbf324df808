//! The tables of field specs that tell each transformer where to act.

mod crds;

use std::sync::{Arc, LazyLock};

use krustomize_core::rows::rows;
use krustomize_core::{Code, Diagnostic, Gvk, Id, Result, Sink};
use krustomize_kustomization::{Parser, Specs, Strictness};
use krustomize_patch::FieldSpec;
use krustomize_yaml::{Node, Span};
use smallvec::SmallVec;

use crate::order::{default_rank, gvk_sort_key};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Table {
    NamePrefix,
    NameSuffix,
    Namespace,
    CommonLabels,
    Labels,
    TemplateLabels,
    VolumeClaimTemplateLabels,
    CommonAnnotations,
    Images,
    Replicas,
    VarReference,
}

/// Each [`Table`]'s name in a `configurations` file, in the enum's order.
const NAMES: [&str; 11] = [
    "namePrefix",
    "nameSuffix",
    "namespace",
    "commonLabels",
    "labels",
    "templateLabels",
    "volumeClaimTemplateLabels",
    "commonAnnotations",
    "images",
    "replicas",
    "varReference",
];

/// The fields that hold the name of one kind of object.
#[derive(Clone, Debug)]
pub(crate) struct Referrers {
    pub(crate) target: Gvk,
    pub(crate) specs: Arc<[FieldSpec]>,
}

/// Most layers have the defaults, and most of the others change one table. Tables are therefore
/// shared, and merging one with itself costs nothing.
#[derive(Clone, Debug, Default)]
pub(crate) struct Tables {
    specs: [Arc<[FieldSpec]>; NAMES.len()],
    references: Arc<[Referrers]>,
}

impl Tables {
    pub(crate) fn defaults() -> &'static Self {
        static DEFAULTS: LazyLock<Tables> =
            LazyLock::new(|| Tables::from_rows(include_str!("../../data/field-specs.tsv")));
        &DEFAULTS
    }

    /// The rows are sorted already.
    fn from_rows(text: &str) -> Self {
        let mut specs: [Vec<FieldSpec>; NAMES.len()] = Default::default();
        let mut references: Vec<(Gvk, Vec<FieldSpec>)> = Vec::new();
        for row in rows::<9>(text) {
            let [table, group, version, kind, path, create, to @ ..] =
                row.map(|cell| if cell == "*" { "" } else { cell });
            let spec = FieldSpec::new(Gvk::new(group, version, kind), path, create == "yes", Span::NONE);
            let is_target =
                |Gvk { group, version, kind }: &Gvk| *kind == to[2] && *version == to[1] && *group == to[0];
            match (NAMES.iter().position(|name| *name == table), references.last_mut()) {
                (Some(table), _) => specs[table].push(spec),
                (None, Some((last, specs))) if is_target(last) => specs.push(spec),
                (None, _) => references.push((Gvk::new(to[0], to[1], to[2]), vec![spec])),
            }
        }
        let references =
            references.into_iter().map(|(target, specs)| Referrers { target, specs: specs.into() });
        Self { specs: specs.map(Arc::from), references: references.collect() }
    }

    /// Reads a `configurations` file.
    pub(crate) fn parse(document: &Node, sink: &Sink) -> Result<Self> {
        Parser::parse(document, Strictness::Strict, sink, |fields| {
            if let Some(entry) = fields.entry(NAMES[Table::VolumeClaimTemplateLabels as usize]) {
                sink.push(Diagnostic::coded(
                    Code::NewerField,
                    entry.span,
                    "this table is newer than kustomize 5.8.1",
                ));
            }
            let specs = NAMES.map(|name| sorted(fields.field_specs(name), |spec| &spec.gvk));
            let references = fields.maps("nameReference", |entry| Referrers {
                target: entry.gvk(),
                specs: entry.field_specs("fieldSpecs").into(),
            });
            Self { specs, references: sorted(references, |referrers| &referrers.target) }
        })
    }

    /// Where a transformer acts that has these `specs`, and whose table is `table`.
    pub(crate) fn specs<'a>(&'a self, specs: &'a Specs, table: Table) -> &'a [FieldSpec] {
        match specs {
            Specs::Table => self.get(table),
            Specs::Own(specs) => specs,
        }
    }

    pub(crate) fn get(&self, table: Table) -> &[FieldSpec] {
        &self.specs[table as usize]
    }

    pub(crate) fn references(&self) -> &[Referrers] {
        &self.references
    }

    pub(crate) fn merge(&mut self, other: &Self, sink: &Sink) -> Result<()> {
        for ((own, incoming), default) in self.specs.iter_mut().zip(&other.specs).zip(&Self::defaults().specs)
        {
            if own.is_empty() && Arc::ptr_eq(incoming, default) {
                *own = Arc::clone(default);
            } else if let Some(merged) = merged(own, incoming, sink)? {
                *own = sorted(merged, |spec| &spec.gvk);
            }
        }
        // A reference that a dropped field spec would have followed is followed all the same.
        let of_references = Sink::default();
        self.merge_references(&other.references, &of_references)?;
        sink.extend(of_references.take().into_iter().filter(|found| found.code() != Some(Code::IgnoredText)));
        Ok(())
    }

    fn merge_references(&mut self, incoming: &Arc<[Referrers]>, sink: &Sink) -> Result<()> {
        if self.references.is_empty() && Arc::ptr_eq(incoming, &Self::defaults().references) {
            self.references = Arc::clone(incoming);
        }
        if incoming.is_empty() || Arc::ptr_eq(&self.references, incoming) {
            return Ok(());
        }
        let mut references = self.references.to_vec();
        for new in incoming.iter() {
            match references.iter_mut().find(|old| old.target == new.target) {
                Some(old) => {
                    old.specs = merged(&old.specs, &new.specs, sink)?
                        .map_or_else(|| Arc::clone(&old.specs), Arc::from)
                }
                None => references.push(new.clone()),
            }
        }
        self.references = sorted(references, |referrers| &referrers.target);
        Ok(())
    }
}

/// `own` and what `incoming` adds to it, or nothing if it adds nothing.
fn merged(
    own: &Arc<[FieldSpec]>,
    incoming: &Arc<[FieldSpec]>,
    sink: &Sink,
) -> Result<Option<Vec<FieldSpec>>> {
    if incoming.is_empty() || Arc::ptr_eq(own, incoming) {
        return Ok(None);
    }
    let mut specs = own.to_vec();
    append_new(&mut specs, incoming, sink)?;
    Ok((specs.len() > own.len()).then_some(specs))
}

/// Appends the specs that are new. As in kustomize, one that covers a spec already there is not.
pub(crate) fn append_new(specs: &mut Vec<FieldSpec>, incoming: &[FieldSpec], sink: &Sink) -> Result<()> {
    specs.reserve(incoming.len());
    for new in incoming {
        let covered = || specs.iter().filter(|old| old.path == new.path && new.gvk.covers(&old.gvk));
        match (covered().find(|old| old.create == new.create), covered().next()) {
            (Some(old), _)
                if covered().any(|old| old.gvk == new.gvk) || (old.is_built_in() && new.is_built_in()) => {}
            // kubebuilder's projects repeat a built-in spec with its version added, which loses no kind.
            (Some(old), _)
                if new.is_built_in() && !new.gvk.kind.is_empty() && new.gvk.kind == old.gvk.kind => {}
            (Some(old), _) => sink.push(dropped(new, old)),
            (None, Some(old)) if old.is_built_in() == new.is_built_in() => {
                let message = format!("two field specs for `{}` disagree about `create`", new.path);
                return Err(Diagnostic::error(new.span.or(old.span), message));
            }
            (None, overruled) => {
                if let Some(old) = overruled {
                    let message = format!("this field spec wins over the built-in one for `{}`", new.path);
                    sink.push(Diagnostic::coded(Code::NeedlessConflict, new.span.or(old.span), message));
                }
                specs.push(new.clone());
            }
        }
    }
    Ok(())
}

/// Some people narrow a transformer in this way on purpose, and others are surprised by it.
fn dropped(broad: &FieldSpec, narrow: &FieldSpec) -> Diagnostic {
    let warning = if broad.is_built_in() {
        let message = format!(
            "this field spec replaces the built-in one for `{}`, so other kinds are left out",
            broad.path
        );
        Diagnostic::coded(Code::IgnoredText, narrow.span, message)
    } else {
        let message =
            format!("this field spec is ignored, since one for fewer kinds has the path `{}`", broad.path);
        Diagnostic::coded(Code::IgnoredText, broad.span, message)
    };
    warning.with_help("list one field spec for each kind that you mean")
}

/// The specs that `applies` accepts. A user's wins over a built-in one that disagrees about `create`.
pub(crate) fn applicable(
    specs: &[FieldSpec],
    applies: impl Fn(&FieldSpec) -> bool,
) -> SmallVec<[&FieldSpec; 12]> {
    let mut found: SmallVec<[&FieldSpec; 12]> = specs.iter().filter(|spec| applies(spec)).collect();
    if found.iter().all(|spec| spec.is_built_in()) {
        return found;
    }
    let own: SmallVec<[&FieldSpec; 4]> = found.iter().copied().filter(|spec| !spec.is_built_in()).collect();
    let overrules = |own: &FieldSpec, spec: &FieldSpec| {
        own.path == spec.path
            && own.create != spec.create
            && (own.gvk.covers(&spec.gvk) || spec.gvk.covers(&own.gvk))
    };
    found.retain(|spec| !spec.is_built_in() || !own.iter().any(|own| overrules(own, spec)));
    found
}

/// The [`applicable`] specs for the object that `id` names.
pub(crate) fn specs_for<'s>(specs: &'s [FieldSpec], id: &Id) -> SmallVec<[&'s FieldSpec; 12]> {
    applicable(specs, |spec| spec.applies_to(id))
}

fn sorted<T>(mut items: Vec<T>, gvk: impl Fn(&T) -> &Gvk) -> Arc<[T]> {
    items.sort_by_cached_key(|item| {
        let Gvk { group, version, kind } = gvk(item);
        (default_rank(kind), gvk_sort_key(group, version, kind))
    });
    items.into()
}
