//! Who made, changed and deleted each object and field.
//!
//! A build only keeps each object's tree after every step (`journal`). Which field a step changed is
//! worked out later, and only for the objects that are asked about (`field`).

mod align;
mod explanation;
mod field;
mod journal;
mod path;

use std::fmt;
use std::sync::Arc;

use krustomize_core::{Diagnostic, Id, Result, nearest, with_stack};
use krustomize_patch::Indexes;
use krustomize_yaml::{Node, Sources, Span};

use crate::resource::{Trail, effective};
use crate::step::{Action, Blame, Revision, Step, Touch, Write};
pub use explanation::{Change, Explanation, Field, Line, Secrets};
pub use field::MASK;
pub(crate) use journal::Journal;

/// How many names a message offers.
const MAX_NAMES: usize = 12;

/// The identity of `object`, without the parts of it that are secret.
fn masked_id(object: &Node) -> Id {
    let mut id = Id::of(object);
    let name = object.at(&["metadata", "name"]).or(object.at(&["metadata", "generateName"]));
    let nodes = [object.get("apiVersion"), object.get("kind"), object.at(&["metadata", "namespace"]), name];
    for (part, node) in
        [&mut id.api_version, &mut id.kind, &mut id.namespace, &mut id.name].into_iter().zip(nodes)
    {
        if node.is_some_and(|node| node.marks().is_secret()) {
            *part = MASK.into();
        }
    }
    id
}

/// Whether `parts`, which a user has written with slashes between them, name `id`.
fn is_named(id: &Id, parts: &[&str]) -> bool {
    let is_of_kind = |kind: &str| id.kind.eq_ignore_ascii_case(kind);
    match *parts {
        [word] => is_of_kind(word) || id.name == word,
        [kind, name] => is_of_kind(kind) && id.name == name,
        [kind, namespace, name] => is_named(id, &[kind, name]) && effective(&id.namespace) == namespace,
        _ => false,
    }
}

/// Everything that happened to one object. See [`Options::history`](crate::Options::history).
#[derive(Clone)]
pub struct History {
    /// In order. Only the last can lack a tree.
    revisions: Vec<(Arc<Action>, Option<Node>)>,
    /// In order, and never empty.
    names: Vec<Id>,
    source: Blame,
    deletion: Option<Blame>,
    sources: Arc<Sources>,
}

impl History {
    fn new(revisions: &Trail<Revision>, sources: &Arc<Sources>) -> Option<Self> {
        let revisions = revisions.in_order().into_iter();
        let revisions: Vec<_> =
            revisions.map(|one| (Arc::clone(&one.action), one.node.as_ref().map(tidy))).collect();
        let trees = || revisions.iter().filter_map(|(_, node)| node.as_ref());
        let mut names: Vec<Id> = trees().map(masked_id).collect();
        names.dedup();
        let blame = |action: &Action, object, new| {
            action.blame(&Write { path: &[], old: None, new, object }, sources, &mut Indexes::default())
        };
        let (first, last) = (trees().next()?, trees().next_back()?);
        let source = blame(&revisions.first()?.0, first, Some(first.span));
        let deletion =
            revisions.last().filter(|(_, node)| node.is_none()).map(|(action, _)| blame(action, last, None));
        Some(Self { revisions, names, source, deletion, sources: Arc::clone(sources) })
    }

