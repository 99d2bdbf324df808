//! Which files the output of some builds may replace.

use std::collections::HashMap;
use std::fs;
use std::io::{self, Write};
use std::path::{self, Component, Path, PathBuf};

use krustomize_build::{Build, Engine, Object};
use krustomize_core::Diagnostic;
use krustomize_core::text::path_to_string;
use krustomize_deps::{Dependencies, Dependency};
use krustomize_kustomization::FILE_NAMES;

use crate::rendering::{Overlap, is_earlier_rendering};
use crate::stamp::Stamp;
use crate::{cannot_write, file};

/// Keeps output from replacing a file that the builds read, or one in a source tree that we did not write.
///
/// Ask it about every file before writing any.
pub struct Guard<'e> {
    engine: &'e Engine,
    setting: &'static str,
    /// The kustomizations that are built.
    directories: Vec<PathBuf>,
    /// The directories in which those were looked for, resolved.
    roots: Vec<PathBuf>,
    /// The path of each file that is read. They are listed only once some file would be replaced.
    inputs: Option<HashMap<FileId, PathBuf>>,
    other_inputs: Vec<PathBuf>,
    /// Each directory that gets a file, resolved, and its surroundings.
    known: HashMap<PathBuf, (PathBuf, Surroundings)>,
}

/// How likely it is that a person wrote a file, by where it lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Surroundings {
    /// Outside any source tree.
    Elsewhere,
    /// In a source tree, but in a folder that holds no kustomization.
    OutputFolder,
    /// Among kustomizations.
    Sources,
}

/// A file in an output directory, which no build reads.
#[derive(Debug)]
pub struct Destination {
    path: PathBuf,
    is_in_source_tree: bool,
    /// The file that is there, if only its content can show that it is ours.
    unconfirmed: Option<(PathBuf, Stamp, Overlap)>,
    setting: &'static str,
}

impl<'e> Guard<'e> {
    /// A guard for the builds of `directories`, which were looked for in `roots`.
    ///
    /// `setting` is what the user calls the setting for the output's path, for the help of a refusal.
    pub fn new(
        engine: &'e Engine,
        directories: &[PathBuf],
        roots: &[PathBuf],
        setting: &'static str,
    ) -> Self {
        Self {
            engine,
            setting,
            directories: directories.to_vec(),
            roots: roots.iter().map(|root| resolved(root)).collect(),
            inputs: None,
            other_inputs: Vec::new(),
            known: HashMap::new(),
        }
    }

    /// Counts `path` among the files that are read.
    #[must_use]
    pub fn with_input(mut self, path: impl Into<PathBuf>) -> Self {
        self.other_inputs.push(path.into());
        self
    }

    /// Writes `build` to the file at `path`.
    pub fn write_file(&mut self, build: &Build, path: &Path) -> Result<(), Diagnostic> {
        self.named_file(path)?;
        file::write(path, |out| build.write_yaml(out)).map_err(cannot_write(path))
    }

    /// Writes each object of `build` to a file of its own in `folder`. If one file is refused, none is written.
    pub fn write_objects(&mut self, build: &Build, folder: &Path) -> Result<(), Diagnostic> {
        let mut files = Vec::new();
        for (name, object) in build.file_names()?.iter().zip(build.objects()) {
            let file = self.object_file(folder, name.as_ref())?;
            file.confirm(std::slice::from_ref(object))?;
            files.push((file, object));
        }
        for (file, object) in files {
            file.write(|out| out.write_all(object.to_yaml().as_bytes()))?;
        }
        Ok(())
    }

    /// Checks a file that the user has named. It may be replaced unless it is read.
    fn named_file(&mut self, path: &Path) -> Result<(), Diagnostic> {
        let Some(id) = FileId::of(path) else { return Ok(()) };
        let inputs = self.inputs.get_or_insert_with(|| {
            let dependencies = Dependencies::of(self.engine, &self.directories);
            let read = dependencies.all().into_iter().filter_map(Dependency::path);
            let paths = read.chain(self.other_inputs.iter().map(PathBuf::as_path));
            paths.filter_map(|path| Some((FileId::of(path)?, path.to_owned()))).collect()
        });
        let Some(input) = inputs.get(&id) else { return Ok(()) };
        let error =
            refusal(path, "this run reads").with_help(format!("give `{}` another path", self.setting));
        if *input == resolved(path) {
            return Err(error);
        }
        Err(error.with_note(format!("it is the same file as `{}`", self.engine.display(input))))
    }

    /// Checks the file `name` in `folder`, which is to hold one object and is named after it.
    fn object_file(&mut self, folder: &Path, name: &Path) -> Result<Destination, Diagnostic> {
        let (real, surroundings) = self.locate(folder, name);
        // Away from kustomizations, such a name is proof enough of where the file came from.
        let surroundings =
            if surroundings == Surroundings::Sources { surroundings } else { Surroundings::Elsewhere };
        self.destination(folder.join(name), real, surroundings)
    }

    /// Checks the file `name` below `folder`, which is to hold a build and is named after its directory.
    pub fn build_file(&mut self, folder: &Path, name: &Path) -> Result<Destination, Diagnostic> {
        let (real, mut surroundings) = self.locate(folder, name);
        // Flux users keep `apps.yaml` beside `apps/`.
        if has_kustomization(&real.with_extension("")) {
            surroundings = Surroundings::Sources;
        }
        self.destination(folder.join(name), real, surroundings)
    }

