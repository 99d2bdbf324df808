//! Name references: a field that names an object follows that object's renames.
//!
//! The fields that the tables list come first (`listed`), then those that kustomize misses (`missed`).

mod candidates;
mod destination;
mod fields;
mod index;
mod listed;
mod missed;
mod rules;

use std::cell::RefCell;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use krustomize_core::{Gvk, Result, Schema};
use krustomize_patch::FieldSpec;
use krustomize_yaml::{Node, Span, Text};

use crate::context::Context;
use crate::resource::Resource;
use crate::tables::Tables;
use candidates::{Candidates, Referrer};
pub use fields::referred_kind;
use index::Index;

/// A field that may hold a name, and the kind of object that it would name.
type Row<'t> = (&'t Gvk, &'t FieldSpec);

pub(super) fn follow(
    cx: Context,
    resources: &mut [Resource],
    tables: &Tables,
    schema: &Schema,
) -> Result<()> {
    let all = || {
        tables
            .references()
            .iter()
            .flat_map(|referrers| referrers.specs.iter().map(move |spec| (&referrers.target, spec)))
    };
    let mut by_kind: HashMap<(&str, &str), Arc<[Row]>> = HashMap::default();
    let mut referrers = Vec::with_capacity(resources.len());
    for (at, resource) in resources.iter().enumerate() {
        let kind = resource.original().kind;
        let rows = by_kind
            .entry((&resource.id.api_version, kind))
            .or_insert_with(|| all().filter(|(_, spec)| spec.gvk.selects(&resource.id, kind)).collect());
        referrers.push((at, resource, Arc::clone(rows)));
    }
    let (candidates, index) = (Candidates::new(resources), Index::new(resources, schema));

    let changed = cx.try_map(&referrers, |cx, &(at, resource, ref rows)| {
        if rows.is_empty() && index.is_empty() {
            return Ok(None);
        }
        let referrer = Referrer::new(resource, cx.differences());
        let follower = Follower {
            resources,
            candidates: &candidates,
            index: &index,
            referrer,
            at,
            followed: RefCell::default(),
        };
        let (mut object, mut effects) = (resource.node.clone(), cx.effects_of(resource));
        let done = rows.iter().try_for_each(|&row| follower.row(row, &mut object, &mut effects));
        if done.is_ok() && !index.is_empty() {
            follower.by_convention(&mut object, &mut effects);
        }
        if done.is_ok() && object.shares(&resource.node) && effects.diagnostics.is_empty() {
            return Ok(None);
        }
        let mut changed = Box::new(Resource::clone(resource));
        changed.node = object;
        cx.conclude(&mut changed, effects, done)?;
        Ok(Some(changed))
    })?;
    for (resource, changed) in resources.iter_mut().zip(changed) {
        if let Some(changed) = changed {
            *resource = *changed;
        }
    }
    Ok(())
}

/// Follows the references of one object.
struct Follower<'a, 'r> {
    resources: &'r [Resource],
    candidates: &'a Candidates<'r>,
    index: &'a Index<'r>,
    referrer: Referrer<'a>,
    /// The object's place among the `resources`.
    at: usize,
    /// The names that have been written. Another object may have had such a name, and must not draw it on.
    followed: RefCell<HashSet<(Span, Text)>>,
}

impl Follower<'_, '_> {
    fn note_followed(&self, name: &Node) {
        if let Some(text) = name.text() {
            self.followed.borrow_mut().insert((name.span, text.clone()));
        }
    }

    fn has_followed(&self, name: &Node) -> bool {
        name.text().is_some_and(|text| self.followed.borrow().contains(&(name.span, text.clone())))
    }
}
