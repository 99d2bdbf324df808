//! Draws manifests as a tree: by their directories, or by their owners.

use std::collections::BTreeMap;
use std::path::Path;

use krustomize_core::text::{path_to_string, printable};
use krustomize_yaml::{Node, Value};

use crate::manifest::{Manifest, PACKAGE_MARKER, without_comments};
use crate::path::{self, Step};

type Tree = termtree::Tree<String>;

/// Kubernetes' own chains of owners have three or four links.
const MAX_OWNERS: usize = 100;

/// A field to show below each object that has it.
#[derive(Clone, Debug)]
pub struct Field(Vec<Step>);

impl Field {
    /// Reads a path such as `status.conditions[type=Ready].status`.
    pub fn parse(text: &str) -> Result<Self, String> {
        match path::parse(text)? {
            (steps, "") => Ok(Self(steps)),
            (_, rest) => Err(format!("`{rest}` is not part of a path")),
        }
    }

    /// The field `name` of each container, in a Pod and in a Pod's template.
    pub fn of_containers(name: &str) -> impl Iterator<Item = Self> {
        let paths = ["spec", "spec.template.spec"].map(|pod| format!("{pod}.containers[name=].{name}"));
        paths.into_iter().filter_map(|path| Self::parse(&path).ok())
    }

    /// For a field of containers: the path to their list, which of them, and the path in each.
    fn in_containers(&self) -> Option<(&[Step], &Step, &[Step])> {
        let at = self.0.iter().position(|step| matches!(step, Step::Key(key) if key == "containers"))?;
        let (list, [selector @ Step::Select { .. }, rest @ ..]) = self.0.split_at(at + 1) else {
            return None;
        };
        (!rest.is_empty()).then_some((list, selector, rest))
    }
}

/// Namespace, name and kind.
type Identity<'m> = [&'m str; 3];

fn identity(manifest: &Manifest) -> Identity<'_> {
    [
        manifest.text(&["metadata", "namespace"]),
        manifest.text(&["metadata", "name"]),
        manifest.text(&["kind"]),
    ]
}

fn owner(manifest: &Manifest) -> Option<Identity<'_>> {
    let reference = manifest.node.at(&["metadata", "ownerReferences"])?.items().first()?;
    Some([
        manifest.text(&["metadata", "namespace"]),
        reference.text_at(&["name"])?,
        reference.text_at(&["kind"])?,
    ])
}

/// What to nest the objects by.
#[derive(Clone, Copy, Debug)]
pub enum Structure {
    /// Each is below the first of its `ownerReferences`.
    Owners,
    /// Each is below the directory of its file.
    Directory,
}

/// Manifests to draw as a tree.
pub struct Outline {
    fields: Vec<Field>,
    /// In the order of their identities.
    manifests: Vec<Manifest>,
}

impl Outline {
    /// An outline of those of `manifests` that have a kind, each with its `fields`.
    pub fn new(mut manifests: Vec<Manifest>, fields: Vec<Field>) -> Self {
        manifests.retain(|manifest| !manifest.text(&["kind"]).is_empty());
        manifests.sort_by(|a, b| identity(a).cmp(&identity(b)));
        Self { fields, manifests }
    }

    /// The tree below `root`, where the manifests were read. By default it goes by owners, if any object has one.
    pub fn draw(&self, root: &Path, structure: Option<Structure>) -> String {
        let has_owners = self.manifests.iter().any(|manifest| owner(manifest).is_some());
        let branches = match structure {
            Some(Structure::Owners) => self.by_owner(),
            None if has_owners => self.by_owner(),
            Some(Structure::Directory) | None => self.by_directory(root),
        };
        leaf(path_to_string(root.components().as_path())).with_leaves(branches).to_string()
    }

