//! Checks that a copy builds the same objects as its original.

use std::path::Path;

use krustomize_build::{Engine, Object};
use krustomize_core::Diagnostic;
use krustomize_yaml::Node;

/// The annotations that say where files were, which is what a copy changes.
const PLACES: [&str; 2] = ["config.kubernetes.io/origin", "alpha.config.kubernetes.io/transformations"];

/// What building both has shown.
#[derive(Default)]
#[non_exhaustive]
pub struct Verification {
    /// Why the copy cannot be trusted, if it cannot.
    pub problem: Option<String>,
    /// The errors of the build that has failed, if one has.
    pub errors: Option<Diagnostic>,
    /// The warnings and notes of the original.
    pub diagnostics: Vec<Diagnostic>,
}

/// Builds the kustomizations in `original` and `copy`, and compares their objects.
pub fn verify(engine: &Engine, original: &Path, copy: &Path) -> Verification {
    let failed = |problem: &str, errors| Verification {
        problem: Some(problem.to_owned()),
        errors: Some(errors),
        ..Verification::default()
    };
    let old = match engine.build(original) {
        Ok(build) => build,
        Err(errors) => return failed("the target does not build", errors),
    };
    let new = match engine.build(copy) {
        Ok(build) => build,
        Err(errors) => return failed("the copy does not build", errors),
    };
    let problem = first_difference(old.objects(), new.objects())
        .map(|object| format!("the copy does not build the same {object:?}"));
    Verification { problem, errors: None, diagnostics: old.diagnostics().to_vec() }
}

fn first_difference<'o>(old: &'o [Object], new: &'o [Object]) -> Option<&'o Object> {
    let differs = |&at: &usize| old.get(at).map(without_places) != new.get(at).map(without_places);
    let at = (0..old.len().max(new.len())).find(differs)?;
    old.get(at).or(new.get(at))
}

fn without_places(object: &Object) -> Node {
    let mut node = object.node().clone();
    let annotations =
        node.get_mut("metadata").and_then(|metadata| metadata.get_mut("annotations")?.as_map_mut());
    if let Some(annotations) = annotations {
        annotations.retain(|entry| !PLACES.contains(&entry.key.as_str()));
    }
    node
}
