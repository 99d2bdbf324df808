//! Finds the fields that a path such as `containers[name=app].image` names, be they deleted or not.

use krustomize_core::{Diagnostic, Result, nearest};
use krustomize_yaml::{Node, Span};

use super::field::{FieldHistory, FileHistory};
use super::list_names;

/// A field and its whole path.
pub(super) type Found<'l> = (String, &'l FieldHistory);

/// A field that a path names.
pub(super) struct Match<'l> {
    pub(super) found: Found<'l>,
    /// It lies in a secret file, and its path is no more than what was asked for.
    pub(super) is_secret: bool,
}

fn join(path: &str, key: &str) -> String {
    match key {
        _ if key.is_empty() || key.contains(['.', '[', ' ']) => format!("{path}[{key}]"),
        _ if path.is_empty() => key.to_owned(),
        _ => format!("{path}.{key}"),
    }
}

impl FieldHistory {
    /// The items that it has, and then those that it had.
    fn all_items(&self) -> impl Iterator<Item = (usize, &Self)> {
        self.items.iter().enumerate().chain(self.dropped.iter().map(|(at, item)| (*at, item)))
    }

    /// What goes between the brackets to name this item.
    fn selector(&self, at: usize) -> String {
        let text = |node: &Node| node.text().filter(|text| !text.contains([']', '\n'])).cloned();
        let named = self.shown.as_ref().and_then(|shown| match self.key {
            Some(key) => Some(format!("{key}={}", text(shown.get(key)?)?)),
            // Its index is another item's by now.
            None => text(shown).filter(|_| !self.is_present()).map(|text| format!("={text}")),
        });
        named.unwrap_or_else(|| at.to_string())
    }

    /// Everything that is or was directly below it.
    pub(super) fn children(&self, path: &str) -> impl Iterator<Item = Found<'_>> {
        let fields = self.fields.iter().map(move |(key, field)| (join(path, key), field));
        fields.chain(self.all_items().map(move |(at, item)| (format!("{path}[{}]", item.selector(at)), item)))
    }

    fn is(&self, text: &str) -> bool {
        self.shown.as_ref().and_then(Node::text).is_some_and(|own| own == text)
    }

    fn has_been(&self, text: &str) -> bool {
        self.events
            .iter()
            .any(|event| event.value.as_ref().and_then(Node::text).is_some_and(|own| own == text))
    }

    /// The items that an index, `key=value` or `=value` names: by their last value, or else an earlier one.
    fn select(&self, path: &str, selector: &str) -> Vec<Found<'_>> {
        let named = |(at, item): (usize, _)| (format!("{path}[{}]", Self::selector(item, at)), item);
        let Some((key, value)) = selector.split_once('=') else {
            return self
                .all_items()
                .find(|(at, _)| selector.parse() == Ok(*at))
                .map(named)
                .into_iter()
                .collect();
        };
        let value = unquote(value);
        let matching = |test: fn(&Self, &str) -> bool| -> Vec<Found> {
            let fits = |item: &Self| {
                if key.is_empty() { Some(item) } else { item.fields.get(key) }
                    .is_some_and(|field| test(field, value))
            };
            self.all_items().filter(|(_, item)| fits(item)).map(named).collect()
        };
        Some(matching(Self::is)).filter(|found| !found.is_empty()).unwrap_or_else(|| matching(Self::has_been))
    }
}

fn unquote(text: &str) -> &str {
    ['"', '\''].into_iter().find_map(|quote| text.strip_prefix(quote)?.strip_suffix(quote)).unwrap_or(text)
}

/// The first part of `path`, and the rest.
fn split(path: &str) -> (&str, &str) {
    match path.strip_prefix('[').and_then(|inner| inner.split_once(']')) {
        Some((inner, rest)) => (unquote(inner), rest),
        None => path.split_at(
            path.char_indices()
                .skip(1)
                .find(|(_, c)| matches!(c, '.' | '['))
                .map_or(path.len(), |(at, _)| at),
        ),
    }
}

#[derive(Default)]
struct Search<'l, 'p> {
    found: Vec<Match<'l>>,
    /// The furthest that the path led, and what was left of it there.
    miss: Option<(Found<'l>, &'p str)>,
}

