//! `fn run`: KRM functions over the files of a directory, outside any build.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use krustomize_build::{FileKind, Loader, Located};
use krustomize_core::text::printable;
use krustomize_core::{Diagnostic, Result, Sink, with_stack};
use krustomize_yaml::{Dialect, Node, Span, read, to_yaml};

use crate::Plugins;
use crate::function::{Function, results};
use crate::package::{File, Item, append};
use crate::resource_list::{LIST_KIND, wrap};

/// Which functions to run. By default they are those among the objects.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Pipeline {
    /// Files or directories of function configs to run instead.
    pub function_paths: Vec<PathBuf>,
    /// The YAML of one more config to run instead.
    pub function: Option<String>,
    /// Let a function see all objects, not only those in and below its own directory.
    pub global_scope: bool,
    /// Leave out the directories that have a `Krmfile` of their own.
    pub skip_subpackages: bool,
    /// Log each function's name before it runs.
    pub log_steps: bool,
}

/// What the functions made. Nothing has been written.
#[derive(Default)]
#[non_exhaustive]
pub struct PipelineOutput {
    /// All the objects, annotated with their paths.
    pub yaml: String,
    /// The files that change, and their new text. A file whose text is empty has lost all its objects.
    pub(crate) files: Vec<(PathBuf, String)>,
    /// The YAML of the `results` of each function that ran, if it gave any.
    pub(crate) results: Vec<Option<String>>,
    /// Warnings, and the errors of the functions that failed. After an error there are no objects or files.
    pub diagnostics: Vec<Diagnostic>,
}

/// A function, and the directory of the package whose objects it sees.
struct Step {
    function: Function,
    config: String,
    scope: String,
}

/// What the functions run over.
pub enum Input<'a> {
    /// The manifests in this file or directory.
    Path(&'a Path),
    /// This YAML stream.
    Stdin(Vec<u8>),
}

impl Pipeline {
    /// Runs the functions. `loader` reads the files.
    pub fn run(&self, input: Input, plugins: &Plugins, loader: &Loader) -> Result<PipelineOutput> {
        with_stack(|| self.run_steps(input, plugins, loader)).map_err(|error| error.placed(loader.sources()))
    }

    fn run_steps(&self, input: Input, plugins: &Plugins, loader: &Loader) -> Result<PipelineOutput> {
        let (root, (files, found)) = match input {
            Input::Path(path) => {
                let root = loader.locate_argument(path)?;
                let package = read_package(loader, &root, self.skip_subpackages)?;
                (Some(root), package)
            }
            Input::Stdin(bytes) => (None, read_text(loader, "<stdin>", bytes)?),
        };
        let mut items: Vec<Item> = files.iter().flat_map(File::items).cloned().collect();
        let (mut output, sink, mut failures) = (PipelineOutput::default(), Sink::default(), Vec::new());
        for step in choose_steps(loader, found, self)? {
            if self.log_steps {
                plugins.programs.log(format!("Running {}\n", printable(step.function.name())).as_bytes());
            }
            if let Err(error) = step.run(loader, plugins, &mut items, &mut output.results, &sink) {
                failures.push(error);
                if !step.function.defers_failure {
                    break;
                }
            }
        }
        if failures.is_empty() {
            output.yaml = items.iter().map(|item| item.annotated(None)).collect::<Vec<_>>().join("---\n");
            output.files = root.map(|root| changes(&root, &files, &items)).transpose()?.unwrap_or_default();
        }
        sink.extend(failures);
        Ok(PipelineOutput { diagnostics: sink.finish(loader.sources()), ..output })
    }
}

impl Step {
    fn run(
        &self,
        loader: &Loader,
        plugins: &Plugins,
        items: &mut Vec<Item>,
        all_results: &mut Vec<Option<String>>,
        sink: &Sink,
    ) -> Result<()> {
        let in_scope = |item: &Item| Path::new(&item.path).starts_with(&self.scope);
        let (sent, others): (Vec<Item>, Vec<Item>) = items.iter().cloned().partition(in_scope);
        let texts: Vec<String> = sent.iter().enumerate().map(|(at, item)| item.annotated(Some(at))).collect();
        let here = loader.locate_argument(Path::new("."))?.path;
        let Some(output) = self.function.run(plugins, &here, &wrap(&texts, &self.config), sink)? else {
            return Ok(());
        };
        all_results.push(results(&output).as_ref().map(to_yaml));

        let name = format!("<output of {}>", self.function.name());
        let source = loader.decode(name, self.function.stdout(output)?, &Sink::default())?;
        source.conceal();
        let documents = read(&source, Dialect::Resource)?.documents;
        let lacks_items =
            |list: &Node| list.text_at(&["kind"]) == Some(LIST_KIND) && list.get("items").is_none();
        let objects = match &documents[..] {
            all if !sent.is_empty() && all.iter().all(lacks_items) => {
                let message =
                    format!("`{}` printed nothing, which would delete every object", self.function.name());
                return Err(
                    Diagnostic::unplaced(message).with_help("a function must print its `ResourceList`")
                );
            }
            [list] if matches!(list.text_at(&["kind"]), Some(LIST_KIND | "List")) => {
                list.get("items").map_or(&[][..], Node::items)
            }
            all => all,
        };
        let returned = objects.iter().map(|object| match object.as_map() {
            Some(_) => Item::returned(object.clone(), &sent, &self.scope, &source, loader.sources()),
            None => Err(Diagnostic::expected("an object", object)),
        });
        *items = returned.chain(others.into_iter().map(Ok)).collect::<Result<_>>()?;
        Ok(())
    }
}

