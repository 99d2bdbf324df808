//! Custom resources: their schemas, and what the API server does with them.
//!
//! A schema stays the tree that it was read as. Only the parts that an object reaches are looked at, so a large
//! definition costs little, and a fault of the schema itself has a place.

mod bounds;
mod combine;
mod defaults;
mod format;
mod functions;
mod rules;
mod schema;
mod walk;

pub(crate) use defaults::unplaced;
use krustomize_core::Diagnostic;
use krustomize_yaml::{Node, Span};
pub(crate) use schema::{Dialect, Schema};

use crate::fault::Faults;
use crate::field::Field;
use crate::programs::Programs;
use crate::release::Release;

/// What kept a part of a schema from being checked.
#[derive(Default)]
pub(crate) struct Gaps {
    /// A warning for each fault of the schema.
    pub(crate) broken: Vec<Diagnostic>,
    /// What is right, but beyond us. Each is a noun phrase.
    pub(crate) unsupported: Vec<String>,
}

/// `object` as the server validates it: without its null fields, and with the defaults of `schema`.
pub(crate) fn with_defaults(object: &Node, schema: &Schema) -> Node {
    defaults::apply(object, schema.root(), schema).unwrap_or_else(|| object.clone())
}

/// Checks an `object` that [has its defaults](with_defaults). A rule at one of the places `known_broken` is not run again.
pub(crate) fn validate<'n>(
    object: &'n Node,
    schema: &Schema,
    release: Release,
    programs: &Programs,
    known_broken: &[Span],
) -> (Faults<'n>, Gaps) {
    let mut walk = walk::Walk::new(schema, release, programs);
    walk.resource(Field::top(object));
    let walk::Walk { mut faults, mut gaps, ruled, .. } = walk;
    // Rules take the types and required fields for granted, so the server runs none without them either.
    if faults.misshapen == 0 {
        for (field, part) in ruled {
            rules::Rules { schema, programs, known_broken }.check(field, part, &mut faults, &mut gaps);
        }
    }
    (faults, gaps)
}
