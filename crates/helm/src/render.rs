//! One chart on its way to objects.

use std::path::Path;

use foldhash::HashMap;
use krustomize_build::{FileKind, Located, Parsed, Reader, Repeats};
use krustomize_core::path::relative;
use krustomize_core::{Cause, Diagnostic, Id, Result};
use krustomize_kustomization::{HelmChart, Word};
use krustomize_patch::Differences;
use krustomize_yaml::Node;

use crate::Helm;
use crate::call::Call;
use crate::values::{self, ValuesFile};

pub(crate) fn render(helm: &Helm, chart: &HelmChart, namespace: &Word, reader: Reader) -> Result<Vec<Node>> {
    let (loader, directory) = (reader.loader, chart.directory(reader.directory));
    loader.confine_links(reader.directory, &directory, chart.span)?;
    if chart.values.uses_defaults() && !directory.join("values.yaml").exists() {
        check_restriction(chart, &directory, reader)?;
    }
    let values = values::prepare(chart, &directory, reader)?;
    let read = |entry| ValuesFile::read(loader, &reader.file(entry)?);
    let additional = chart.values.additional.iter().map(read).collect::<Result<Vec<_>>>()?;
    let mut call = Call::new(helm, chart)?;
    let mut template = |first| {
        let files: Vec<&ValuesFile> = std::iter::once(first).chain(&additional).collect();
        call.template(&directory, namespace, &files)
    };
    let parse = |output: &[u8]| {
        loader.objects_in(format!("<chart {}>", chart.name), output.to_vec(), Repeats::LastWins)
    };
    let output = template(&values.file)?;
    let mut parsed = parse(&output).map_err(|error| error.through(chart.span))?;
    reader.charge(parsed.size, chart.span)?;
    let unmarked = parsed.objects.clone();
    // Only the templates know whether a value that kustomize loses matters.
    for (file, cause) in &values.in_kustomize {
        match template(file).and_then(|theirs| (theirs != output).then(|| parse(&theirs)).transpose()) {
            Ok(None) => {}
            Ok(Some(theirs)) => compare(loader.differences(), &mut parsed, &unmarked, &theirs, *cause),
            Err(_) => {
                parsed.diagnostics.push(Diagnostic::correction(*cause, "kustomize fails on this chart"))
            }
        }
    }
    reader.sink.adopt(&parsed.diagnostics, chart.span);
    Ok(parsed.objects)
}

/// Fails unless the load restrictor lets the kustomization read the chart's `directory`.
pub(crate) fn check_restriction(chart: &HelmChart, directory: &Path, reader: Reader) -> Result<()> {
    let path = directory.canonicalize().unwrap_or_else(|_| directory.to_owned());
    let located = Located { path, kind: FileKind::Directory, span: chart.span };
    reader.loader.check_restriction(
        reader.directory,
        &located,
        &relative(reader.directory, directory).to_string_lossy(),
    )
}

/// Marks where a chart's objects differ from those that it gives under kustomize.
fn compare(differences: &Differences, ours: &mut Parsed, unmarked: &[Node], theirs: &Parsed, cause: Cause) {
    let identity = |object: &Node| Id::of(object).to_string();
    let mut others: HashMap<String, &Node> =
        theirs.objects.iter().map(|object| (identity(object), object)).collect();
    for (object, unmarked) in ours.objects.iter_mut().zip(unmarked) {
        let mut marked = unmarked.clone();
        match others.remove(&identity(object)) {
            Some(theirs) => differences.compare(&mut marked, theirs, cause),
            None => differences.mark_absent(&mut marked, cause),
        }
        // An object can hold the marks of one comparison, so a later cause is told at once.
        match differences.first_cause(object) {
            None => *object = marked,
            Some(_) => {
                let diagnostics = differences.report(&marked, true).into_iter();
                ours.diagnostics.extend(diagnostics.filter(|warning| warning.span() == cause.span));
            }
        }
    }
    if let Some(extra) = others.into_keys().min() {
        ours.diagnostics.push(Diagnostic::correction(cause, format!("kustomize also prints {extra}")));
    }
}
