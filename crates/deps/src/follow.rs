//! Follows what a kustomization names, into the configs of its generators and transformers too.

use std::path::Path;

use krustomize_build::{Engine, FileKind, Located};
use krustomize_core::{Diagnostic, Result, Sink};
use krustomize_kustomization::{
    BUILTIN, Generator, HelmChart, Kustomization, Named, Reference, Transformer, Word,
};
use krustomize_yaml::{Dialect, Node, read};

/// Visits what one kustomization names. Each visit is given the `field` that names the thing.
///
/// A kustomization with errors is followed as far as it could be parsed, so that one mistake hides nothing else.
pub trait Visitor {
    /// The engine that reads the files.
    fn engine(&self) -> &Engine;

    /// The kustomization's directory.
    fn root(&self) -> &Path;

    /// Something that keeps the visit from being complete.
    fn problem(&mut self, problem: Diagnostic);

    /// A file, a kustomization or a URL. It returns what is there.
    fn include(&mut self, entry: &Word, field: &'static str) -> Option<Located>;

    /// A file or a URL.
    fn file(&mut self, entry: &Word, field: &'static str);

    /// A file that is not there, and whose `path` may be a Secret's value.
    fn unnamed_file(&mut self, _path: &Word, _field: &'static str) {}

    /// The config of a plugin, which may read files that nothing names.
    fn plugin(&mut self) {}

    /// The directory of a chart.
    fn chart(&mut self, chart: &HelmChart, field: &'static str);
}

/// Shows `visitor` everything that `kustomization` names, in the order in which that takes effect.
pub fn follow(kustomization: &Kustomization, visitor: &mut impl Visitor) {
    for Reference { field, named } in kustomization.references() {
        visit(named, field, visitor);
    }
}

fn visit(named: Named, field: &'static str, visitor: &mut impl Visitor) {
    match named {
        Named::Include(entry) => drop(visitor.include(entry, field)),
        Named::File(path) => visitor.file(&path, field),
        Named::SecretFile { entry, path } => {
            match visitor.engine().loader().stray_literal(visitor.root(), entry, &path) {
                Some(problem) => {
                    visitor.unnamed_file(&path, field);
                    visitor.problem(problem);
                }
                None => visitor.file(&path, field),
            }
        }
        Named::Chart(chart) => {
            if !chart.name.is_empty() {
                visitor.chart(chart, field);
            }
            for path in chart.values.files().filter(|path| !path.is_empty()) {
                visitor.file(path, field);
            }
        }
        Named::Configs(entry) => match configs(entry, field, visitor) {
            Ok(configs) => {
                for config in &configs {
                    visit_config(config, field, visitor);
                }
            }
            Err(problem) => visitor.problem(problem.through(entry.span)),
        },
    }
}

/// The configs that an entry of `generators`, `transformers` or `validators` holds or names.
fn configs(entry: &Word, field: &'static str, visitor: &mut impl Visitor) -> Result<Vec<Node>> {
    if entry.is_inline_yaml() {
        let loader = visitor.engine().loader();
        return Ok(loader.parse_objects(&loader.sources().embed(entry.span, entry))?.objects);
    }
    match visitor.include(entry, field) {
        // A kustomization may patch the paths in its configs, so it has to be built.
        Some(directory) if directory.kind == FileKind::Directory => visitor.engine().configs(&directory),
        Some(file) => Ok(visitor.engine().loader().objects(&file)?.objects.clone()),
        None => Ok(Vec::new()),
    }
}

/// The paths in a config start from the kustomization that lists it, wherever it is written.
fn visit_config(config: &Node, field: &'static str, visitor: &mut impl Visitor) {
    if config.text_at(&["apiVersion"]) != Some(BUILTIN) {
        return visit_plugin(config, field, visitor);
    }
    // What is wrong with the config is for a build to say.
    let ignored = Sink::default();
    let (generator, transformers) =
        (Generator::parse(config, &ignored), Transformer::parse(config, &ignored));
    let references = generator.iter().flat_map(Generator::references);
    for reference in references.chain(transformers.iter().flat_map(Transformer::references)) {
        visit(reference.named, field, visitor);
    }
}

/// Only a plugin knows what it reads, so every value of its config that is a file's path counts.
fn visit_plugin(config: &Node, field: &'static str, visitor: &mut impl Visitor) {
    visitor.plugin();
    let function =
        config.at(&["metadata", "annotations", "config.kubernetes.io/function"]).and_then(Word::of);
    let function = function
        .and_then(|text| read(&visitor.engine().sources().embed(text.span, &text), Dialect::Config).ok());
    for node in function.iter().flat_map(|stream| &stream.documents).chain([config]) {
        node.any(&mut |value| {
            if let Some(path) = Word::of(value).filter(|text| is_file(text, visitor)) {
                visitor.file(&path, field);
            }
            false
        });
    }
}

fn is_file(text: &Word, visitor: &impl Visitor) -> bool {
    let may_be_path = text.contains(['.', '/']) && !text.contains('\n') && !text.starts_with('/');
    may_be_path
        && visitor
            .engine()
            .loader()
            .locate(visitor.root(), text)
            .is_ok_and(|found| found.kind != FileKind::Directory)
}
