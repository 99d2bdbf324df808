//! The result does not depend on the number of threads.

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
