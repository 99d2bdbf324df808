//! Validates the objects of every target, and each cluster as a whole.

mod base;
mod fix;
mod reads;
mod root;
mod schemas;
mod unused;

use std::path::{Path, PathBuf};

pub use base::since;
pub(crate) use fix::deprecated_field;
pub use fix::{Fixed, fix};
use krustomize_check::Report;
use krustomize_core::{Diagnostic, Result};

use crate::find::{Found, roots_to_check};
use crate::policy::Policy;
use crate::renderer::{Masking, Renderer};
use crate::workspace::Workspace;
use reads::Reads;
pub(crate) use root::CheckedRoot;
pub(crate) use schemas::Checkers;
use unused::Allowances;

/// Renders the roots at or below `paths`, and reports what `policy` makes of their faults.
pub fn run(workspace: &Workspace, paths: &[PathBuf], policy: &Policy) -> Result<(Found, Report)> {
    let Checked { found, report, .. } = check(workspace.renderer(), paths, policy)?;
    Ok((found, report))
}

struct Checked {
    found: Found,
    report: Report,
    reads: Reads,
}

fn check(renderer: &Renderer, paths: &[PathBuf], policy: &Policy) -> Result<Checked> {
    let renderer = renderer.with_masking(masking());
    let (roots, errors) = roots_to_check(&renderer, paths);
    let checkers = Checkers::new(&renderer, &roots)?;
    let checked = renderer.render_each(&roots, |root, rendering| {
        CheckedRoot::new(&renderer, &checkers.of(root), root, &rendering, policy)
    });
    let checked = Vec::from_iter(&checked);
    let (loose, reads) = loose_findings(&renderer, &checked, paths);
    let report = report(&renderer, &checked, &[errors, loose].concat(), policy);
    Ok(Checked { found: Found(roots), report, reads })
}

/// How objects are rendered to be checked.
pub(crate) fn masking() -> Masking {
    Masking { keep_encrypted: true, mask_variables: true, numbers: None }
}

/// What `policy` makes of the findings of `roots`, and of the `loose` ones that belong to none.
pub(crate) fn report(
    renderer: &Renderer,
    roots: &[&CheckedRoot],
    loose: &[Diagnostic],
    policy: &Policy,
) -> Report {
    let uses_sops = uses_sops(renderer, roots);
    let mut report = Report::default();
    for root in roots {
        for (name, reason) in &root.unchecked {
            report.add_unchecked(name.clone(), reason.clone());
        }
        let is_wanted = |one: &&Diagnostic| one.code().is_none_or(|code| !root.allowed.contains(&code));
        let shown = |all: &[Diagnostic]| -> Vec<Diagnostic> {
            all.iter().filter(is_wanted).filter_map(|one| policy.apply(one.clone())).collect()
        };
        for (name, build) in &root.targets {
            let mut build = build.clone();
            // The error of a failed build may have a code, but allowing that does not make the build succeed.
            if build.built {
                build.diagnostics = shown(&build.diagnostics);
            }
            report.add(name, build);
        }
        let plain_secrets = if uses_sops { &root.plain_secrets[..] } else { &[] };
        for diagnostic in [shown(&root.shared), shown(plain_secrets)].concat() {
            report.add_diagnostic(diagnostic);
        }
    }
    for diagnostic in loose.iter().flat_map(Diagnostic::all).filter_map(|one| policy.apply(one)) {
        report.add_diagnostic(diagnostic);
    }
    report
}

/// The findings below `paths` that take all `roots` to make: files that none reads, and comments that allow nothing.
pub(crate) fn loose_findings(
    renderer: &Renderer,
    roots: &[&CheckedRoot],
    paths: &[PathBuf],
) -> (Vec<Diagnostic>, Reads) {
    let mut reads = Reads::of(renderer, roots.iter().map(|root| root.reads.clone()));
    let (mut allowances, uses_sops) =
        (Allowances::new(renderer.engine().sources()), uses_sops(renderer, roots));
    for root in roots {
        allowances.take_note(root);
        if uses_sops {
            allowances.count_use(&root.plain_secrets);
        }
    }
    let unincluded = reads.unincluded(renderer, paths);
    allowances.count_use(&unincluded);
    reads.files.extend(unincluded.iter().filter_map(|one| Some(renderer.real(one.place()?.path.as_ref()))));
    let mut loose = [unincluded, allowances.unused(renderer, &reads, paths)].concat();
    loose.retain(|one| is_wanted_in_its_file(renderer, one));
    (loose, reads)
}

/// Whether the repository's settings leave a diagnostic that belongs to a file, and to no root.
fn is_wanted_in_its_file(renderer: &Renderer, diagnostic: &Diagnostic) -> bool {
    let Some((place, code)) = diagnostic.place().zip(diagnostic.code()) else { return true };
    let file = Path::new(&place.path);
    !renderer.checkout().config.excludes(&renderer.real(file))
        && !renderer.section(file).allow.contains(&code)
}

fn uses_sops(renderer: &Renderer, roots: &[&CheckedRoot]) -> bool {
    roots.iter().any(|root| root.uses_sops)
        || renderer.engine().files().kind(&renderer.checkout().top.join(".sops.yaml")).is_ok()
}
