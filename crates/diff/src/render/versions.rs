//! The charts, images and version labels that change, each told once.

use std::collections::BTreeMap;

use krustomize_core::Id;
use krustomize_yaml::{MASK, Node};

use super::labels::Labels;
use super::lines::{Line, Mark, clipped};
use super::{counted, shortened, some_of};
use crate::comparison::ChartChange;
use crate::fields::FieldDiff;
use crate::objects::ObjectDiff;
use crate::{Detail, Report};

const LINES: usize = 40;
const DIGEST: &str = "@sha256:";
const DIGEST_DIGITS: usize = 12;

/// The targets in which a version changes, or the objects if the report has one target.
type Places = Vec<String>;

pub(super) fn of(report: &Report, detail: Detail) -> Vec<Line> {
    let has_places = report.comparisons.len() > 1;
    let mut changes: BTreeMap<String, Places> = BTreeMap::new();
    for comparison in &report.comparisons {
        let mut add = |change, object: Option<&Id>| {
            let place = object.filter(|_| !has_places).map_or_else(|| comparison.name.clone(), Id::to_string);
            let places = changes.entry(change).or_default();
            if places.last() != Some(&place) {
                places.push(place);
            }
        };
        if let Some(change) = &comparison.chart {
            add(chart(change), None);
        }
        for object in &comparison.objects {
            for field in &object.fields {
                if let Some(change) = image(field, detail).or_else(|| named_chart(object, field)) {
                    add(change, Some(&object.id));
                }
            }
        }
    }
    let line = |(change, places): (String, Places)| {
        let places = some_of(&places, ", ", detail, String::clone);
        Line::new(Mark::Changed, 0, format!("{} in {places}", clipped(&change, detail)))
    };
    let mut lines = shortened(changes.into_iter().map(line).collect(), LINES, "versions", detail);
    lines.extend(labels(report, detail));
    lines
}

pub(super) fn chart(ChartChange { old, new }: &ChartChange) -> String {
    let [old, new] = [old, new].map(|chart| chart.as_deref().unwrap_or("(none)"));
    match (old.rsplit_once(' '), new.rsplit_once(' ')) {
        (Some((was, _)), Some((is, version))) if was == is => format!("chart {old} → {version}"),
        _ => format!("chart {old} → {new}"),
    }
}

/// The version that a release asks for, which is all there is to see if the release is not rendered.
fn named_chart(object: &ObjectDiff, field: &FieldDiff) -> Option<String> {
    let name: &[&str] = match (object.id.kind.as_str(), field.path.as_str()) {
        ("HelmRelease", "spec.chart.spec.version") => &["spec", "chart", "spec", "chart"],
        ("Application", "spec.source.targetRevision") => &["spec", "source", "chart"],
        _ => return None,
    };
    let (old, new) = field.texts()?;
    let named = |side: &Option<Node>, version| Some(format!("{} {version}", side.as_ref()?.text_at(name)?));
    Some(chart(&ChartChange { old: Some(named(&object.old, old)?), new: Some(named(&object.new, new)?) }))
}

fn image(field: &FieldDiff, detail: Detail) -> Option<String> {
    let is_image = field.path.ends_with(".image") || field.path.ends_with(".imageName");
    let is_reference = |text: &str| !text.starts_with(MASK) && !text.contains(char::is_whitespace);
    let (old, new) =
        field.texts().filter(|&(old, new)| is_image && is_reference(old) && is_reference(new))?;
    let (old, new) = match (short_digest(old), short_digest(new)) {
        (old, new) if old != new && !detail.is_full() => (old, new),
        _ => (old, new),
    };
    Some(match (split_image(old), split_image(new)) {
        (Some((was, old)), Some((is, new))) if was == is => format!("image {is} {old} → {new}"),
        _ => format!("image {old} → {new}"),
    })
}

fn short_digest(image: &str) -> &str {
    image.find(DIGEST).and_then(|at| image.get(..at + DIGEST.len() + DIGEST_DIGITS)).unwrap_or(image)
}

/// Its repository, and its tag or digest. A colon before the last slash is that of a port.
fn split_image(image: &str) -> Option<(&str, &str)> {
    let name = image.rfind('/').unwrap_or(0);
    let at = name + image[name..].find([':', '@'])?;
    Some((&image[..at], &image[at + 1..]))
}

fn labels(report: &Report, detail: Detail) -> Vec<Line> {
    let (mut counts, mut unlisted) = (BTreeMap::new(), 0);
    for comparison in &report.comparisons {
        let labels = Labels::of(comparison);
        unlisted += comparison.objects.iter().filter(|object| labels.tell_all_of(object)).count();
        for (change, count) in labels.0 {
            *counts.entry(change).or_default() += count;
        }
    }
    let lines = counts.into_iter().map(|(change, count)| {
        let change = clipped(&format!("{} {} → {}", change.label, change.old, change.new), detail);
        Line::new(Mark::Changed, 0, format!("label {change} on {}", counted(count, "object")))
    });
    let mut lines = shortened(lines.collect(), LINES, "labels", detail);
    if unlisted > 0 {
        lines.push(Line::new(
            Mark::Context,
            1,
            format!("{} with no other change", counted(unlisted, "object")),
        ));
    }
    lines
}
