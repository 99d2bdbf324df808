//! A workspace's memory does not grow with the number of edits. The allocator counts the whole process, so this
//! is the only test of its binary.

use std::alloc::System;
use std::num::NonZeroUsize;

use cap::Cap;
use krustomize_build::Memory;
use krustomize_workspace::editor::Session;
use krustomize_workspace::{Root, Settings, Tool};

#[global_allocator]
static ALLOCATOR: Cap<System> = Cap::new(System, usize::MAX);

const FLUX: &str = "
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps, namespace: flux-system}
spec: {path: ./prod, sourceRef: {kind: GitRepository, name: flux-system}}";

/// Every kind of edit, with texts and missing paths that no earlier round had. It returns how many renders it took.
fn round(session: &mut Session, roots: &[Root], number: usize) -> usize {
    let [manifest, overlay, new] = ["repo/base/a.yaml", "repo/prod/kustomization.yaml", "repo/prod/new.yaml"]
        .map(|path| session.file_id(path));
    let secret = format!(
        "{{apiVersion: v1, kind: Secret, metadata: {{name: a}}, stringData: {{key: value-{number:06}}}}}"
    );
    let mut renders = 0;
    for (file, text) in [
        (manifest, format!("broken-{number}: [")),
        (manifest, secret),
        (overlay, format!("namePrefx: x\nresources: [../base, missing-{number}.yaml]")),
        (overlay, "resources: [../base, new.yaml]".to_owned()),
        (new, format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: new-{number}}}}}")),
    ] {
        session.set_unsaved(file, text);
        renders += session.update(roots).len();
    }
    for file in [overlay, new] {
        session.file_changed(file);
        session.discard_unsaved(file);
    }
    renders + session.update(roots).len()
}

#[test]
fn memory_does_not_grow_with_the_number_of_edits() {
    let files = Memory::from_iter([
        ("repo/base/kustomization.yaml", "resources: [a.yaml]"),
        ("repo/base/a.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}"),
        ("repo/dev/kustomization.yaml", "{resources: [../base], namePrefix: dev-}"),
        ("repo/prod/kustomization.yaml", "{resources: [../base], commonLabels: {env: prod}}"),
        ("repo/clusters/main/apps.yaml", FLUX),
    ]);
    let mut settings = Settings::default();
    // A thread frees its memory some time after its work is done.
    settings.options.threads = Some(NonZeroUsize::MIN);
    let mut session = Session::new(files, settings);
    let mut roots = session.workspace().find_roots("repo").expect("it can be searched");
    roots.push(Root::new(Tool::Kustomize, "repo/prod"));

    session.update(&roots);

    // An engine keeps old texts for some dozens of edits, so it is the peaks that are compared.
    let mut peak = |rounds: std::ops::Range<usize>| {
        let after_round = |number| {
            assert_eq!(round(&mut session, &roots, number), 14);
            ALLOCATOR.allocated()
        };
        rounds.map(after_round).max().expect("there are rounds")
    };
    // Tables that are made once, such as Kubernetes' schema, are there after the first rounds.
    let (early, late) = (peak(100..170), peak(170..270));
    // That is less than a byte for each of the 700 edits.
    assert!(late < early + 700, "{early} bytes have grown to {late}");
}
