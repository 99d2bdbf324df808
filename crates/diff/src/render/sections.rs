//! Arranges a report for reading: a section for each kustomization, and one for each change that many
//! objects share, so that a change to a base is told once.

use std::collections::BTreeMap;

use foldhash::HashMap;
use krustomize_core::Id;

use super::lines::{self, Line, Mark};
use super::{counted, shortened};
use crate::identity::unhashed;
use crate::objects::ObjectDiff;
use crate::{Comparison, Detail, Report, Status};

/// How many objects must change alike to share a section.
const MANY: usize = 3;
/// How many objects of a long list are named.
const NAMED: usize = 8;

pub(super) struct Section {
    pub(super) mark: Mark,
    /// The kustomization, if it is about one. This is the user's text.
    pub(super) name: String,
    /// Our own words.
    pub(super) remark: String,
    pub(super) lines: Vec<Line>,
}

type Member<'r> = (&'r Comparison, &'r ObjectDiff);

pub(super) fn of(report: &Report, detail: Detail) -> Vec<Section> {
    let bodies: Vec<Vec<(&ObjectDiff, Vec<Line>)>> = report
        .0
        .iter()
        .map(|one| one.listed().map(|object| (object, body(one, object, detail))).collect())
        .collect();
    let mut alike: HashMap<&[Line], Vec<Member>> = HashMap::default();
    for (comparison, objects) in report.0.iter().zip(&bodies) {
        for (object, body) in objects.iter().filter(|(_, body)| !body.is_empty()) {
            alike.entry(body).or_default().push((comparison, object));
        }
    }
    alike.retain(|_, members| members.len() >= MANY && members[0].1.status() == Status::Changed);

    let (mut sections, mut shared) = (failures(report, detail), Vec::new());
    for (comparison, objects) in report.0.iter().zip(&bodies) {
        let mut own = Vec::new();
        for (object, body) in objects {
            match alike.get_mut(body.as_slice()) {
                Some(members) if members.is_empty() => {}
                Some(members) => {
                    shared.push(shared_section(&std::mem::take(members), body, report.0.len() > 1, detail))
                }
                None => {
                    own.extend([vec![heading(object, "")], body.clone(), effects(object, detail)].concat())
                }
            }
        }
        if !own.is_empty() || (objects.is_empty() && comparison.is_change()) {
            sections.push(own_section(comparison, own, detail));
        }
    }
    sections.extend(shared);
    sections
}

/// A section for each set of errors. A fault in a base fails all of its overlays alike.
fn failures(report: &Report, detail: Detail) -> Vec<Section> {
    let mut by_error: BTreeMap<&[String], Vec<Line>> = BTreeMap::new();
    for comparison in &report.0 {
        if comparison.has_failed() {
            by_error.entry(&comparison.errors).or_default().push(Line::new(
                Mark::Failed,
                0,
                &comparison.name,
            ));
        }
    }
    let section = |(errors, names): (&[String], _)| {
        let mut lines = shortened(names, NAMED, "kustomizations", detail);
        lines.extend(errors.iter().map(|error| Line::new(Mark::Note, 1, error)));
        Section { mark: Mark::Failed, name: String::new(), remark: "Failed to build".into(), lines }
    };
    by_error.into_iter().map(section).collect()
}

fn own_section(comparison: &Comparison, lines: Vec<Line>, detail: Detail) -> Section {
    let objects = counted(comparison.objects.len(), "object");
    let (remark, lines) = match comparison.status {
        Status::Removed => (format!("(removed, with {objects})"), lines),
        Status::Added => (format!("(added, with {objects})"), shortened(lines, 4 * NAMED, "objects", detail)),
        Status::Changed => (String::new(), lines),
    };
    Section { mark: comparison.status.into(), name: comparison.name.clone(), remark, lines }
}

fn shared_section(members: &[Member], body: &[Line], has_places: bool, detail: Detail) -> Section {
    let heading =
        |(comparison, object): &Member| heading(object, if has_places { &comparison.name } else { "" });
    let mut lines = shortened(members.iter().map(heading).collect(), NAMED, "objects", detail);
    lines.extend_from_slice(body);
    let objects = || members.iter().map(|(_, object)| object);
    lines.extend(users("restarts", objects().flat_map(|object| &object.restarts), detail));
    lines.extend(users("also renamed in", objects().flat_map(|object| &object.referrers), detail));
    let mut remark = format!("The same change to {} objects", members.len());
    let places = members.chunk_by(|a, b| std::ptr::eq(a.0, b.0)).count();
    if places > 1 {
        remark += &format!(" in {places} kustomizations");
    }
    Section { mark: Mark::Changed, name: String::new(), remark, lines }
}

fn heading(object: &ObjectDiff, place: &str) -> Line {
    let id = &object.id;
    let text = match (object.status(), &object.previous_name) {
        (Status::Removed, _) => format!("{id} (removed)"),
        (Status::Added, _) => format!("{id} (added)"),
        (Status::Changed, None) => id.to_string(),
        (Status::Changed, Some(previous)) => {
            let (mut bare, name) = (id.clone(), unhashed(&id.kind, &id.name));
            bare.name = name.into();
            let hash = |whole: &str| whole.get(name.len() + 1..).unwrap_or("none").to_owned();
            format!("{bare} (hash {} → {})", hash(previous), hash(&id.name))
        }
    };
    Line::new(object.status().into(), 0, if place.is_empty() { text } else { format!("{place}: {text}") })
}

fn body(comparison: &Comparison, object: &ObjectDiff, detail: Detail) -> Vec<Line> {
    match (&object.old, &object.new) {
        (None, Some(new)) if detail.is_full() || comparison.status == Status::Changed => {
            lines::block(Mark::Added, 1, new, detail)
        }
        (Some(old), None) if detail.is_full() => lines::block(Mark::Removed, 1, old, detail),
        _ => object.fields.iter().flat_map(|field| lines::field(field, detail)).collect(),
    }
}

/// What a new hash does to other objects.
fn effects(object: &ObjectDiff, detail: Detail) -> Vec<Line> {
    let restarts = users("restarts", object.restarts.iter(), detail);
    restarts.into_iter().chain(users("also renamed in", object.referrers.iter(), detail)).collect()
}

fn users<'r>(verb: &str, users: impl Iterator<Item = &'r Id>, detail: Detail) -> Option<Line> {
    let mut seen = foldhash::HashSet::default();
    let mut names: Vec<String> = users.map(Id::to_string).filter(|name| seen.insert(name.clone())).collect();
    if !detail.is_full() && names.len() > NAMED {
        let rest = format!("and {} more", names.len() - MANY);
        names.splice(MANY.., [rest]);
    }
    (!names.is_empty()).then(|| Line::new(Mark::Note, 1, format!("{verb} {}", names.join(", "))))
}
