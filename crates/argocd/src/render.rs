//! From one Application to its objects, short of running Helm.

use krustomize_core::{Diagnostic, Result};
use krustomize_kustomization::Word;
use krustomize_yaml::Node;

use crate::application::Application;
use crate::checkout::Checkouts;
use crate::deferred::{Deferred, Part};
use crate::destination::{Destination, Output};
use crate::halt::Halt;
use crate::installation::Installation;
use crate::reads::Reads;
use crate::source::{Source, Tool};
use crate::value_files::ValueFiles;
use crate::{directory, helm, kustomize};

pub(crate) fn render(
    object: &Node,
    installation: &Installation,
    checkouts: &Checkouts,
    reads: &mut Reads,
) -> Result<Deferred, Halt> {
    let application = Application::read(object, installation)?;
    let sources = application.sources.iter().map(Source::read).collect::<Result<Vec<_>>>()?;
    check_references(&sources)?;
    // It goes on after a source has halted, so that the files of the others are known too.
    let (mut parts, mut halts) = (Vec::new(), Vec::new());
    for source in sources.iter().filter(|source| !source.is_only_referenced()) {
        match render_source(source.clone(), &application, &sources, checkouts, reads) {
            Ok(part) => parts.push(part),
            Err(halt) => halts.push(halt),
        }
    }
    if let Some(halt) = halts.into_iter().reduce(Halt::or_worse) {
        return Err(halt);
    }
    let destination = Destination {
        instance: Word::new(application.instance, application.name.span),
        namespace: application.namespace,
        tracking: installation.tracking.clone(),
    };
    Ok(Deferred { parts: parts.into(), destination: Some(destination) })
}

fn check_references(sources: &[Source]) -> Result<()> {
    for (at, Source { reference, .. }) in sources.iter().enumerate() {
        if !reference.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-') {
            return Err(Diagnostic::error(
                reference.span,
                "a `ref` may only have letters, digits, `_` and `-`",
            ));
        }
        if !reference.is_empty() && sources[..at].iter().any(|other| other.reference.text == reference.text) {
            return Err(Diagnostic::error(
                reference.span,
                format!("two sources have the `ref` `{reference}`"),
            ));
        }
    }
    Ok(())
}

fn render_source(
    mut source: Source,
    application: &Application,
    sources: &[Source],
    checkouts: &Checkouts,
    reads: &mut Reads,
) -> Result<Part, Halt> {
    let directory = if source.is_packaged() {
        None
    } else {
        Some(source.open(&application.instance, checkouts, reads)?)
    };
    let tool = match &directory {
        Some(directory) => source.tool(directory)?,
        None => source.named_tool()?.unwrap_or(Tool::Helm),
    };
    let variables = source.variables(application);
    match (tool, &directory) {
        (Tool::Kustomize, Some(directory)) => {
            let build = kustomize::render(directory, source.options("kustomize")?, variables, reads)?;
            Ok(Part::Ready(Output::of_build(&build)))
        }
        (Tool::Directory, Some(directory)) => {
            let documents = directory::render(directory, source.options("directory")?, reads)?;
            Ok(Part::Ready(Output::of_documents(documents)?))
        }
        (Tool::Helm, directory) => {
            let chart = match directory {
                Some(directory) => helm::local_chart(directory, reads)?,
                None => helm::packaged_chart(&source)?,
            };
            let files = ValueFiles { checkouts, sources, directory: directory.as_ref(), variables };
            Ok(Part::Chart(Box::new(helm::release(chart, &source, &files, reads)?)))
        }
        (Tool::Plugin, directory) => {
            if let Some(directory) = directory {
                reads.watch(&directory.checkout, &directory.located.path);
            }
            let span = source.options("plugin")?.span;
            Err(Halt::skip(span, "this source needs a config management plugin, which runs only in Argo CD"))
        }
        (Tool::Kustomize | Tool::Directory, None) => {
            Err(Halt::skip(source.url.span, "a packaged source can only be rendered as a Helm chart"))
        }
    }
}
