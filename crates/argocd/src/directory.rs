//! A source that is a plain directory of manifests.

use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};
use krustomize_build::{FileKind, Located};
use krustomize_core::{Diagnostic, Result, Sink};
use krustomize_kustomization::Word;
use krustomize_yaml::{Dialect, Node, Source, Span, mentions_secret, read, sections};
use memchr::memmem;

use crate::checkout::{Checkout, slashed};
use crate::fields::Fields;
use crate::halt::Halt;
use crate::reads::Reads;
use crate::source::Directory;

const SKIP_MARKER: &[u8] = b"+argocd:skip-file-rendering";

pub(crate) fn render(directory: &Directory, options: Fields, reads: &mut Reads) -> Result<Vec<Node>, Halt> {
    let Directory { checkout, located } = directory;
    reads.watch(checkout, &located.path);
    let files = select(directory, options)?;
    for file in &files {
        reads.file(checkout, file);
    }
    let (mut objects, mut skipped) = (Vec::new(), None);
    let meter = checkout.engine.options().budget.meter();
    for file in &files {
        match manifests(checkout, file, located.span) {
            Ok(found) => {
                meter
                    .charge(found.iter().map(Node::weight).sum())
                    .map_err(|kind| Diagnostic::from(kind.at(located.span)))?;
                objects.extend(found);
            }
            Err(skip @ Halt::Skipped(_)) => skipped = skipped.or(Some(skip)),
            Err(failure) => return Err(failure),
        }
    }
    skipped.map_or(Ok(objects), Err)
}

/// The files that `options` select, in order.
pub(crate) fn select(Directory { checkout, located }: &Directory, options: Fields) -> Result<Vec<PathBuf>> {
    let (include, exclude) = (pattern(&options.word("include")?)?, pattern(&options.word("exclude")?)?);
    let takes_any = options.flag("disableExtensionFilter")?;
    let depth = if options.flag("recurse")? { usize::MAX } else { 0 };
    let mut files = checkout.walk(&located.path, depth, located.span)?;
    files.retain(|file| {
        let name = slashed(&located.path, file);
        (takes_any || is_manifest(file) || has_ending(file, ".jsonnet"))
            && include.as_ref().is_none_or(|include| include.is_match(&name))
            && !exclude.as_ref().is_some_and(|exclude| exclude.is_match(&name))
    });
    Ok(files)
}

fn pattern(word: &Word) -> Result<Option<GlobMatcher>> {
    if word.is_empty() {
        return Ok(None);
    }
    // `*` crosses `/` already. Left as it is, `**/` would also match no directory at all, which it does not there.
    let mut text = word.to_string();
    while text.contains("**") {
        text = text.replace("**", "*");
    }
    match GlobBuilder::new(&text).backslash_escape(true).empty_alternates(true).build() {
        Ok(glob) => Ok(Some(glob.compile_matcher())),
        Err(error) => {
            Err(Diagnostic::error(word.span, format!("this is not a valid pattern: {}", error.kind())))
        }
    }
}

pub(crate) fn is_manifest(path: &Path) -> bool {
    [".yaml", ".yml", ".json"].iter().any(|ending| has_ending(path, ending))
}

fn has_ending(path: &Path, ending: &str) -> bool {
    path.as_os_str().as_encoded_bytes().ends_with(ending.as_bytes())
}

/// The objects of one file. `span` is the place that asks for it.
pub(crate) fn manifests(checkout: &Checkout, path: &Path, span: Span) -> Result<Vec<Node>, Halt> {
    let Some(file @ Located { kind: FileKind::File(_), .. }) = checkout.find(path, span)? else {
        return Ok(Vec::new());
    };
    let (loader, name) = (checkout.engine.loader(), checkout.display(path));
    let bytes = loader.bytes(&file)?;
    if memmem::find(&bytes, SKIP_MARKER).is_some() {
        return Ok(Vec::new());
    }
    if has_ending(path, ".jsonnet") {
        return Err(Halt::skip(span, format!("`{name}` is Jsonnet, which cannot be rendered")));
    }
    let is_json = has_ending(path, ".json");
    let source = match loader.decode(name, bytes, &Sink::default()) {
        Ok(source) => source,
        Err(_) if !is_manifest(path) => return Ok(Vec::new()),
        Err(error) => return Err(error.through(span).into()),
    };
    match parse(&source) {
        Ok(objects) if is_json && objects.len() != 1 => {
            Err(Diagnostic::error(source.span(0), "a JSON file must hold one object").through(span).into())
        }
        Ok(objects) => Ok(objects),
        Err(error) if is_json || is_meant_as_manifest(&source) => Err(error.through(span).into()),
        Err(_) => Ok(Vec::new()),
    }
}

/// Argo CD reads YAML 1.1, in which `yes` is true and the last of a repeated key counts.
fn parse(source: &Source) -> Result<Vec<Node>> {
    let mut documents = read(source, Dialect::Config)?.documents;
    documents.retain(|document| !document.is_null());
    if mentions_secret(source.text()) {
        documents.iter_mut().for_each(Node::mark_secrets);
    }
    match documents.iter().find(|document| !is_object(document)) {
        Some(document) => {
            // It may be a file of credentials.
            source.conceal();
            Err(Diagnostic::error(document.span, "expected a Kubernetes object, but this has no `kind`"))
        }
        None => Ok(documents),
    }
}

fn is_object(document: &Node) -> bool {
    document.text_at(&["kind"]).is_some_and(|kind| !kind.is_empty())
}

/// Whether a file that cannot be read is an error, and not just some other YAML.
fn is_meant_as_manifest(source: &Source) -> bool {
    let starts_with_object = || {
        let sections = sections(source);
        let streams = sections.iter().map_while(|section| section.read(Dialect::Config).ok());
        let first = streams.flat_map(|stream| stream.documents).find(|document| !document.is_null());
        first.is_some_and(|document| is_object(&document))
    };
    ["apiVersion:", "kind:", "metadata:"].iter().all(|key| source.text().contains(key))
        || starts_with_object()
}
