//! `krustomize cfg tree`.

use std::collections::BTreeMap;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use krustomize_core::text::{path_to_string, printable, without_ci_commands};
use krustomize_yaml::{Node, Value};

use super::manifest::{self, Manifest, PACKAGE_MARKER, without_comments};
use super::path::{self, Step};
use super::{Locality, print};
use crate::error::Result;

type Tree = termtree::Tree<String>;

/// Kubernetes' own chains of owners have three or four links.
const MAX_OWNERS: usize = 100;

/// Outline the manifests below a directory, or a cluster's objects by their owners
#[derive(Args, Debug)]
#[command(after_long_help = "\
Examples:
  krustomize cfg tree base --all
  krustomize cfg tree base --field metadata.labels.app
  kubectl get all -o yaml | krustomize cfg tree --field 'status.conditions[type=Ready].status'")]
pub(super) struct TreeArgs {
    /// A directory, a file, or `-` for stdin [default: what is piped in, or else .]
    directory: Option<PathBuf>,

    /// Show all of the fields that have a flag
    #[arg(long)]
    all: bool,
    /// Show each container's name
    #[arg(long)]
    name: bool,
    /// Show each container's image
    #[arg(long)]
    image: bool,
    /// Show each container's command
    #[arg(long)]
    command: bool,
    /// Show each container's arguments
    #[arg(long)]
    args: bool,
    /// Show the ports of containers and services
    #[arg(long)]
    ports: bool,
    /// Show each container's environment
    #[arg(long)]
    env: bool,
    /// Show each container's requests and limits
    #[arg(long)]
    resources: bool,
    /// Show the number of replicas
    #[arg(long)]
    replicas: bool,

    /// Show the field at this path
    #[arg(long, value_name = "PATH", value_delimiter = ',', value_parser = Field::parse)]
    field: Vec<Field>,

    /// What to nest the objects by [default: owners, if any has one]
    #[arg(long, value_name = "STRUCTURE")]
    graph_structure: Option<Structure>,

    #[command(flatten)]
    locality: Locality,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Structure {
    Owners,
    Directory,
}

#[derive(Clone, Debug)]
struct Field(Vec<Step>);

impl Field {
    fn parse(text: &str) -> Result<Self, String> {
        match path::parse(text)? {
            (steps, "") => Ok(Self(steps)),
            (_, rest) => Err(format!("`{rest}` is not part of a path")),
        }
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

pub(super) fn run(args: &TreeArgs) -> Result {
    let (root, mut manifests) = args.input()?;
    manifests.retain(|manifest| args.locality.admits(manifest) && !manifest.text(&["kind"]).is_empty());
    manifests.sort_by(|a, b| identity(a).cmp(&identity(b)));
    let has_owners = manifests.iter().any(|manifest| owner(manifest).is_some());
    let outline = Outline { fields: args.fields(), manifests: &manifests };
    let branches = match args.graph_structure {
        Some(Structure::Owners) => outline.by_owner(),
        None if has_owners => outline.by_owner(),
        Some(Structure::Directory) | None => outline.by_directory(root),
    };
    let tree = leaf(path_to_string(root.components().as_path())).with_leaves(branches);
    print(&without_ci_commands(&tree.to_string()))
}

impl TreeArgs {
    fn input(&self) -> Result<(&Path, Vec<Manifest>)> {
        let here = Path::new(".");
        if let Some(path) = self.directory.as_deref() {
            return Ok((if path == "-" { here } else { path }, manifest::read(Some(path), true)?));
        }
        let piped = if io::stdin().is_terminal() { Vec::new() } else { manifest::read(None, true)? };
        Ok((here, if piped.is_empty() { manifest::read(Some(here), true)? } else { piped }))
    }

    fn fields(&self) -> Vec<Field> {
        let wanted = |(flag, name): (bool, &'static str)| (flag || self.all).then_some(name);
        let of_containers = [
            (self.name, "name"),
            (self.image, "image"),
            (self.command, "command"),
            (self.args, "args"),
            (self.ports, "ports"),
            (self.env, "env"),
            (self.resources, "resources"),
        ];
        let of_containers = of_containers.into_iter().filter_map(wanted).flat_map(|name| {
            ["spec", "spec.template.spec"].map(|pod| format!("{pod}.containers[name=].{name}"))
        });
        let others = [(self.replicas, "spec.replicas"), (self.ports, "spec.ports")];
        let paths = of_containers.chain(others.into_iter().filter_map(wanted).map(String::from));
        paths.filter_map(|path| Field::parse(&path).ok()).chain(self.field.iter().cloned()).collect()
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

struct Outline<'a> {
    fields: Vec<Field>,
    manifests: &'a [Manifest],
}

impl<'a> Outline<'a> {
    fn by_directory(&self, root: &Path) -> Vec<Tree> {
        let mut directories = BTreeMap::<&Path, Vec<(&str, &Manifest)>>::new();
        for manifest in self.manifests {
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
        for manifest in self.manifests {
            owned.entry(owner(manifest).filter(is_present)).or_default().push(manifest);
        }
        // The objects without an owner come first. Any that are left own each other.
        let mut branches = Vec::new();
        while let Some((_, tops)) = owned.pop_first() {
            branches.extend(tops.into_iter().map(|top| self.with_owned(top, &mut owned, 0)));
        }
        branches
    }

    fn with_owned(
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
