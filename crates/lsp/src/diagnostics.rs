//! Findings as the protocol has them, and sending those that have changed.

use std::collections::HashMap;

use krustomize_core::{Code, Severity};
use krustomize_workspace::editor::Finding;
use lsp_types::{
    Diagnostic, DiagnosticRelatedInformation, DiagnosticSeverity, DiagnosticTag,
    PublishDiagnosticsNotification, PublishDiagnosticsParams, Uri,
};

use crate::Advise;
use crate::client::Client;
use crate::convert::to_range;
use crate::folder::Folder;

/// How many targets a message names.
const MOST_TARGETS: usize = 5;

/// An open file gets an answer for each of its versions, even if that is the same.
pub(crate) fn publish(folder: &mut Folder, client: &mut Client, advise: Advise) {
    let findings = folder.session.findings();
    let mut all: HashMap<Uri, Vec<Diagnostic>> =
        folder.published.keys().map(|uri| (uri.clone(), Vec::new())).collect();
    let own_files = folder.open.iter().filter(|(_, file)| file.real.starts_with(&folder.real));
    all.extend(own_files.map(|(uri, _)| (uri.clone(), Vec::new())));
    for (path, findings) in &findings.by_file {
        let diagnostics = findings.iter().map(|finding| to_diagnostic(folder, finding, advise)).collect();
        all.extend(folder.uri(path).map(|uri| (uri, diagnostics)));
    }
    // What is cleared goes first, since an editor may take two spellings of a URI for one.
    let mut all = Vec::from_iter(all);
    all.sort_by_key(|(uri, diagnostics)| (folder.version(uri).is_some(), !diagnostics.is_empty()));
    for (uri, diagnostics) in all {
        let news = (folder.version(&uri), diagnostics);
        if folder.published.get(&uri) != Some(&news) {
            let params =
                PublishDiagnosticsParams { uri: uri.clone(), version: news.0, diagnostics: news.1.clone() };
            client.notify::<PublishDiagnosticsNotification>(params);
            folder.published.insert(uri, news);
        }
    }
    folder.published.retain(|_, (version, diagnostics)| version.is_some() || !diagnostics.is_empty());

    let unplaced: Vec<String> = findings.unplaced.into_iter().map(|one| explained(&advise(one))).collect();
    for message in unplaced.iter().filter(|message| !folder.shown.contains(message)) {
        client.warn(message);
    }
    folder.shown = unplaced;
}

pub(crate) fn to_diagnostic(folder: &Folder, finding: &Finding, advise: Advise) -> Diagnostic {
    let diagnostic = advise(finding.diagnostic.clone());
    let (severity, message) = match diagnostic.severity() {
        _ if finding.is_unchecked => {
            (DiagnosticSeverity::Information, format!("not checked: {}", explained(&diagnostic)))
        }
        Severity::Error => (DiagnosticSeverity::Error, explained(&diagnostic)),
        Severity::Warning => (DiagnosticSeverity::Warning, explained(&diagnostic)),
        _ => (DiagnosticSeverity::Hint, explained(&diagnostic)),
    };
    let related = finding.related.iter().filter_map(|(location, message)| {
        Some(DiagnosticRelatedInformation { location: folder.location(location)?, message: message.clone() })
    });
    Diagnostic {
        range: to_range(&finding.range),
        severity: Some(severity),
        code: diagnostic.code().map(|code| code.name().to_owned().into()),
        code_description: None,
        source: Some("krustomize".to_owned()),
        message: (message + &targets_line(&finding.targets)).into(),
        tags: (diagnostic.code() == Some(Code::Deprecated)).then(|| vec![DiagnosticTag::Deprecated]),
        related_information: Some(related.collect()).filter(|all: &Vec<_>| !all.is_empty()),
        data: None,
    }
}

/// The cause, the help and the notes, a line each.
pub(crate) fn explained(diagnostic: &krustomize_core::Diagnostic) -> String {
    let help = diagnostic.help().map(|help| format!("help: {help}"));
    let notes = diagnostic.notes().iter().map(|note| format!("note: {note}"));
    let lines = std::iter::once(diagnostic.message().to_owned()).chain(help).chain(notes);
    lines.map(|line| krustomize_core::text::printable(&line).into_owned()).collect::<Vec<_>>().join("\n")
}

fn targets_line(targets: &[String]) -> String {
    let named =
        krustomize_core::text::printable(&targets[..targets.len().min(MOST_TARGETS)].join(", ")).into_owned();
    match targets.len() {
        0 => String::new(),
        1 => format!("\ntarget: {named}"),
        2..=MOST_TARGETS => format!("\ntargets: {named}"),
        all => format!("\ntargets: {named} and {} more", all - MOST_TARGETS),
    }
}
