//! `krustomize cfg grep`.

use std::cmp::Ordering;
use std::path::PathBuf;

use clap::Args;
use krustomize_patch::Pattern;
use krustomize_yaml::Node;

use super::manifest::{self, without_comments};
use super::path::{self, Step};
use super::{Subpackages, print};
use crate::error::Result;
use crate::switch::Switch as _;

/// Print the manifests that have a field with some value
#[derive(Args, Debug)]
#[command(after_long_help = "\
Examples:
  krustomize cfg grep kind=Deployment base
  krustomize cfg grep 'spec.replicas>2' base | krustomize cfg tree
  krustomize cfg grep 'spec.template.spec.containers[name=web].image=nginx:1\\.7' base")]
pub(super) struct GrepArgs {
    /// `path.to.field=REGEX`, or a quantity after `<`, `<=`, `>` or `>=`. A dot in a key is written `\.`
    #[arg(value_parser = Query::parse)]
    query: Query,

    /// A directory or a file [default: stdin]
    directory: Option<PathBuf>,

    /// Annotate each object with its file and its place there
    #[arg(long, switch(), default_value = "true", hide_default_value = false)]
    annotate: bool,

    /// Print those that do not match
    #[arg(long)]
    invert_match: bool,

    #[command(flatten)]
    subpackages: Subpackages,
}

#[derive(Clone, Debug)]
struct Query {
    path: Vec<Step>,
    test: Test,
}

#[derive(Clone, Debug)]
enum Test {
    Matches(Pattern),
    Compares { bound: f64, side: Ordering, or_equal: bool },
}

pub(super) fn run(args: &GrepArgs) -> Result {
    let mut documents = Vec::new();
    for mut manifest in manifest::read(args.directory.as_deref(), args.subpackages.recurse)? {
        if args.query.matches(&manifest.node) != args.invert_match {
            if args.annotate {
                manifest.annotate();
            }
            documents.push(manifest.to_yaml());
        }
    }
    print(&documents.join("---\n"))
}

impl Query {
    fn parse(text: &str) -> Result<Self, String> {
        let (path, rest) = path::parse(text)?;
        let (operator, value) = rest.split_at_checked(1).unwrap_or(("=", ""));
        if operator == "=" {
            return Ok(Self { path, test: Test::Matches(path::pattern(value)?) });
        }
        let bound = value.strip_prefix('=').unwrap_or(value);
        let test = Test::Compares {
            bound: quantity(bound)
                .ok_or_else(|| format!("`{bound}` is not a quantity such as 3, 500m or 2Gi"))?,
            side: if operator == "<" { Ordering::Less } else { Ordering::Greater },
            or_equal: value.starts_with('='),
        };
        Ok(Self { path, test })
    }

    fn matches(&self, object: &Node) -> bool {
        path::find(object, &self.path).into_iter().any(|found| {
            let text = found.text().map_or_else(|| without_comments(found), ToString::to_string);
            match &self.test {
                Test::Matches(pattern) => pattern.matches(&text),
                &Test::Compares { bound, side, or_equal } => quantity(&text)
                    .and_then(|value| value.partial_cmp(&bound))
                    .is_some_and(|order| order == side || (or_equal && order.is_eq())),
            }
        })
    }
}

/// The value of a Kubernetes quantity.
fn quantity(text: &str) -> Option<f64> {
    let number = text.trim_end_matches(char::is_alphabetic);
    let suffix = &text[number.len()..];
    if let Some(power) = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"].iter().position(|&known| known == suffix) {
        return Some(number.parse::<f64>().ok()? * 1024f64.powi(power as i32 + 1));
    }
    let power =
        ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"].iter().position(|&known| known == suffix)?;
    // Read as one number, so that `700m` and `0.7` round alike.
    if suffix.is_empty() {
        text.parse().ok()
    } else {
        format!("{number}e{}", power as i32 * 3 - 9).parse().ok()
    }
}