type Package = (Vec<File>, Vec<Step>);

fn read_package(loader: &Loader, root: &Located, skip_subpackages: bool) -> Result<Package> {
    let base = base(root);
    let mut package = Package::default();
    for file in loader.manifests_below(root.clone())? {
        // A link to a file elsewhere is not the package's to rewrite, and one to a file here is a repeat.
        let Ok(path) = file.path.strip_prefix(base) else { continue };
        let mut above = file.path.ancestors().skip(1).take_while(|directory| *directory != base);
        let path = path.to_string_lossy().replace('\\', "/");
        if (skip_subpackages && above.any(|directory| directory.join("Krmfile").exists()))
            || package.0.iter().any(|known| known.path == path)
        {
            continue;
        }
        add_file(
            loader,
            &mut package,
            File::read(path, loader.text(&file, &Sink::default())?, loader.sources())?,
        )?;
    }
    Ok(package)
}

fn base(root: &Located) -> &Path {
    root.path.parent().filter(|_| root.kind != FileKind::Directory).unwrap_or(&root.path)
}

fn read_text(loader: &Loader, name: &str, bytes: Vec<u8>) -> Result<Package> {
    let (source, mut package) =
        (loader.decode(name.to_owned(), bytes, &Sink::default())?, Package::default());
    add_file(loader, &mut package, File::read(String::new(), source, loader.sources())?)?;
    Ok(package)
}

fn add_file(loader: &Loader, (files, steps): &mut Package, (file, objects): (File, Vec<Node>)) -> Result<()> {
    // The functions in a directory called `functions` are for its parent.
    let directory = Path::new(&file.path).parent().unwrap_or(Path::new(""));
    let scope = directory.parent().filter(|_| directory.ends_with("functions")).unwrap_or(directory);
    for (object, item) in objects.iter().zip(file.items()) {
        let step = |function| Step {
            function,
            config: item.annotated(None),
            scope: scope.to_string_lossy().into_owned(),
        };
        steps.extend(Function::read(object, loader)?.map(step));
    }
    files.push(file);
    Ok(())
}

/// The given functions in their order, or else those that were found, the deepest first.
fn choose_steps(loader: &Loader, mut steps: Vec<Step>, pipeline: &Pipeline) -> Result<Vec<Step>> {
    steps.sort_by_cached_key(|step| (Reverse(Path::new(&step.scope).iter().count()), step.scope.clone()));
    let given = !pipeline.function_paths.is_empty() || pipeline.function.is_some();
    if given {
        steps.clear();
    }
    for path in &pipeline.function_paths {
        steps.extend(read_package(loader, &loader.locate_argument(path)?, false)?.1);
    }
    if let Some(config) = &pipeline.function {
        steps.extend(read_text(loader, "<command line>", config.clone().into_bytes())?.1);
    }
    if given || pipeline.global_scope {
        for step in &mut steps {
            step.scope.clear();
        }
    }
    Ok(steps)
}

fn changes(root: &Located, files: &[File], items: &[Item]) -> Result<Vec<(PathBuf, String)>> {
    let base = base(root);
    let mut by_path = BTreeMap::<&str, Vec<&Item>>::new();
    for item in items {
        by_path.entry(&item.path).or_default().push(item);
    }
    let mut changes = Vec::new();
    for file in files {
        let text = file.rewritten(by_path.remove(file.path.as_str()).unwrap_or_default());
        changes.extend(text.map(|text| (base.join(&file.path), text)));
    }
    for (name, items) in by_path {
        let path = base.join(name);
        let existing = path.ancestors().find(|path| path.symlink_metadata().is_ok());
        if existing == Some(&path)
            || !existing.is_some_and(|real| real.canonicalize().is_ok_and(|real| real.starts_with(base)))
        {
            let message =
                format!("a function writes to `{name}`, which is not one of the directory's manifests");
            return Err(Diagnostic::error(Span::NONE, message));
        }
        changes.push((path, append(String::new(), items)));
    }
    Ok(changes)
}
