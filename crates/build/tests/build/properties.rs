//! What holds for every rename.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::support::tree;

/// A kind of reference: its object's `apiVersion` and `kind`, where the name stands, and the kind that it names.
type Shape = (&'static str, &'static str, &'static str, &'static str);

const SHAPES: [Shape; 9] = [
    ("v1", "Pod", "spec/volumes/0/configMap/name", "ConfigMap"),
    ("v1", "Pod", "spec/volumes/0/csi/nodePublishSecretRef/name", "Secret"),
    ("apps/v1", "StatefulSet", "spec/serviceName", "Service"),
    ("networking.k8s.io/v1", "Ingress", "spec/tls/0/secretName", "Secret"),
    ("gateway.networking.k8s.io/v1", "HTTPRoute", "spec/rules/0/backendRefs/0/name", "Service"),
    ("source.toolkit.fluxcd.io/v1", "GitRepository", "spec/secretRef/name", "Secret"),
    ("helm.toolkit.fluxcd.io/v2", "HelmRelease", "spec/valuesFrom/0/name", "ConfigMap"),
    ("rbac.authorization.k8s.io/v1", "Role", "rules/0/resourceNames/0", "Service"),
    ("example.com/v1", "Widget", "spec/tls/secretName", "Secret"),
];

/// A way to rename the objects of a kustomization, with `%` for the step's own number.
const RENAMES: [&str; 8] = [
    "",
    "namePrefix: p%-",
    "nameSuffix: -s%",
    "namespace: n%",
    "patches: [{target: {labelSelector: role=target}, patch: '- {op: replace, path: /metadata/name, value: j%}'}]",
    "patches: [{target: {labelSelector: role=target}, patch: '{kind: X, metadata: {name: m%}}', options: {allowNameChange: true}}]",
    "replacements: [{sourceValue: r%, targets: [{select: {labelSelector: role=target}}]}]",
    "replacements: [{source: {kind: Note, fieldPath: text}, targets: [{select: {}, fieldPaths: [metadata.annotations], options: {create: true}}]}]",
];

/// `name` at the end of `path`, with what tells the kind beside it.
fn nested(path: &[&str], name: &str, kind: &str) -> Value {
    match path {
        [] => json!(name),
        ["0", rest @ ..] => json!([nested(rest, name, kind)]),
        ["valuesFrom", ..] => json!({"valuesFrom": [{"kind": kind, "name": name}]}),
        ["resourceNames", ..] => json!({"resources": ["services"], "resourceNames": [name]}),
        [key, rest @ ..] => json!({*key: nested(rest, name, kind)}),
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 400, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    /// One base is included by several chains of overlays, which each rename its objects in their own way.
    #[test]
    fn a_reference_that_resolved_before_a_rename_resolves_after_it(
        (api_version, kind, path, target) in select(&SHAPES[..]),
        is_generated: bool,
        chains in prop::collection::vec(prop::collection::vec(select(&RENAMES[..]), 1..4), 1..4),
    ) {
        let mut referrer = nested(&path.split('/').collect::<Vec<_>>(), "x", target);
        (referrer["apiVersion"], referrer["kind"], referrer["metadata"]) = (json!(api_version), json!(kind), json!({"name": "r"}));
        let note = "{kind: Note, metadata: {name: n}, text: {a: b}}";
        let (object, generator) = match (target, is_generated) {
            ("ConfigMap", true) => (String::new(), "configMapGenerator: [{name: x, options: {labels: {role: target}}}]"),
            ("Secret", true) => (String::new(), "secretGenerator: [{name: x, options: {labels: {role: target}}}]"),
            _ => (format!("{{apiVersion: v1, kind: {target}, metadata: {{name: x, labels: {{role: target}}}}}}"), ""),
        };
        let mut files = tree(&format!("\n-- base/k\nresources: [a.yaml]\n{generator}\n-- base/a.yaml\n{referrer}\n---\n{note}\n---\n{object}"));
        let mut tops = Vec::new();
        for (chain, steps) in chains.iter().enumerate() {
            // All but one chain get a suffix, so that their objects differ and one may keep its name.
            let last = format!("{}\nlabels: [{{pairs: {{chain: c{chain}}}}}]", if chain == 0 { "" } else { "nameSuffix: -c%" });
            let mut below = "base".to_owned();
            for (at, step) in steps.iter().copied().chain([last.as_str()]).enumerate() {
                let step = step.replace('%', &format!("{chain}x{at}"));
                files = files.with(&format!("c{chain}s{at}/kustomization.yaml"), format!("resources: [../{below}]\n{step}"));
                below = format!("c{chain}s{at}");
            }
            tops.push(below);
        }
        let files = files.with("kustomization.yaml", format!("resources: [{}]\nsortOptions: {{order: fifo}}", tops.join(", ")));
        let list = |kind, path: &str| -> Vec<String> { files.json(kind, path).split(' ').map(str::to_owned).collect() };
        let ids = |kind, path| list(kind, "metadata.namespace").into_iter().zip(list(kind, path)).collect::<Vec<_>>();
        let dotted = path.replace('/', ".");
        let (references, targets) = (ids(kind, &dotted), ids(target, "metadata.name"));
        for (reference, own) in references.iter().zip(&targets) {
            // It means its own chain's object, unless a sibling's still has the name that it was written with.
            let is_kept = reference.1 == "\"x\"" && targets.contains(reference);
            prop_assert!(reference == own || is_kept, "{reference:?} is not {own:?}");
        }
    }
}
