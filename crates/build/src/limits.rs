//! The limits that keep a small input from taking all of a machine. `docs/reference/limits.md` lists them.

/// The most that a file may hold, be it local or remote.
pub const FILE_BYTES: u64 = 256 << 20;

/// How many levels of kustomizations a build may have below its own.
pub const LAYERS: usize = 1000;

pub(crate) const OBJECTS: usize = 200_000;

/// Components are run afresh for each use, so those that double at each level need a limit too.
pub(crate) const RERUNS: usize = 100_000;

/// How many files and directories one pattern may look at.
pub(crate) const SEARCHED_NAMES: usize = 1_000_000;

/// What a kustomization spends on each object that it includes: its own record, and the maps that it copies.
pub(crate) const BYTES_PER_OBJECT: usize = 768;

/// How many times its size a text of ordinary YAML takes, once it is parsed.
pub(crate) const PARSED_PER_BYTE: usize = 4;

pub(crate) fn too_many_objects(entry: krustomize_yaml::Span) -> krustomize_core::Diagnostic {
    krustomize_core::Diagnostic::error(
        entry,
        format!("with this entry the build has more than {OBJECTS} objects"),
    )
}
