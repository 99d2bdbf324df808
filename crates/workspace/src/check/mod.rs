//! Validates the objects of every target, and each cluster as a whole.

mod base;
mod fix;
mod reads;
mod root;
mod schemas;
mod unused;

use std::path::{Path, PathBuf};

pub use base::since;
pub use fix::{Fixed, fix};
use krustomize_check::Report;
use krustomize_core::{Diagnostic, Result};

use crate::find::{Found, roots_to_check};
use crate::policy::Policy;
use crate::renderer::{Masking, Renderer};
use crate::workspace::Workspace;
use reads::Reads;
use root::CheckedRoot;
use schemas::Checkers;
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
    let renderer =
        renderer.with_masking(Masking { keep_encrypted: true, mask_variables: true, numbers: None });
    let (roots, errors) = roots_to_check(&renderer, paths);
    let checkers = Checkers::new(&renderer, &roots)?;
    let mut checked = renderer.render_each(&roots, |root, rendering| {
        CheckedRoot::new(&renderer, &checkers.of(root), root, &rendering, policy)
    });
    let uses_sops = has_sops_settings(&renderer) || checked.iter().any(|root| root.uses_sops);
    let mut reads = Reads::of(&renderer, checked.iter_mut().map(|root| std::mem::take(&mut root.reads)));

    let mut allowances = Allowances::default();
    let mut report = Report::default();
    let add = |report: &mut Report, diagnostics: Vec<Diagnostic>| {
        diagnostics
            .into_iter()
            .filter_map(|one| policy.apply(one))
            .for_each(|one| report.add_diagnostic(one));
    };
    add(&mut report, errors.iter().flat_map(Diagnostic::all).collect());
    for mut root in checked {
        if uses_sops {
            root.shared.append(&mut root.plain_secrets);
        }
        allowances.take_note(&root);
        for (name, reason) in root.unchecked {
            report.add_unchecked(name, reason);
        }
        let is_wanted = |one: &Diagnostic| one.code().is_none_or(|code| !root.allowed.contains(&code));
        for (name, mut build) in root.targets {
            // The error of a failed build may have a code, but allowing that does not make the build succeed.
            if build.built {
                build.diagnostics = build
                    .diagnostics
                    .into_iter()
                    .filter(is_wanted)
                    .filter_map(|one| policy.apply(one))
                    .collect();
            }
            report.add(&name, build);
        }
        add(&mut report, root.shared.into_iter().filter(is_wanted).collect());
    }
    let unincluded = reads.unincluded(&renderer, paths);
    allowances.count_use(&unincluded);
    reads.files.extend(unincluded.iter().filter_map(|one| Some(renderer.real(one.place()?.path.as_ref()))));
    let mut loose = [unincluded, allowances.unused(&renderer, &reads, paths)].concat();
    loose.retain(|one| is_wanted_in_its_file(&renderer, one));
    add(&mut report, loose);
    Ok(Checked { found: Found(roots), report, reads })
}

/// Whether the repository's settings leave a diagnostic that belongs to a file, and to no root.
fn is_wanted_in_its_file(renderer: &Renderer, diagnostic: &Diagnostic) -> bool {
    let Some((place, code)) = diagnostic.place().zip(diagnostic.code()) else { return true };
    let file = Path::new(&place.path);
    !renderer.checkout().config.excludes(&renderer.real(file))
        && !renderer.section(file).allow.contains(&code)
}

fn has_sops_settings(renderer: &Renderer) -> bool {
    renderer.engine().files().kind(&renderer.checkout().top.join(".sops.yaml")).is_ok()
}