impl<'l, 'p> Search<'l, 'p> {
    fn walk(&mut self, (path, history): Found<'l>, rest: &'p str) {
        if rest.is_empty() || rest == "." {
            return self.found.push(Match { found: (path, history), is_secret: false });
        }
        if let Some(file) = history.file.as_ref().filter(|file| file.error.is_none()) {
            if !file.is_secret {
                return self.walk((path, &file.root), rest);
            }
            if self.walk_in_secret(&path, file, rest) {
                return;
            }
        }
        let rest = rest.strip_prefix('.').unwrap_or(rest);
        let (part, after) = split(rest);
        // Label keys and file names have dots, which nobody should have to escape.
        let keys = history.fields.iter().filter_map(|(key, field)| {
            let unbracketed = rest
                .strip_prefix(key.as_str())
                .filter(|after| after.is_empty() || after.starts_with(['.', '[']));
            Some((
                (join(&path, key), field),
                unbracketed.filter(|_| !key.is_empty()).or((key == part).then_some(after))?,
            ))
        });
        let others =
            if part == "*" { history.children(&path).collect() } else { history.select(&path, part) };
        let next: Vec<_> = keys.chain(others.into_iter().map(|found| (found, after))).collect();
        if next.is_empty() && self.miss.as_ref().is_none_or(|(_, left)| rest.len() < left.len()) {
            self.miss = Some(((path, history), rest));
        }
        for (found, after) in next {
            self.walk(found, after);
        }
    }

    /// Says whether `rest` names anything in the secret `file` at `path`.
    fn walk_in_secret(&mut self, path: &str, file: &'l FileHistory, rest: &'p str) -> bool {
        let (mut inside, before) = (Self::default(), self.found.len());
        inside.walk((String::new(), &file.root), rest);
        let masked = |Match { found: (_, history), .. }| Match {
            found: (format!("{path}{rest}"), history),
            is_secret: true,
        };
        self.found.extend(inside.found.into_iter().map(masked));
        self.found.len() > before
    }

    /// Tries the path from every field below `history`.
    fn anywhere(&mut self, path: &str, history: &'l FieldHistory, wanted: &'p str) {
        if let Some(file) = history.file.as_ref().filter(|file| !file.is_secret) {
            self.anywhere(path, &file.root, wanted);
        }
        for (path, child) in history.children(path) {
            self.walk((path.clone(), child), wanted);
            self.anywhere(&path, child, wanted);
        }
    }
}

/// The fields at `path` from the top of `object`, or failing that those whose own paths end in it.
pub(super) fn find<'l>(object: &'l FieldHistory, name: &str, path: &str) -> Result<Vec<Match<'l>>> {
    let wanted = path.replace("\\.", ".");
    let mut search = Search::default();
    search.walk((String::new(), object), &wanted);
    if search.found.is_empty() {
        search.anywhere("", object, &wanted);
    }
    let (true, Some(((parent, history), rest))) = (search.found.is_empty(), search.miss) else {
        return Ok(search.found);
    };
    let error = Diagnostic::error(Span::NONE, format!("{name} has never had a field `{path}`"));
    Err(match history.file.as_deref() {
        Some(FileHistory { error: Some(unreadable), .. }) => unreadable.clone(),
        Some(_) => error.with_help(format!("`{parent}` is secret, so its keys are not listed")),
        None => error.with_help(help(&parent, history, rest)),
    })
}

fn help(parent: &str, history: &FieldHistory, rest: &str) -> String {
    let (part, after) = split(rest);
    if rest.starts_with('[') && !rest.contains(']') {
        return "a `[` is not closed".to_owned();
    }
    let keys = history.fields.keys().map(ToString::to_string);
    let names: Vec<String> = keys.chain(history.all_items().map(|(at, item)| item.selector(at))).collect();
    let near = |given, names: &[String]| {
        let near = nearest(given, names.iter().map(String::as_str))?;
        names.iter().position(|name| name == near)
    };
    let whole = near(rest, &names).map(|at| (at, "")).or_else(|| Some((near(part, &names)?, after)));
    if let Some(((path, _), after)) =
        whole.and_then(|(at, after)| Some((history.children(parent).nth(at)?, after)))
    {
        return format!("did you mean `{path}{after}`?");
    }
    if let Some(path) = parent.is_empty().then(|| nearest_anywhere(history, part)).flatten() {
        return format!("did you mean `{path}{after}`?");
    }
    let subject = if parent.is_empty() { "it".to_owned() } else { format!("`{parent}`") };
    match &history.shown {
        Some(value) if names.is_empty() => format!("{subject} is {} with nothing in it", value.describe()),
        _ => format!("{subject} has {}", list_names(names)),
    }
}

/// The key, at any depth, that `given` may be a slip for.
fn nearest_anywhere<'l>(object: &'l FieldHistory, given: &str) -> Option<&'l str> {
    let (mut pending, mut keys) = (vec![object], Vec::new());
    while let Some(history) = pending.pop() {
        keys.extend(history.fields.keys().map(|key| key.as_str()));
        pending.extend(history.fields.values().chain(history.all_items().map(|(_, item)| item)));
    }
    nearest(given, keys)
}
