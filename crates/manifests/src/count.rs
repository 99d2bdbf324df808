//! Counts manifests.

use std::collections::BTreeMap;
use std::path::Path;

use crate::manifest::Manifest;

/// How many of `manifests` there are of each kind.
pub fn count_kinds(manifests: &[Manifest]) -> BTreeMap<&str, usize> {
    let mut counts = BTreeMap::new();
    for manifest in manifests {
        *counts.entry(manifest.text(&["kind"])).or_default() += 1;
    }
    counts
}

/// What [`read`](crate::read) gave, by the directory of each package. The top one comes first, even if it is empty.
pub fn by_package(manifests: &[Manifest]) -> Vec<(&Path, &[Manifest])> {
    let (top, others) = manifests.split_at(manifests.partition_point(|manifest| manifest.package == *""));
    let mut packages = vec![(Path::new(""), top)];
    for package in others.chunk_by(|a, b| a.package == b.package) {
        packages.push((&package[0].package, package));
    }
    packages
}
