//! The result does not depend on the number of threads.

use krustomize_build::Engine;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::support::{Tree, tree};

/// Overlays on shared bases, padded so that threads start. An overlay whose flag is set is broken.
fn overlays(overlays: &[(usize, bool)]) -> Tree {
    let names: Vec<String> = (0..overlays.len()).map(|n| format!("o{n}")).collect();
    let mut tree = tree(&format!("\n-- k\nresources: [pad.yaml, {}]", names.join(",")))
        .with("pad.yaml", "#".repeat(2_200_000));
    for base in 0..3 {
        let pod = "{apiVersion: v1, kind: Pod, metadata: {name: p}, date: 2001-01-02, spec: {volumes: [{configMap: {name: c}}]}}";
        let kustomization =
            format!("{{bases: [p.yaml], configMapGenerator: [{{name: c, literals: [k={base}]}}]}}");
        tree = tree
            .with(&format!("b{base}/kustomization.yaml"), kustomization)
            .with(&format!("b{base}/p.yaml"), pod);
    }
    names.iter().zip(overlays).fold(tree, |tree, (name, (base, broken))| {
        let extra = if *broken { "absent.yaml" } else { "" };
        tree.with(
            &format!("{name}/kustomization.yaml"),
            format!("{{resources: [../b{base}, {extra}], namePrefix: {name}-}}"),
        )
    })
}

#[test]
fn a_large_output_is_written_in_order() {
    let text = "x".repeat(20_000);
    let object = |n: usize| {
        format!("---\nkind: A\nmetadata: {{name: a{n}}}\nv: [&t {text}{}]\n", ", *t".repeat(n % 9))
    };
    let mut tree =
        tree("\n-- k\nresources: [a.yaml]").with("a.yaml", (0..120).map(object).collect::<String>());
    tree.options.threads = std::num::NonZeroUsize::new(3);
    let engine = Engine::new(tree.files, tree.options);
    let (build, mut written) = (engine.build(".").unwrap(), Vec::new());
    build.write_yaml(&mut written).unwrap();
    assert_eq!(build.to_yaml().matches(&text).count(), (0..120).map(|n| 1 + n % 9).sum::<usize>());
    assert!(written == build.to_yaml().as_bytes());
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 16, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn output_warnings_and_errors_are_the_same(plan in prop::collection::vec((0..3usize, prop::bool::weighted(0.04)), 2..30)) {
        let results = [1, 2, 7].map(|threads| {
            let mut tree = overlays(&plan);
            tree.options.threads = std::num::NonZeroUsize::new(threads);
            format!("{:?}", tree.result())
        });
        prop_assert_eq!(&results[0], &results[1]);
        prop_assert_eq!(&results[0], &results[2]);
    }
}
