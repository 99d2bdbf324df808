//! Validates the objects of every target.

use std::path::PathBuf;

use krustomize_build::{Engine, Object};
use krustomize_check::{CheckedBuild, Checker, Report};
use krustomize_core::{Crd, Diagnostic, Result};
use krustomize_deps::Dependencies;
use krustomize_yaml::Node;

use crate::find::{Found, roots_to_check};
use crate::policy::Policy;
use crate::renderer::Masking;
use crate::rendering::Rendering;
use crate::root::Root;
use crate::target::{Target, TargetState};
use crate::workspace::Workspace;

/// What is left of a root once it has been checked.
#[derive(Default)]
struct CheckedRoot {
    targets: Vec<(String, CheckedBuild)>,
    /// What there is to say about a cluster as a whole. It may repeat what its targets have.
    shared: Vec<Diagnostic>,
    /// The targets that could not be rendered, each with the reason.
    unchecked: Vec<(String, Diagnostic)>,
}

/// Renders the roots at or below `paths`, and reports what `policy` makes of their faults.
pub fn run(workspace: &Workspace, paths: &[PathBuf], policy: &Policy) -> Result<(Found, Report)> {
    let masking = Masking { keep_encrypted: true, mask_variables: true, numbers: None };
    let renderer = workspace.renderer().with_masking(masking);
    let engine = renderer.engine();
    let checker = Checker::new(engine)?;
    let (roots, errors) = roots_to_check(&renderer, paths);

    let mut report = Report::default();
    add_diagnostics(&mut report, errors, policy);
    let checked = renderer.render_each(&roots, |root, rendering| match rendering {
        Ok(rendering) => check_root(engine, &checker, root, &rendering),
        Err(error) => CheckedRoot {
            targets: vec![(root.name().to_owned(), CheckedBuild::failed(&error))],
            ..CheckedRoot::default()
        },
    });
    for CheckedRoot { targets, shared, unchecked } in checked {
        for (name, reason) in unchecked {
            report.add_unchecked(name, reason);
        }
        for (name, mut build) in targets {
            // The error of a failed build may have a code, but allowing that does not make the build succeed.
            if build.built {
                build.diagnostics =
                    build.diagnostics.into_iter().filter_map(|one| policy.apply(one)).collect();
            }
            report.add(&name, build);
        }
        add_diagnostics(&mut report, shared, policy);
    }
    let kustomizations = roots.iter().filter(|root| !root.is_cluster()).map(Root::directory);
    add_diagnostics(&mut report, Dependencies::of(engine, kustomizations).unincluded(paths), policy);
    Ok((Found(roots), report))
}

fn check_root(engine: &Engine, checker: &Checker, root: &Root, rendering: &Rendering) -> CheckedRoot {
    let targets = rendering.targets();
    let checked = if let [target] = targets {
        vec![check_target(checker, target, &[])]
    } else {
        // One target may install the types that another uses.
        let crds = targets.iter().flat_map(Target::objects).filter(|object| object.kind() == Crd::KIND);
        let crds: Vec<Node> = crds.map(Object::node).cloned().collect();
        engine.map_in_parallel(targets, |target| check_target(checker, target, &crds))
    };
    let shared =
        if root.is_cluster() { [rendering.diagnostics(), rendering.errors()].concat() } else { Vec::new() };
    let mut targets: Vec<_> = checked.into_iter().flatten().collect();
    for (_, build) in targets.iter_mut().filter(|(_, build)| build.built) {
        build.diagnostics.retain(|one| !rendering.allows(one));
    }
    let unchecked = rendering.not_rendered().map(|(target, reason)| (target.full_name(), reason.clone()));
    CheckedRoot { targets, shared, unchecked: unchecked.collect() }
}

fn check_target(checker: &Checker, target: &Target, crds: &[Node]) -> Option<(String, CheckedBuild)> {
    let build = match &target.state {
        TargetState::Rendered { objects, diagnostics } => {
            let mut build = checker.check(objects, crds);
            build.diagnostics.extend_from_slice(diagnostics);
            build
        }
        TargetState::Failed(error) => CheckedBuild::failed(error),
        TargetState::Deferred | TargetState::Skipped(_) => return None,
    };
    Some((target.full_name(), build))
}

fn add_diagnostics(report: &mut Report, diagnostics: Vec<Diagnostic>, policy: &Policy) {
    for diagnostic in diagnostics.iter().flat_map(Diagnostic::all).filter_map(|one| policy.apply(one)) {
        report.add_diagnostic(diagnostic);
    }
}
