//! `krustomize cfg cat`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use krustomize_yaml::{Node, Span, Value};

use super::manifest::{self, Manifest, without_comments};
use super::{Locality, Subpackages, print};
use crate::cleanup;
use crate::error::{Error, Result};
use crate::switch::Switch as _;

/// The fields that say what a thing is, in the order that people write them. Others follow by name.
const LEADING: [&str; 22] = [
    "name",
    "generateName",
    "namespace",
    "apiVersion",
    "kind",
    "metadata",
    "type",
    "labels",
    "annotations",
    "spec",
    "status",
    "data",
    "replicas",
    "selector",
    "template",
    "image",
    "command",
    "args",
    "ports",
    "env",
    "resources",
    "port",
];

/// Print the manifests below a directory as one stream
#[derive(Args, Debug)]
#[command(after_long_help = "\
Examples:
  krustomize cfg cat base
  krustomize cfg cat base --wrap-kind ResourceList --wrap-version config.kubernetes.io/v1 --function-config fn.yaml
  kubectl get deployments -o yaml | krustomize cfg cat")]
pub(super) struct CatArgs {
    /// A directory or a file [default: stdin]
    directory: Option<PathBuf>,

    /// Annotate each object with its file and its place there
    #[arg(long)]
    annotate: bool,

    /// Write to this file
    #[arg(long, value_name = "FILE")]
    dest: Option<PathBuf>,

    /// Put the fields in a conventional order, unless comment lines stand between them
    #[arg(long, switch(), default_value = "true", hide_default_value = false)]
    format: bool,

    /// Leave out the comments
    #[arg(long)]
    strip_comments: bool,

    /// `FlowStyle` prints each object on one line; kustomize's other styles are accepted and change nothing
    #[arg(long, value_delimiter = ',', hide_possible_values = true)]
    style: Vec<Style>,

    /// Print one list of this kind, such as `List` or `ResourceList`
    #[arg(long, value_name = "KIND")]
    wrap_kind: Option<String>,

    /// The apiVersion of that list
    #[arg(long, value_name = "VERSION", default_value = "v1")]
    wrap_version: String,

    /// A file whose object becomes that list's `functionConfig`
    #[arg(long, value_name = "FILE", requires = "wrap_kind")]
    function_config: Option<PathBuf>,

    #[command(flatten)]
    locality: Locality,

    #[command(flatten)]
    subpackages: Subpackages,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
enum Style {
    #[value(name = "FlowStyle")]
    Flow,
    #[value(name = "TaggedStyle", aliases = ["DoubleQuotedStyle", "SingleQuotedStyle", "LiteralStyle", "FoldedStyle"])]
    Other,
}

pub(super) fn run(args: &CatArgs) -> Result {
    let mut manifests = manifest::read(args.directory.as_deref(), args.subpackages.recurse)?;
    manifests.retain(|manifest| args.locality.admits(manifest));
    let documents: Vec<String> = manifests.into_iter().map(|manifest| args.document(manifest)).collect();
    let text = match &args.wrap_kind {
        Some(kind) => args.wrap(kind, &documents)?,
        None => documents.join("---\n"),
    };
    match &args.dest {
        Some(file) => {
            cleanup::watch_signals();
            krustomize_output::file::write(file, |out| out.write_all(text.as_bytes()))
                .map_err(Error::writing(file))
        }
        None => print(&text),
    }
}

impl CatArgs {
    fn document(&self, mut manifest: Manifest) -> String {
        if self.annotate {
            manifest.annotate();
        }
        if self.strip_comments {
            manifest.comments = None;
        }
        if self.format && !manifest.has_comment_lines() {
            order_fields(&mut manifest.node);
        }
        if let Some(map) = manifest.node.as_map_mut() {
            map.flow |= self.style.contains(&Style::Flow);
        }
        manifest.to_yaml()
    }

    fn wrap(&self, kind: &str, documents: &[String]) -> Result<String> {
        let header = [("apiVersion", self.wrap_version.as_str()), ("kind", kind)];
        let header = Node::map(header.map(|(key, text)| (key, Node::string(text, Span::NONE))), Span::NONE);
        let mut text = without_comments(&header);
        text += if documents.is_empty() { "items: []\n" } else { "items:\n" };
        text.extend(documents.iter().map(|document| nested("- ", document)));
        if let Some(file) = &self.function_config {
            let [config] = &manifest::read(Some(file), false)?[..] else {
                return Err(Error::Message(format!("`{}` must hold exactly one object", file.display())));
            };
            text += &nested("functionConfig:\n  ", &config.to_yaml());
        }
        Ok(text)
    }
}

/// `document` after `lead`, with its later lines two columns in.
fn nested(lead: &str, document: &str) -> String {
    let lines = document.split_inclusive('\n').enumerate();
    lines
        .flat_map(|(at, line)| {
            [
                if at == 0 {
                    lead
                } else if line == "\n" {
                    ""
                } else {
                    "  "
                },
                line,
            ]
        })
        .collect()
}

fn order_fields(node: &mut Node) {
    match &mut node.value {
        Value::Map(map) => {
            let entries = map.entries_mut();
            entries.sort_by_cached_key(|entry| {
                (LEADING.iter().position(|&key| entry.key == key).unwrap_or(usize::MAX), entry.key.clone())
            });
            entries.iter_mut().for_each(|entry| order_fields(&mut entry.value));
        }
        Value::List(list) => list.items_mut().iter_mut().for_each(order_fields),
        Value::Scalar(_) => {}
    }
}
