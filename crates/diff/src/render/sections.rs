//! Arranges what follows the risks: invalid objects, versions, gaps, and then the fields. Those have a section
//! for each target, and one for each change that many objects share, so that a change to a base is told once.

use foldhash::HashMap;
use krustomize_core::Id;

use super::labels::Labels;
use super::lines::{self, Line, Mark};
use super::{Section, counted, gaps, shortened, versions};
use crate::identity::unhashed;
use crate::objects::ObjectDiff;
use crate::risk::Fate;
use crate::{Comparison, Detail, Report, Status};

/// How many objects must change alike to share a section.
const MANY: usize = 3;
/// How many objects of a long list are named.
const NAMED: usize = 8;

type Member<'r> = (&'r Comparison, &'r ObjectDiff);

pub(super) fn of(report: &Report, detail: Detail) -> Vec<Section> {
    let mut sections = vec![
        Section::titled(Mark::Failed, "Made invalid", invalid(report, detail)),
        Section::titled(Mark::Changed, "Versions", versions::of(report, detail)),
    ];
    sections.extend(gaps::of(report, detail));
    sections.retain(|section| !section.is_empty());
    sections.extend(changes(report, detail));
    sections
}

fn invalid(report: &Report, detail: Detail) -> Vec<Line> {
    let line = |(target, id, reason): (&str, &Id, &str)| {
        let place = if report.comparisons.len() > 1 { format!(" in {target}") } else { String::new() };
        Line::new(Mark::Failed, 0, format!("{id}{place}: {}", lines::clipped(reason, detail)))
    };
    shortened(report.invalid().map(line).collect(), 4 * NAMED, "problems", detail)
}

fn changes(report: &Report, detail: Detail) -> Vec<Section> {
    let bodies: Vec<_> = report.comparisons.iter().map(|one| bodies(one, detail)).collect();
    let mut alike: HashMap<&[Line], Vec<Member>> = HashMap::default();
    for (comparison, objects) in report.comparisons.iter().zip(&bodies) {
        for (object, body) in objects.iter().filter(|(_, body)| !body.is_empty()) {
            alike.entry(body).or_default().push((comparison, object));
        }
    }
    alike.retain(|_, members| members.len() >= MANY && members[0].1.status() == Status::Changed);

    let (mut sections, mut shared) = (Vec::new(), Vec::new());
    for (comparison, objects) in report.comparisons.iter().zip(&bodies) {
        let mut own = Vec::new();
        for (object, body) in objects {
            match alike.get_mut(body.as_slice()) {
                Some(members) if members.is_empty() => {}
                Some(members) => shared.push(shared_section(&std::mem::take(members), body, report, detail)),
                None => {
                    own.extend([vec![heading(object, "")], body.clone(), effects(object, detail)].concat())
                }
            }
        }
        if !own.is_empty() || (objects.is_empty() && comparison.status != Status::Changed) {
            sections.push(own_section(comparison, own, detail));
        }
    }
    sections.extend(shared);
    sections
}

/// The objects of a target with their lines, but for the version labels.
fn bodies(comparison: &Comparison, detail: Detail) -> Vec<(&ObjectDiff, Vec<Line>)> {
    let labels = Labels::of(comparison);
    let objects = comparison.listed().filter(|object| !labels.tell_all_of(object));
    objects.map(|object| (object, body(comparison, object, &labels, detail))).collect()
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

fn shared_section(members: &[Member], body: &[Line], report: &Report, detail: Detail) -> Section {
    let has_places = report.comparisons.len() > 1;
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
        remark += &format!(" in {}", counted(places, report.noun));
    }
    Section::titled(Mark::Changed, remark, lines)
}

fn heading(object: &ObjectDiff, place: &str) -> Line {
    let id = &object.id;
    let text = match (object.status(), &object.previous_name) {
        (status @ (Status::Removed | Status::Added), _) => match &object.fate {
            Some(Fate::Kept(reason)) => format!("{id} (removed, but stays in the cluster: {reason})"),
            Some(Fate::MovedTo(target)) => format!("{id} (moved to {target})"),
            Some(Fate::MovedFrom { target, is_same: true }) => format!("{id} (moved from {target})"),
            Some(Fate::MovedFrom { target, .. }) => format!("{id} (moved from {target}, and changed)"),
            None if status == Status::Removed => format!("{id} (removed)"),
            None => format!("{id} (added)"),
        },
        (Status::Changed, None) if object.only_follows() => format!("{id} (refers to a new hash)"),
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

fn body<'r>(
    comparison: &Comparison,
    object: &'r ObjectDiff,
    labels: &Labels<'r>,
    detail: Detail,
) -> Vec<Line> {
    let only_moved = matches!(object.fate, Some(Fate::MovedFrom { is_same: true, .. }));
    match (&object.old, &object.new) {
        (None, Some(new)) if detail.is_full() || (comparison.status == Status::Changed && !only_moved) => {
            lines::block(Mark::Added, 1, new, detail)
        }
        (Some(old), None) if detail.is_full() => lines::block(Mark::Removed, 1, old, detail),
        _ => {
            let fields = object.fields.iter().filter(|field| !labels.tell(field));
            fields.flat_map(|field| lines::field(field, detail)).collect()
        }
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
