//! The transformers that a kustomization's own fields ask for.

use super::{Fields, Home};
use crate::tables::Specs;
use crate::transform::{Affix, End, Image, Namespace, Pairs, Patch, Replacement, Replicas, Transformer};
use crate::{Diagnostic, Result};

/// Reads them in the order in which they run.
pub(super) fn read(
    fields: &mut Fields,
    home: Home,
    notices: &mut Vec<Diagnostic>,
) -> Result<Vec<Transformer>> {
    let mut steps = Vec::new();

    let legacy = fields.words("patchesStrategicMerge")?;
    if !legacy.is_empty() {
        steps.push(Transformer::Patch(Patch::strategic_merge(&legacy, home)?));
    }
    let patches = fields.items("patches")?;
    let patches = home.loader.workers.try_map(patches, |entry| Patch::read(entry, fields.mode, home))?;
    steps.extend(patches.into_iter().map(Transformer::Patch));

    steps.extend(
        fields
            .word("namespace")?
            .non_empty()
            .map(|name| Transformer::Namespace(Namespace::new(name, Specs::Table))),
    );
    for (name, end) in [("namePrefix", End::Prefix), ("nameSuffix", End::Suffix)] {
        steps.extend(
            fields
                .word(name)?
                .non_empty()
                .map(|text| Transformer::Affix(Affix { text, end, specs: Specs::Table })),
        );
    }

    let mut labels = fields.maps("labels", |entry| Pairs::read_labels(entry, notices))?;
    let common = fields.pairs("commonLabels")?;
    // `commonLabels` runs even if it is empty, which shows in `transformerAnnotations`.
    if !labels.is_empty() || !common.is_empty() {
        labels.push(Pairs::common_labels(common));
    }
    steps.extend(labels.into_iter().map(Transformer::Pairs));
    let annotations = fields.pairs("commonAnnotations")?;
    if !annotations.is_empty() {
        steps.push(Transformer::Pairs(Pairs::common_annotations(annotations)));
    }

    let json =
        fields.list("patchesJson6902", |entry, mode| Patch::read_json6902(entry, mode, "patch", home))?;
    steps.extend(json.into_iter().map(Transformer::Patch));
    steps.extend(
        fields
            .maps("replicas", Replicas::read)?
            .into_iter()
            .map(|replicas| Transformer::Replicas(replicas, Specs::Table)),
    );

    let mut images = fields.maps("images", Image::read)?;
    images.extend(fields.maps("imageTags", Image::read)?);
    if !images.is_empty() {
        steps.push(Transformer::Images(images, Specs::Table));
    }
    if !fields.items("replacements")?.is_empty() {
        steps.push(Transformer::Replacements(Replacement::read_all(fields, home, notices)?));
    }
    Ok(steps)
}
