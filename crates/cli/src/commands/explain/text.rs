//! `explain` for people.

use std::collections::{BTreeMap, BTreeSet};

use krustomize_build::{Blame, Change, Field, History, Line, Step};
use krustomize_core::text::printable;
use krustomize_workspace::explain::Answer;
use krustomize_yaml::{Node, to_json, to_yaml};

use crate::terminal::{BOLD, CYAN, DIM, PLAIN, RED, YELLOW, cell, paint};

/// A longer path is cut short in the margin, and given in full below.
const MARGIN_PATH: usize = 40;

/// A longer name does not push the column of steps out for its neighbours.
const NAME_COLUMN: usize = 64;

pub(super) fn render(answers: &[(&History, Answer)]) -> Vec<String> {
    let mut blocks = Vec::new();
    let mut by_file: BTreeMap<&str, Vec<&History>> = BTreeMap::new();
    for (history, answer) in answers {
        match answer {
            Answer::Summary => {
                let file = history.source().place.as_ref().map_or("", |place| &place.path);
                by_file.entry(file).or_default().push(history);
            }
            Answer::Object { lines, deletions } => blocks.extend(object(history, lines, deletions)),
            Answer::Fields(fields) => {
                blocks.push(heading(history).into_iter().chain(fields.iter().flat_map(field)).collect())
            }
        }
    }
    blocks.extend(by_file.into_iter().map(|(file, histories)| summary(file, histories)));
    blocks.retain(|block| !block.is_empty());
    blocks.join(&String::new())
}

fn line_of(blame: &Blame) -> usize {
    blame.place.as_ref().map_or(0, |place| place.line)
}

fn place(blame: &Blame) -> String {
    blame.place.as_ref().map(|place| format!("{}:{}", place.path, place.line)).unwrap_or_default()
}

/// The step, its place and its note.
fn attribution(blame: &Blame, width: usize) -> String {
    let mut parts = vec![cell(YELLOW, blame.step.name(), width)];
    if blame.place.is_some() {
        parts.push(paint(CYAN, place(blame)));
    }
    if let Some(note) = &blame.note {
        parts.push(paint(DIM, note));
    }
    parts.join("  ").trim_end().to_owned()
}

fn widest(texts: impl Iterator<Item: AsRef<str>>) -> usize {
    texts.map(|text| text.as_ref().chars().count()).max().unwrap_or(0)
}

fn summary(file: &str, mut histories: Vec<&History>) -> Vec<String> {
    histories.sort_by_key(|history| line_of(history.source()));
    let width = widest(histories.iter().map(|history| history.name().slashed())).min(NAME_COLUMN);
    let row = |history: &&History| {
        let made_by = Some(history.source().step).filter(|step| *step != Step::Resource);
        let steps: Vec<&str> = made_by.into_iter().chain(history.steps()).map(Step::name).collect();
        let fate = match history.deletion() {
            Some(blame) => format!("{} {}", paint(RED, "deleted by"), attribution(blame, 0)),
            None if steps.is_empty() => String::new(),
            None => paint(YELLOW, steps.join(", ")),
        };
        let line = paint(DIM, format!("{:>5}", line_of(history.source())));
        format!("{line}  {}  {fate}", cell(PLAIN, history.name().slashed(), width)).trim_end().to_owned()
    };
    std::iter::once(paint(CYAN, file)).chain(histories.iter().map(row)).collect()
}

fn heading(history: &History) -> Vec<String> {
    let mut names: Vec<&str> = history.earlier_names().iter().map(|had| had.name.as_str()).collect();
    names.retain(|name| *name != history.name().name);
    names.dedup();
    let earlier = (!names.is_empty()).then(|| paint(DIM, format!("  (was {})", names.join(", "))));
    let template = history.source().note.as_ref().map(|note| paint(DIM, format!("  {note}")));
    let deleted =
        history.deletion().map(|blame| format!("{} {}", paint(RED, "deleted by"), attribution(blame, 0)));
    std::iter::once(
        paint(BOLD, history.name().slashed()) + &earlier.unwrap_or_default() + &template.unwrap_or_default(),
    )
    .chain(deleted)
    .collect()
}

