//! A report as SARIF 2.1.0, which code scanning reads.

use std::collections::BTreeSet;

use krustomize_core::{Code, Diagnostic, Place};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::report::{Finding, Report};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

/// The rule of the errors that have no code.
const BUILD_ERROR: &str = "build-error";

impl Report {
    /// The log of one run. Its paths are relative to the current directory.
    pub fn to_sarif(&self) -> Value {
        let findings = self.findings();
        let codes: BTreeSet<Option<Code>> =
            findings.iter().map(|finding| finding.diagnostic.code()).collect();
        let unchecked = self
            .unchecked()
            .iter()
            .map(|(name, reason)| format!("Not checked: {name} ({})", reason.message()));
        let unknown = self
            .without_schema()
            .map(|(api_version, kind, _)| format!("No schema for {kind} ({api_version})"));
        let in_part = self.in_part().map(|(kind, what)| format!("Not checked in {kind}: {what}"));
        let notices = unchecked
            .chain(unknown)
            .chain(in_part)
            .map(|text| json!({"level": "note", "message": message(&text)}));
        json!({
            "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
            "version": "2.1.0",
            "runs": [{
                "tool": {"driver": {
                    "name": "krustomize",
                    "version": env!("CARGO_PKG_VERSION"),
                    "rules": codes.into_iter().map(rule).collect::<Vec<_>>(),
                }},
                "columnKind": "unicodeCodePoints",
                "invocations": [{"executionSuccessful": true, "toolExecutionNotifications": notices.collect::<Vec<_>>()}],
                "results": findings.into_iter().map(result).collect::<Vec<_>>(),
            }],
        })
    }
}

fn rule(code: Option<Code>) -> Value {
    match code {
        Some(code) => json!({
            "id": code.name(),
            "shortDescription": {"text": code.symptom()},
            "help": {"text": code.remedy(), "markdown": code.remedy()},
        }),
        None => json!({"id": BUILD_ERROR, "shortDescription": {"text": "A target cannot be built"}}),
    }
}

fn result(Finding { diagnostic, builds }: &Finding) -> Value {
    json!({
        "ruleId": diagnostic.code().map_or(BUILD_ERROR, Code::name),
        "level": diagnostic.severity().name(),
        "message": message(&text(diagnostic)),
        "locations": Vec::from_iter(diagnostic.place().map(location)),
        "properties": {"builds": builds},
    })
}

fn text(diagnostic: &Diagnostic) -> String {
    let mut lines = vec![diagnostic.message().to_owned()];
    lines.extend(diagnostic.help().map(|help| format!("help: {help}")));
    lines.extend(diagnostic.notes().iter().map(|note| format!("note: {note}")));
    lines.join("\n")
}

/// In SARIF a pair of brackets starts a link, and one of braces is a placeholder.
fn message(text: &str) -> Value {
    let text = text
        .replace('\\', r"\\")
        .replace('[', r"\[")
        .replace(']', r"\]")
        .replace('{', "{{")
        .replace('}', "}}");
    json!({"text": text})
}

fn location(Place { path, line, column, .. }: Place) -> Value {
    let uri = utf8_percent_encode(&path.replace(std::path::MAIN_SEPARATOR, "/"), ESCAPED).to_string();
    json!({"physicalLocation": {
        "artifactLocation": {"uri": uri},
        "region": {"startLine": line, "startColumn": column},
    }})
}
