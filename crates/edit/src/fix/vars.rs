//! Turning `vars` into `replacements`.
//!
//! A build without the vars still has `$(NAME)` wherever one of them is substituted, so comparing
//! the two builds finds every target, after patches and in remote bases too. That text then serves
//! as the replacement's placeholder, and no file but the kustomization changes.

use krustomize_yaml::{Node, Scalar, Span};

use super::{VARS, describe};
use crate::fields::{self, string, text, text_of};
use crate::trial::MakeEngine;
use crate::{Diagnostic, Editor, Result};

/// A string that vars are substituted into.
struct Site<'a> {
    object: &'a Node,
    path: String,
    template: &'a str,
}

impl Editor {
    pub(super) fn migrate_vars(&mut self, substituted: &[Node], engine: MakeEngine) -> Result<()> {
        let with_vars = self.tree.clone();
        fields::remove(&mut self.tree, VARS.from);
        let templates = self.build(engine)?.objects;
        self.tree = with_vars;

        let mut sites = Vec::new();
        for (object, filled) in templates.iter().zip(substituted) {
            find_sites(object, object, filled, &mut Vec::new(), &mut sites);
        }
        let mut replacements = Vec::new();
        for var in fields::items(&self.tree, VARS.from) {
            let name = text(var, "name");
            let targets = targets(name, &sites)?;
            if targets.is_empty() {
                self.notices
                    .push(format!("this build does not use the var `{name}`, so it has no replacement"));
            } else {
                let fields = [("source", source(var)), ("targets", Node::list(targets, Span::NONE))];
                replacements.push(Node::map(fields, Span::NONE));
            }
        }
        *fields::slot(&mut self.tree, VARS.from)? = Node::list(replacements, Span::NONE);
        fields::move_items(&mut self.tree, VARS.from, VARS.to)
    }
}

fn find_sites<'a>(
    object: &'a Node,
    node: &'a Node,
    filled: &Node,
    path: &mut Vec<String>,
    sites: &mut Vec<Site<'a>>,
) {
    if node.as_scalar().is_some() && node != filled {
        sites.push(Site { object, path: path.join("."), template: text_of(node) });
    }
    let entries = node
        .entries()
        .iter()
        .filter_map(|entry| Some((step(&entry.key), &entry.value, filled.get(&entry.key)?)));
    let items =
        node.items().iter().zip(filled.items()).enumerate().map(|(at, (a, b))| (at.to_string(), a, b));
    for (step, child, filled) in entries.chain(items) {
        path.push(step);
        find_sites(object, child, filled, path, sites);
        path.pop();
    }
}

/// A key as a step of a field path.
fn step(key: &str) -> String {
    if key.contains('.') { format!("[{key}]") } else { key.to_owned() }
}

fn source(var: &Node) -> Node {
    let of = |field, name| fields::get(var, field).map_or("", |reference| text(reference, name));
    let (group, version) = match of("objref", "apiVersion") {
        "" => (of("objref", "group"), of("objref", "version")),
        api_version => api_version.split_once('/').unwrap_or(("", api_version)),
    };
    let path = field_path(of("fieldref", "fieldPath"));
    let identity = ["kind", "name", "namespace"].map(|name| (name, of("objref", name)));
    fields::strings(
        [("group", group), ("version", version)].into_iter().chain(identity).chain([("fieldPath", &*path)]),
    )
}

/// A var writes `ports[0].port` and `labels[a.b]`, and a replacement `ports.0.port` and `labels.[a.b]`.
fn field_path(mut rest: &str) -> String {
    let mut steps = Vec::new();
    while let Some((before, after)) = rest.split_once('[')
        && let Some((inside, after)) = after.split_once(']')
    {
        let inside = if inside.contains('=') { format!("[{inside}]") } else { step(inside) };
        steps.extend([before.trim_matches('.').to_owned(), inside]);
        rest = after;
    }
    steps.push(rest.trim_matches('.').to_owned());
    steps.retain(|step| !step.is_empty());
    steps.join(".")
}

/// One target for each object and each way of cutting the value.
fn targets(name: &str, sites: &[Site]) -> Result<Vec<Node>> {
    let reference = format!("$({name})");
    let mut targets: Vec<Node> = Vec::new();
    for Site { object, path, template } in sites {
        for (at, _) in template.match_indices(&reference) {
            let options = options(&template[..at], &reference, &template[at + reference.len()..])
                .ok_or_else(|| {
                    Diagnostic::unplaced(format!(
                        "no replacement can set `{reference}` in `{path}` of {}",
                        describe(object)
                    ))
                    .with_help("a var must be the whole value, or have the same character on both sides")
                })?;
            let of_metadata = |field| object.text_at(&["metadata", field]).unwrap_or_default();
            let select = fields::strings([
                ("kind", text(object, "kind")),
                ("name", of_metadata("name")),
                ("namespace", of_metadata("namespace")),
            ]);
            let is_alike = |target: &Node| {
                target.get("select") == Some(&select) && target.get("options") == options.as_ref()
            };
            let alike = targets.iter().position(is_alike).unwrap_or_else(|| {
                let fields = [("select", select.clone()), ("fieldPaths", Node::list([], Span::NONE))];
                targets.push(Node::map(
                    fields.into_iter().chain(options.clone().map(|o| ("options", o))),
                    Span::NONE,
                ));
                targets.len() - 1
            });
            fields::push(&mut targets[alike], "fieldPaths", string(path))?;
        }
    }
    Ok(targets)
}

/// The `options` that cut a var out of the text around it: none if it stands alone. Fails if no
/// delimiter does that.
fn options(before: &str, reference: &str, after: &str) -> Option<Option<Node>> {
    let delimiter = match (before.chars().next_back(), after.chars().next()) {
        (None, None) => return Some(None),
        (Some(left), Some(right)) if left != right => return None,
        (Some(only), _) | (None, Some(only)) => Some(only).filter(|&only| !reference.contains(only))?,
    };
    let index = Node::new(Scalar::plain(before.matches(delimiter).count().to_string()), Span::NONE);
    Some(Some(Node::map([("delimiter", string(&delimiter.to_string())), ("index", index)], Span::NONE)))
}