fn object(history: &History, lines: &[Line], deletions: &[Change]) -> [Vec<String>; 4] {
    let blames = || lines.iter().filter_map(|line| line.blame.as_ref());
    let paths: BTreeSet<&str> =
        blames().filter_map(|blame| Some(blame.place.as_ref()?.path.as_str())).collect();
    let short: BTreeMap<&str, String> = paths.iter().map(|&path| (path, abbreviated(path, &paths))).collect();
    let margin = |blame: &Blame| {
        blame
            .place
            .as_ref()
            .map(|place| format!("{}:{}", short[place.path.as_str()], place.line))
            .unwrap_or_default()
    };
    let (places, steps) = (widest(blames().map(margin)), widest(blames().map(|blame| blame.step.name())));
    let row = |line: &Line| {
        let (place, step) =
            line.blame.as_ref().map(|blame| (margin(blame), blame.step.name())).unwrap_or_default();
        // What is still as its own file has it recedes, so that the changes stand out.
        let source = history.source();
        let untouched = line.blame.as_ref().is_none_or(|blame| {
            blame.step == source.step
                && blame.place.as_ref().map(|place| &place.path)
                    == source.place.as_ref().map(|place| &place.path)
        });
        let (first, second) = if untouched { (DIM, DIM) } else { (CYAN, YELLOW) };
        let margin =
            format!("{}  {} {}", cell(first, place, places), cell(second, step, steps), paint(DIM, "│"));
        if line.text.is_empty() { margin } else { format!("{margin} {}", printable(&line.text)) }
    };
    let steps = widest(deletions.iter().map(|change| change.blame.step.name()));
    let deleted = |change: &Change| {
        [
            format!("{} {}", paint(RED, "deleted"), paint(PLAIN, &change.path)),
            format!("  {}", attribution(&change.blame, steps)),
        ]
    };
    let cut = || short.iter().filter(|(path, short)| *path != short);
    let width = widest(cut().map(|(_, short)| short));
    [
        heading(history),
        lines.iter().map(row).collect(),
        deletions.iter().flat_map(deleted).collect(),
        cut().map(|(path, short)| format!("{}  {}", cell(DIM, short, width), paint(CYAN, path))).collect(),
    ]
}

/// The shortest end of a long `path` that has a directory, and that none of the others has.
fn abbreviated(path: &str, all: &BTreeSet<&str>) -> String {
    let mut ends = path.rmatch_indices('/').skip(1).map(|(at, _)| &path[at..]);
    let own = ends.find(|end| all.iter().all(|other| *other == path || !other.ends_with(end)));
    own.filter(|_| path.len() > MARGIN_PATH).map_or(path.to_owned(), |end| format!("…{end}"))
}

fn field(field: &Field) -> Vec<String> {
    let mut lines = vec![paint(PLAIN, &field.path)];
    let width = widest(field.changes.iter().map(|change| change.blame.step.name()));
    for change in &field.changes {
        lines.push(format!("  {}", attribution(&change.blame, width)));
        lines.extend(
            written(field, change)
                .into_iter()
                .map(|line| format!("  {:width$}  {line}", "").trim_end().to_owned()),
        );
    }
    lines
}

/// The value that `change` wrote, after the path from `field` if it wrote further down.
fn written(field: &Field, change: &Change) -> Vec<String> {
    let below = change.path.strip_prefix(&field.path).unwrap_or(&change.path).trim_start_matches('.');
    let Some(value) = &change.value else {
        return vec![format!(
            "{}{}",
            paint(RED, "deleted"),
            if below.is_empty() { String::new() } else { paint(PLAIN, format!(" {below}")) }
        )];
    };
    let mut lines = yaml(value);
    if !below.is_empty() {
        let key = paint(PLAIN, below);
        if value.children().next().is_some() {
            lines = std::iter::once(format!("{key}:"))
                .chain(lines.iter().map(|line| format!("  {line}")))
                .collect();
        } else if let Some(first) = lines.first_mut() {
            *first = format!("{key}: {first}");
        }
    }
    lines
}

/// A value that is one line stays one line, where the output would fold it.
fn yaml(value: &Node) -> Vec<String> {
    let lines: Vec<String> = to_yaml(value).lines().map(|line| printable(line).into_owned()).collect();
    let folded = lines.len() > 1 && value.text().is_some_and(|text| !text.contains('\n'));
    if folded { vec![paint(PLAIN, to_json(value))] } else { lines }
}