    /// Those of `all` that `name` names: `Kind/name`, `Kind/namespace/name`, or a kind or a name alone.
    ///
    /// Earlier names count if no object ends up with this one. If none fits, the error has the nearest.
    pub fn find<'h>(all: &'h [Self], name: &str) -> Result<Vec<&'h Self>> {
        let parts: Vec<&str> = name.splitn(3, '/').collect();
        let mut found: Vec<&Self> = all.iter().filter(|history| is_named(history.name(), &parts)).collect();
        if found.iter().all(|history| history.deletion.is_some()) {
            found =
                all.iter().filter(|history| history.names.iter().any(|had| is_named(had, &parts))).collect();
        }
        if found.is_empty() {
            let error = Diagnostic::error(Span::NONE, format!("no object is or was called `{name}`"));
            return Err(error.with_help(nearest_objects(all, &parts)));
        }
        Ok(found)
    }

    /// Records that `step`, which runs after the build and is written at `span`, has left the object as `node`.
    pub fn append(&mut self, step: Step, span: Span, node: &Node) {
        if self.revisions.last().is_some_and(|(_, last)| last.as_ref().is_some_and(|last| !last.shares(node)))
        {
            self.revisions.push((Arc::new(Action::new(step, span)), Some(tidy(node))));
            self.names.push(masked_id(node));
            self.names.dedup();
        }
    }

    /// What it is called in the end.
    pub fn name(&self) -> &Id {
        &self.names[self.names.len() - 1]
    }

    /// What it was called before, in order.
    pub fn earlier_names(&self) -> &[Id] {
        &self.names[..self.names.len() - 1]
    }

    /// Who made it.
    pub fn source(&self) -> &Blame {
        &self.source
    }

    /// Who deleted it, if it is not in the output.
    pub fn deletion(&self) -> Option<&Blame> {
        self.deletion.as_ref()
    }

    /// Each step that has touched it, in order, with the object as that left it. Secret values are marked, not masked.
    pub fn touches(&self) -> impl Iterator<Item = (Touch, Option<&Node>)> {
        self.revisions.iter().enumerate().map(|(at, (action, node))| {
            let made = node.as_ref().filter(|_| at == 0).map_or(Span::NONE, |node| node.span);
            let touch = action.touch();
            (Touch { text: made.or(touch.text), ..touch }, node.as_ref())
        })
    }

    /// Whether a patch in the file that messages call `name` has touched it.
    pub fn is_touched_from(&self, name: &str) -> bool {
        let is_there = |span| self.sources.resolve(span).is_some_and(|(source, _)| source.name() == name);
        self.touches().any(|(touch, _)| is_there(touch.text))
    }

    /// The kinds of step that changed a value of it, in the order in which they first did.
    pub fn steps(&self) -> Vec<Step> {
        let mut steps = Vec::new();
        for ((_, old), (action, new)) in self.revisions.iter().zip(&self.revisions[1..]) {
            if new.is_some() && !steps.contains(&action.step) && with_stack(|| old != new) {
                steps.push(action.step);
            }
        }
        steps
    }
}

/// Shows the name alone, since the content may be secret.
impl fmt::Debug for History {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name().slashed())
    }
}

/// Drops the empty `annotations` that stand for kustomize's own, and that the output never has.
fn tidy(object: &Node) -> Node {
    let mut object = object.clone();
    let annotations =
        object.get("metadata").and_then(Node::as_map).and_then(|metadata| metadata.get("annotations"));
    if annotations.is_some_and(Node::is_null_or_empty) {
        object.get_mut("metadata").and_then(Node::as_map_mut).map(|metadata| metadata.remove("annotations"));
    }
    object
}

fn nearest_objects(all: &[History], parts: &[&str]) -> String {
    let (kind, name) = (parts[0], parts[parts.len() - 1]);
    let names = || all.iter().flat_map(|history| &history.names);
    let kinds = || names().map(|had| had.kind.as_str());
    let kind = kinds().find(|known| known.eq_ignore_ascii_case(kind)).or_else(|| nearest(kind, kinds()));
    let of_kind = |had: &Id| kind.is_none_or(|kind| had.kind == kind);
    let near = nearest(name, names().filter(|had| of_kind(had)).map(|had| had.name.as_str()));
    let tests: [&dyn Fn(&Id) -> bool; 4] = [
        &|had| of_kind(had) && had.name == name,
        &|had| of_kind(had) && Some(had.name.as_str()) == near,
        &|had| of_kind(had) && had.name.contains(name),
        &|had| had.name == name,
    ];
    let those = |test: &dyn Fn(&Id) -> bool| -> Vec<String> {
        all.iter()
            .filter(|history| history.names.iter().any(test))
            .map(|history| history.name().slashed())
            .collect()
    };
    match tests.into_iter().map(those).find(|found| !found.is_empty()) {
        Some(found) if found.len() == 1 => format!("did you mean {}?", list_names(found)),
        Some(found) => format!("the nearest are {}", list_names(found)),
        None if all.is_empty() => "the build has no objects".to_owned(),
        None => format!("the build has {}", list_names(those(&of_kind))),
    }
}

fn list_names(names: Vec<String>) -> String {
    let shown: Vec<String> = names.iter().take(MAX_NAMES).map(|name| format!("`{name}`")).collect();
    match names.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
