//! `krustomize build`.

use std::ffi::OsString;
use std::io::{self, Read};
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};

use clap::Args;
use krustomize_build::Build;
use krustomize_output::{Guard, file};

use crate::cleanup;
use crate::error::{Error, Result};
use crate::flags::BuildFlags;
use crate::report::Reporter;

/// Build a kustomization and print its objects
#[derive(Args, Debug)]
#[command(after_long_help = "\
Examples:
  krustomize build overlays/production
  krustomize build overlays/production -o rendered.yaml
  krustomize build overlays/production --strict
  krustomize build --recursive . -o rendered")]
pub(crate) struct BuildArgs {
    /// The directory that holds the kustomization, or its URL in a git repository
    #[arg(default_value = ".", value_name = "DIR")]
    directories: Vec<PathBuf>,

    /// Build every kustomization at or below DIR that no other one includes
    #[arg(long, short)]
    recursive: bool,

    /// Write to this file or, if it is a directory, to a file in it for each object
    ///
    /// With several builds this is a directory, which gets a file for each build.
    #[arg(long, short, value_name = "PATH")]
    output: Option<OsString>,

    /// Add the objects on stdin to the kustomization's resources, as a Helm post-renderer must
    #[arg(long)]
    stdin: bool,

    #[command(flatten)]
    flags: BuildFlags,

    #[command(flatten)]
    pub(super) reporter: Reporter,
}

pub(super) fn run(args: &BuildArgs) -> Result {
    let mut options = args.flags.options();
    // An unset variable in `-o "$OUT"` means stdout, as it does to kustomize.
    let output = args.output.as_ref().filter(|path| !path.is_empty()).map(Path::new);
    let ([directory], false) = (&args.directories[..], args.recursive) else {
        if args.stdin {
            return Err(Error::Message("`--stdin` goes with one kustomization, not several".to_owned()));
        }
        let engine = ManuallyDrop::new(args.flags.engine(options));
        return super::build_many::run(&engine, &args.directories, args.recursive, output, &args.reporter);
    };
    let to_directory = output.is_some_and(Path::is_dir);
    options.file_per_object = to_directory;
    let mut engine = args.flags.engine(options);
    if args.stdin {
        engine = engine.with_input(read_stdin()?);
    }
    // The process is about to end, so freeing every node would only waste time.
    let engine = ManuallyDrop::new(engine);
    let build = ManuallyDrop::new(engine.build(directory)?);
    args.reporter.warnings(build.diagnostics())?;
    let Some(output) = output else { return build.write_yaml(io::stdout().lock()).map_err(Error::stdout) };
    let mut guard = Guard::new(&engine, &args.directories, &args.directories);
    if args.stdin {
        guard = guard.with_input("/dev/stdin");
    }
    cleanup::watch_signals();
    if to_directory {
        return write_each(&build, output, &mut guard);
    }
    guard.named_file(output)?;
    file::write(output, |out| build.write_yaml(out)).map_err(Error::writing(output))
}

pub(super) fn read_stdin() -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    io::stdin()
        .read_to_end(&mut bytes)
        .map_err(|error| Error::Message(format!("cannot read stdin: {error}")))?;
    Ok(bytes)
}

fn write_each(build: &Build, directory: &Path, guard: &mut Guard) -> Result {
    let mut files = Vec::new();
    for (name, object) in build.file_names()?.iter().zip(build.objects()) {
        let file = guard.object_file(directory, name.as_ref())?;
        file.confirm(std::slice::from_ref(object))?;
        files.push((file, object));
    }
    for (file, object) in files {
        file.write(|out| out.write_all(object.to_yaml().as_bytes())).map_err(Error::writing(file.path()))?;
    }
    Ok(())
}
