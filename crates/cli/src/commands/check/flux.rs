//! `check --flux`: checks what clusters receive, a Kustomization at a time.

use krustomize_build::{Engine, Object};
use krustomize_check::{Checker, Outcome};
use krustomize_core::Diagnostic;
use krustomize_flux::{Cluster, Rendered, Renderer, Unit};
use krustomize_yaml::Node;

use super::Findings;
use crate::error::Result;
use crate::flux_flags::{cluster_name, find_clusters};

pub(super) fn check_clusters(engine: Engine, findings: &mut Findings) -> Result {
    let mut settings = findings.args.flux.settings();
    (settings.keep_encrypted, settings.mask_secret_variables) = (true, true);
    let renderer = Renderer::new(engine, settings);
    let checker = Checker::new(renderer.engine())?;
    for folder in find_clusters(&renderer, &findings.args.paths)? {
        let name = cluster_name(&folder);
        match renderer.cluster(&folder) {
            Ok(cluster) => check_cluster(renderer.engine(), &checker, (&name, &cluster), findings),
            Err(error) => findings.add(&name, broken(error)),
        }
    }
    Ok(())
}

fn check_cluster(
    engine: &Engine,
    checker: &Checker,
    (name, cluster): (&str, &Cluster),
    findings: &mut Findings,
) {
    let objects = cluster.units().iter().filter_map(Unit::rendered).flat_map(Rendered::objects);
    let crds = objects.filter(|object| object.kind() == "CustomResourceDefinition");
    let crds: Vec<Node> = crds.map(Object::node).cloned().collect();
    let outcomes = engine.map_in_parallel(cluster.units(), |unit| match &unit.outcome {
        krustomize_flux::Outcome::Rendered(rendered) => {
            let mut outcome = checker.check_objects(rendered.objects().iter().map(Object::node), &crds);
            outcome.diagnostics.extend_from_slice(rendered.diagnostics());
            Some(outcome)
        }
        krustomize_flux::Outcome::Failed(error) => Some(broken(error.clone())),
        _ => None,
    });
    for (unit, outcome) in cluster.units().iter().zip(outcomes) {
        outcome.into_iter().for_each(|outcome| findings.add(&format!("{name}: {}", unit.name()), outcome));
    }
    // The report tells each finding once, so this adds only those that belong to no one Kustomization.
    cluster
        .diagnostics()
        .into_iter()
        .chain(cluster.errors())
        .for_each(|found| findings.add_diagnostic(found));
}

fn broken(error: Diagnostic) -> Outcome {
    let mut outcome = Outcome::default();
    outcome.diagnostics.push(error);
    outcome
}
