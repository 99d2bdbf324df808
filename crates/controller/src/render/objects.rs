//! From the objects of a build to those that are applied.

use krustomize_build::Object;
use krustomize_core::Diagnostic;
use krustomize_flux::{GROUP, IgnoreRule};
use krustomize_kustomization::Selector;
use serde_json::Value;

use crate::desired::Desired;
use crate::failure::{Failure, Reason, Result};
use crate::id::ObjectId;
use crate::json::Fields;

/// What a run keeps for an object besides its text: its metadata, its plan and its outcome.
const BYTES_PER_OBJECT: usize = 2048;

/// `max_bytes` is what all of them may take while they wait to be applied.
pub(super) fn to_apply(objects: &[Object], rules: &[IgnoreRule], max_bytes: usize) -> Result<Vec<Desired>> {
    let targets = parse_targets(rules)?;
    let (mut all, mut bytes) = (Vec::with_capacity(objects.len()), 0);
    for object in objects {
        // What aliases have multiplied takes little room as a tree, so it is counted before it is printed.
        bytes += object.node().weight() + BYTES_PER_OBJECT;
        if bytes > max_bytes {
            let message = format!("the objects take more than the limit of {} MB", max_bytes >> 20);
            return Err(
                Reason::BuildFailed.with_message(message + "; split them among several Kustomizations")
            );
        }
        let mut ignored = Vec::new();
        for (rule, target) in rules.iter().zip(&targets) {
            if object.matches(target).map_err(invalid_target)? {
                ignored.extend(rule.paths.iter().map(ToString::to_string));
            }
        }
        let desired = Desired::new(object, ignored);
        if desired.id.is("", "Secret") {
            check_decrypted(&desired.id, &desired.manifest()?)?;
        }
        all.push(desired);
    }
    Ok(all)
}

fn parse_targets(rules: &[IgnoreRule]) -> Result<Vec<Selector>> {
    if let Some(path) = rules.iter().flat_map(|rule| &rule.paths).find(|path| !path.starts_with('/')) {
        let cause = format!("the JSON pointer `{path}` must start with `/`");
        return Err(Reason::BuildFailed.about("spec.ignore", cause));
    }
    rules.iter().map(|rule| Selector::parse(&rule.target).map_err(invalid_target)).collect()
}

fn invalid_target(failure: Diagnostic) -> Failure {
    let lines: Vec<String> =
        failure.all().iter().map(|error| format!("spec.ignore: {}", error.message())).collect();
    Reason::BuildFailed.with_message(lines.join("\n"))
}

fn check_decrypted(id: &ObjectId, secret: &Value) -> Result<()> {
    let opts_out =
        secret.text(&format!("/metadata/annotations/{GROUP}~1decrypt")).eq_ignore_ascii_case("disabled");
    if secret["sops"].is_null() || opts_out || secret.is_left_alone() {
        return Ok(());
    }
    Err(Reason::ReconciliationFailed.with_message(format!(
        "{id} is SOPS encrypted; it needs `spec.decryption`, and a whole `sops` field"
    )))
}
