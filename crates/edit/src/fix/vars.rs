//! Turning `vars` into `replacements`.
//!
//! A build without the vars still has `$(NAME)` wherever one of them is substituted, so comparing
//! the two builds finds every target, after patches and in remote bases too. That text then serves
//! as the replacement's placeholder, and no file but the kustomization changes.

use krustomize_core::Id;
use krustomize_kustomization::Var;
use krustomize_yaml::{Node, Scalar, Span};

use super::VARS;
use crate::fields::{self, string, text_of};
use crate::trial::MakeEngine;
use crate::{Diagnostic, Editor, Result};

/// A string that vars are substituted into.
struct Site<'a> {
    object: &'a Node,
    path: String,
    template: &'a str,
}

impl Editor {
    pub(super) fn migrate_vars(&mut self, substituted: &[Node], make_engine: MakeEngine) -> Result<()> {
        let with_vars = self.tree.clone();
        fields::remove(&mut self.tree, VARS.from);
        let templates = self.build(make_engine)?.objects;
        self.tree = with_vars;

        let mut sites = Vec::new();
        for (object, filled) in templates.iter().zip(substituted) {
            find_sites(object, object, filled, &mut Vec::new(), &mut sites);
        }
        let mut replacements = Vec::new();
        for (var, entry) in self.kustomization().vars.iter().zip(fields::items(&self.tree, VARS.from)) {
            let name = &var.name;
            let targets = targets(name, &sites)?;
            if targets.is_empty() {
                self.notices
                    .push(format!("this build does not use the var `{name}`, so it has no replacement"));
            } else {
                let fields = [("source", source(var, entry)), ("targets", Node::list(targets, Span::NONE))];
                replacements.push(Node::map(fields, Span::NONE));
            }
        }
        *fields::get_or_add(&mut self.tree, VARS.from)? = Node::list(replacements, Span::NONE);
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

/// The `source` of the replacement for `var`, which was read from `entry`.
fn source(var: &Var, entry: &Node) -> Node {
    // A replacement has the same default path as a var, so the path is written only if the var had it.
    let has_path =
        fields::get(entry, "fieldref").is_some_and(|field| !fields::text(field, "fieldPath").is_empty());
    let path = if has_path { field_path(&var.path) } else { String::new() };
    let id = &var.object;
    fields::strings([
        ("group", id.group()),
        ("version", id.version()),
        ("kind", &id.kind),
        ("name", &id.name),
        ("namespace", &id.namespace),
        ("fieldPath", &path),
    ])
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
                        Id::of(object)
                    ))
                    .with_help("a var must be the whole value, or have the same character on both sides")
                })?;
            let id = Id::of(object);
            let select =
                fields::strings([("kind", &*id.kind), ("name", &id.name), ("namespace", &id.namespace)]);
            let is_alike = |target: &Node| {
                target.get("select") == Some(&select) && target.get("options") == options.as_ref()
            };
            let alike = targets.iter().position(is_alike).unwrap_or_else(|| {
                let mut fields = vec![("select", select.clone()), ("fieldPaths", Node::list([], Span::NONE))];
                if let Some(options) = &options {
                    fields.push(("options", options.clone()));
                }
                targets.push(Node::map(fields, Span::NONE));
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