    fn destination(
        &mut self,
        path: PathBuf,
        real: PathBuf,
        surroundings: Surroundings,
    ) -> Result<Destination, Diagnostic> {
        let is_in_source_tree = surroundings != Surroundings::Elsewhere;
        let mut destination =
            Destination { path, is_in_source_tree, unconfirmed: None, setting: self.setting };
        let Some(old) = real.metadata().ok().filter(fs::Metadata::is_file) else { return Ok(destination) };
        self.named_file(if destination.path.exists() { &destination.path } else { &real })?;
        if is_in_source_tree && old.len() > 0 {
            destination.unconfirmed = match (Stamp::of(&real), surroundings) {
                (Stamp::Current, _) | (Stamp::Outdated, Surroundings::OutputFolder) => None,
                (stamp, Surroundings::Sources) => Some((real, stamp, Overlap::All)),
                (stamp, _) => Some((real, stamp, Overlap::Some)),
            };
        }
        Ok(destination)
    }

    /// Where the file `name` below `folder` really is, and what is around it.
    fn locate(&mut self, folder: &Path, name: &Path) -> (PathBuf, Surroundings) {
        let directory = folder.join(name.parent().unwrap_or(Path::new("")));
        let (real, surroundings) = self.known.entry(directory).or_insert_with_key(|directory| {
            let (folder, real) = (resolved(folder), resolved(directory));
            let is_top_of_sources = |above: &Path| {
                self.roots.iter().any(|root| root == above)
                    || has_kustomization(above)
                    || above.join(".git").exists()
            };
            let surroundings =
                if has_kustomization(&real) || self.roots.iter().any(|root| root.starts_with(&folder)) {
                    Surroundings::Sources
                } else if real.ancestors().any(is_top_of_sources) {
                    Surroundings::OutputFolder
                } else {
                    Surroundings::Elsewhere
                };
            (real, surroundings)
        });
        (real.join(name.file_name().unwrap_or_default()), *surroundings)
    }
}

impl Destination {
    /// The path, as the user would write it.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether [`confirm`](Self::confirm) may still refuse it.
    pub fn needs_confirming(&self) -> bool {
        self.unconfirmed.is_some()
    }

    /// Checks that what the file holds is an output for `objects`: this one, or an earlier one.
    pub fn confirm(&self, objects: &[Object]) -> Result<(), Diagnostic> {
        let Some((real, stamp, overlap)) = &self.unconfirmed else { return Ok(()) };
        let is_ours = |old: String| {
            old == objects.iter().map(Object::to_yaml).collect::<Vec<_>>().join("---\n")
                || (*stamp == Stamp::Absent && is_earlier_rendering(&old, objects, *overlap))
        };
        if fs::read_to_string(real).is_ok_and(is_ours) {
            return Ok(());
        }
        let why = match stamp {
            Stamp::Outdated => "has been changed since krustomize wrote it",
            _ => "is in a source tree and is not an earlier output of this build",
        };
        Err(refusal(&self.path, why)
            .with_help(format!("give `{}` a folder of its own, or delete the file", self.setting)))
    }

    /// Writes the file, and its directory if need be.
    pub fn write(&self, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Diagnostic> {
        if let Some(directory) = self.path.parent().filter(|directory| !directory.is_dir()) {
            fs::create_dir_all(directory).map_err(cannot_write(&self.path))?;
        }
        file::write_entry(&self.path, content).map_err(cannot_write(&self.path))?;
        if self.is_in_source_tree {
            Stamp::put_on(&self.path);
        }
        Ok(())
    }
}

fn refusal(path: &Path, why: &str) -> Diagnostic {
    let path = path.strip_prefix(".").unwrap_or(path);
    Diagnostic::unplaced(format!("the output would replace `{}`, which {why}", path_to_string(path)))
}

fn has_kustomization(directory: &Path) -> bool {
    FILE_NAMES.iter().any(|name| directory.join(name).exists())
}

/// Where `path` leads once its missing directories have been made.
fn resolved(path: &Path) -> PathBuf {
    let path = path::absolute(path).unwrap_or_else(|_| path.into());
    if let Ok(real) = path.canonicalize() {
        return real;
    }
    let mut real = PathBuf::new();
    for component in path.components() {
        if component == Component::ParentDir {
            real.pop();
        } else {
            real.push(component);
            real = real.canonicalize().unwrap_or(real);
        }
    }
    real
}

/// A regular file, by whichever name or link it is reached.
#[derive(PartialEq, Eq, Hash)]
struct FileId(#[cfg(unix)] (u64, u64), #[cfg(not(unix))] PathBuf);

impl FileId {
    #[cfg(unix)]
    fn of(path: &Path) -> Option<Self> {
        use std::os::unix::fs::MetadataExt as _;

        let metadata = path.metadata().ok().filter(fs::Metadata::is_file)?;
        Some(Self((metadata.dev(), metadata.ino())))
    }

    #[cfg(not(unix))]
    fn of(path: &Path) -> Option<Self> {
        path.canonicalize().ok().filter(|real| real.is_file()).map(Self)
    }
}