    fn by_directory(&self, root: &Path) -> Vec<Tree> {
        let mut directories = BTreeMap::<&Path, Vec<(&str, &Manifest)>>::new();
        for manifest in &self.manifests {
            let annotated = || manifest.annotation("config.kubernetes.io/path").map(Path::new);
            let file = manifest.file.as_deref().or_else(annotated).unwrap_or(".".as_ref());
            let name = file.file_name().and_then(|name| name.to_str()).unwrap_or(".");
            directories.entry(file.parent().unwrap_or("".as_ref())).or_default().push((name, manifest));
        }
        // From the last to the first, so that a directory is met after all those below it.
        let mut finished: Vec<(&Path, Vec<Tree>)> = Vec::new();
        directories.entry("".as_ref()).or_default();
        for (directory, mut files) in directories.into_iter().rev() {
            files.sort_by_key(|&(name, _)| name);
            let mut leaves: Vec<Tree> =
                files.iter().map(|(name, manifest)| self.object(name, manifest)).collect();
            while let Some((below, inside)) = finished.pop_if(|(below, _)| below.starts_with(directory)) {
                let mark = if root.join(below).join(PACKAGE_MARKER).is_file() { "Pkg: " } else { "" };
                let name = below.strip_prefix(directory).unwrap_or(below).display();
                leaves.push(leaf(format!("{mark}{name}")).with_leaves(inside));
            }
            finished.push((directory, leaves));
        }
        finished.pop().map(|(_, leaves)| leaves).unwrap_or_default()
    }

    fn by_owner(&self) -> Vec<Tree> {
        let is_present =
            |id: &Identity| self.manifests.binary_search_by(|other| identity(other).cmp(id)).is_ok();
        let mut owned = BTreeMap::<Option<Identity>, Vec<&Manifest>>::new();
        for manifest in &self.manifests {
            owned.entry(owner(manifest).filter(is_present)).or_default().push(manifest);
        }
        // The objects without an owner come first. Any that are left own each other.
        let mut branches = Vec::new();
        while let Some((_, tops)) = owned.pop_first() {
            branches.extend(tops.into_iter().map(|top| self.with_owned(top, &mut owned, 0)));
        }
        branches
    }

    fn with_owned<'a>(
        &self,
        manifest: &'a Manifest,
        owned: &mut BTreeMap<Option<Identity<'a>>, Vec<&'a Manifest>>,
        depth: usize,
    ) -> Tree {
        let mut tree = self.object("Resource", manifest);
        if depth < MAX_OWNERS {
            let below = owned.remove(&Some(identity(manifest))).unwrap_or_default();
            tree.leaves.extend(below.into_iter().map(|below| self.with_owned(below, owned, depth + 1)));
        }
        tree
    }

    fn object(&self, label: &str, manifest: &Manifest) -> Tree {
        let [namespace, name, kind] = identity(manifest);
        let slash = if namespace.is_empty() { "" } else { "/" };
        let mut leaves = Vec::new();
        let mut containers = BTreeMap::<String, BTreeMap<usize, Vec<String>>>::new();
        for field in &self.fields {
            let Some((list, selector, rest)) = field.in_containers() else {
                leaves.extend(values(&manifest.node, &field.0).map(leaf));
                continue;
            };
            let items = path::find(&manifest.node, list).into_iter().flat_map(Node::items).enumerate();
            for (at, item) in items.filter(|(_, item)| selector.selects(item)) {
                for value in values(item, rest) {
                    containers.entry(dotted(list)).or_default().entry(at).or_default().push(value);
                }
            }
        }
        leaves.extend(containers.into_iter().map(|(list, items)| {
            leaf(list).with_leaves(
                items
                    .into_iter()
                    .map(|(at, values)| leaf(at.to_string()).with_leaves(values.into_iter().map(leaf))),
            )
        }));
        leaves.sort_by(|a, b| a.root.cmp(&b.root));
        leaf(format!("[{label}]  {kind} {namespace}{slash}{name}")).with_leaves(leaves)
    }
}

fn leaf(text: String) -> Tree {
    Tree::new(printable(&text).into_owned())
}

fn dotted(steps: &[Step]) -> String {
    steps.iter().map(Step::to_string).collect::<Vec<_>>().join(".")
}

/// `path: value` for each value at `steps`, on one line.
fn values<'a>(node: &'a Node, steps: &'a [Step]) -> impl Iterator<Item = String> + 'a {
    path::find(node, steps).into_iter().map(|found| {
        let mut found = found.clone();
        match &mut found.value {
            Value::Map(map) => map.flow = true,
            Value::List(list) => list.flow = true,
            Value::Scalar(scalar) if scalar.text.contains('\n') => {
                scalar.style = krustomize_yaml::Style::Double
            }
            Value::Scalar(_) => {}
        }
        format!("{}: {}", dotted(steps), without_comments(&found).trim_end())
    })
}
