//! `krustomize cfg cat`.

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use krustomize_manifests::{Layout, Manifest, wrap_in_list};
use krustomize_output::{cannot_write, file};

use super::{Locality, Subpackages, print, read};
use crate::cleanup;
use crate::error::{Error, Result};
use crate::switch::Switch as _;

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
    let mut manifests = read(args.directory.as_deref(), args.subpackages.recurse)?;
    manifests.retain(|manifest| args.locality.filter().keeps(manifest));
    let layout = Layout {
        annotate: args.annotate,
        strip_comments: args.strip_comments,
        order_fields: args.format,
        flow: args.style.contains(&Style::Flow),
    };
    let documents: Vec<String> = manifests.into_iter().map(|manifest| layout.print(manifest)).collect();
    let text = match &args.wrap_kind {
        Some(kind) => {
            let config = args.function_config.as_deref().map(read_one).transpose()?;
            wrap_in_list(&args.wrap_version, kind, &documents, config.as_ref())
        }
        None => documents.join("---\n"),
    };
    let Some(path) = &args.dest else { return print(&text) };
    cleanup::watch_signals();
    Ok(file::write(path, |out| out.write_all(text.as_bytes())).map_err(cannot_write(path))?)
}

fn read_one(path: &Path) -> Result<Manifest> {
    match <[Manifest; 1]>::try_from(read(Some(path), false)?) {
        Ok([manifest]) => Ok(manifest),
        Err(_) => Err(Error::message(format!("`{}` must hold exactly one object", path.display()))),
    }
}
