//! `krustomize version`.
//!
//! Argo CD takes the first number of `--short` for kustomize's version and turns features off if it is
//! low, so every form leads with the version of kustomize that we match.

use std::env::consts::{ARCH, OS};
use std::io::{self, IsTerminal, Write};

use clap::{Args, ValueEnum};
use krustomize_core::KUSTOMIZE_VERSION;
use serde::Serialize;

use crate::error::{Error, Result};
use crate::name;

const OURS: &str = env!("CARGO_PKG_VERSION");
const UNKNOWN: &str = "unknown";

/// Print the version of kustomize that this program matches, and its own
#[derive(Args, Debug)]
#[command(after_long_help = "\
Examples:
  krustomize version
  krustomize version -o json")]
pub(crate) struct VersionArgs {
    /// Print the details in this form
    #[arg(long, short, value_name = "FORMAT")]
    output: Option<Format>,

    /// The deprecated form in braces, which Argo CD asks for
    #[arg(long, hide = true, conflicts_with = "output")]
    short: bool,

    /// kustomize ignores operands here
    #[arg(hide = true)]
    operands: Vec<String>,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Format {
    Json,
    Yaml,
}

/// kustomize's fields in its order, then ours.
struct Details([(&'static str, &'static str); 7]);

impl Details {
    fn new() -> Self {
        // Scripts put these into download addresses, so they are Go's names.
        let os = if OS == "macos" { "darwin" } else { OS };
        let arch = match ARCH {
            "x86_64" => "amd64",
            "aarch64" => "arm64",
            "x86" => "386",
            "powerpc64" if cfg!(target_endian = "little") => "ppc64le",
            other => other,
        };
        Self([
            ("version", KUSTOMIZE_VERSION),
            ("gitCommit", UNKNOWN),
            ("buildDate", UNKNOWN),
            ("goOs", os),
            ("goArch", arch),
            ("goVersion", UNKNOWN),
            ("krustomizeVersion", OURS),
        ])
    }
}

impl Serialize for Details {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0)
    }
}

pub(super) fn run(args: &VersionArgs) -> Result {
    print(args, &mut io::stdout().lock()).map_err(Error::stdout)
}

fn print(args: &VersionArgs, out: &mut (impl Write + IsTerminal)) -> io::Result<()> {
    match args.output {
        Some(Format::Json) => writeln!(out, "{}", serde_json::to_string_pretty(&Details::new())?),
        Some(Format::Yaml) => {
            Details::new().0.iter().try_for_each(|(key, value)| writeln!(out, "{key}: {value}"))
        }
        None if args.short => writeln!(out, "{{{KUSTOMIZE_VERSION}  krustomize/{OURS}   }}"),
        // A script written for kustomize may compare the whole line.
        None if name::is_kustomize() && !out.is_terminal() => writeln!(out, "{KUSTOMIZE_VERSION}"),
        None => writeln!(out, "{KUSTOMIZE_VERSION} (krustomize {OURS})"),
    }
}
