//! Gathers what was found in many builds.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use krustomize_core::{Code, Diagnostic, Place, Severity};
use serde::ser::{Serialize, SerializeStruct, Serializer};

use crate::checker::CheckedBuild;
use crate::novelty;
use crate::release::Release;

/// The version of the JSON form. It changes only if a member is removed or changes its meaning.
const FORMAT_VERSION: u32 = 1;

/// A diagnostic, and the builds that gave it.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// As the first of the builds gave it.
    #[serde(flatten)]
    pub diagnostic: Diagnostic,
    /// Their names. There are none if it is about the tree, not about a build.
    pub builds: Vec<String>,
}

#[derive(Debug, serde::Serialize)]
struct BuildSummary {
    name: String,
    built: bool,
    objects: usize,
}

/// All that a check has found. It serialises to the document of `check --format json`.
#[derive(Debug, Default)]
pub struct Report {
    builds: Vec<BuildSummary>,
    findings: Vec<Finding>,
    unchecked: Vec<(String, Diagnostic)>,
    known: HashMap<(Option<Place>, Option<Code>, String), usize>,
    without_schema: BTreeMap<(String, String), usize>,
    in_part: BTreeSet<(String, String)>,
    releases: BTreeSet<Release>,
    /// How many findings have been left out, if the report is of a change.
    older: Option<usize>,
}

impl Report {
    /// Adds a build. What it shares with earlier builds is not told again.
    pub fn add(&mut self, name: &str, build: CheckedBuild) {
        for diagnostic in build.diagnostics {
            let builds = &mut self.finding(diagnostic).builds;
            if builds.last().is_none_or(|last| last != name) {
                builds.push(name.to_owned());
            }
        }
        for (kind, places) in build.without_schema {
            *self.without_schema.entry(kind).or_default() += places.len();
        }
        self.in_part.extend(build.in_part);
        self.releases.extend(Some(build.release).filter(|_| build.built));
        self.builds.push(BuildSummary { name: name.to_owned(), built: build.built, objects: build.objects });
    }

    /// Adds what belongs to no one build.
    pub fn add_diagnostic(&mut self, diagnostic: Diagnostic) {
        self.finding(diagnostic);
    }

    /// Adds a target that could not be rendered for `reason`, which is no fault of its own.
    pub fn add_unchecked(&mut self, name: String, reason: Diagnostic) {
        self.unchecked.push((name, reason));
    }

    /// The targets that nothing is known of, each with the reason.
    pub fn unchecked(&self) -> &[(String, Diagnostic)] {
        &self.unchecked
    }

    /// Changes the diagnostic of each finding, as a front end does to add its own help.
    pub fn map_diagnostics(&mut self, change: impl Fn(Diagnostic) -> Diagnostic) {
        for finding in &mut self.findings {
            finding.diagnostic = change(finding.diagnostic.clone());
        }
    }

    fn finding(&mut self, diagnostic: Diagnostic) -> &mut Finding {
        let key = (diagnostic.place(), diagnostic.code(), diagnostic.message().to_owned());
        let at = *self.known.entry(key).or_insert(self.findings.len());
        match self.findings.get_mut(at) {
            None => self.findings.push(Finding { diagnostic, builds: Vec::new() }),
            // What is a warning in one build may be an error in another.
            Some(known)
                if diagnostic.severity() == Severity::Error
                    && known.diagnostic.severity() != Severity::Error =>
            {
                known.diagnostic = diagnostic;
            }
            Some(_) => {}
        }
        &mut self.findings[at]
    }

    /// Leaves out the findings that `earlier` has too. `is_gone` says whether a file of that report no longer exists.
    pub fn keep_new(&mut self, earlier: &Self, is_gone: impl Fn(&str) -> bool) {
        let count = self.findings.len();
        let (old, new) = (&earlier.findings, std::mem::take(&mut self.findings));
        self.findings = novelty::new_among(new, old, |finding| &finding.diagnostic, is_gone);
        self.known.clear();
        self.older = Some(count - self.findings.len());
    }

    /// How many findings [`keep_new`](Self::keep_new) has left out, if it has been called.
    pub fn older(&self) -> Option<usize> {
        self.older
    }

    /// The releases that objects were checked against, from the newest. There is at least one.
    pub fn releases(&self) -> Vec<Release> {
        if self.releases.is_empty() {
            vec![Release::default()]
        } else {
            self.releases.iter().copied().collect()
        }
    }

    /// The kinds that were checked only in part, each with what was left out.
    pub fn in_part(&self) -> impl Iterator<Item = (&str, &str)> {
        self.in_part.iter().map(|(kind, what)| (kind.as_str(), what.as_str()))
    }

    /// The findings by place, with the errors last, where a terminal leaves them in view.
    pub fn findings(&self) -> Vec<&Finding> {
        let mut findings: Vec<&Finding> = self.findings.iter().collect();
        findings.sort_by_cached_key(|Finding { diagnostic, .. }| {
            let place = diagnostic.place().map(|place| (place.path, place.line, place.column));
            (diagnostic.severity() == Severity::Error, place)
        });
        findings
    }

    /// How many findings have this severity.
    pub fn count(&self, severity: Severity) -> usize {
        self.findings.iter().filter(|finding| finding.diagnostic.severity() == severity).count()
    }

    /// How many builds were added.
    pub fn builds(&self) -> usize {
        self.builds.len()
    }

    /// How many of them failed before they had objects.
    pub fn broken(&self) -> usize {
        self.builds.iter().filter(|build| !build.built).count()
    }

    /// How many objects they have. One that is in several builds counts for each.
    pub fn objects(&self) -> usize {
        self.builds.iter().map(|build| build.objects).sum()
    }

    /// The `apiVersion`, kind and number of the objects that had no schema.
    pub fn without_schema(&self) -> impl Iterator<Item = (&str, &str, usize)> {
        self.without_schema.iter().map(|((version, kind), count)| (version.as_str(), kind.as_str(), *count))
    }
}

impl Serialize for Report {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(serde::Serialize)]
        #[serde(rename_all = "camelCase")]
        struct Skipped<'a> {
            api_version: &'a str,
            kind: &'a str,
            objects: usize,
        }
        #[derive(serde::Serialize)]
        struct Unchecked<'a> {
            name: &'a str,
            reason: &'a str,
        }
        #[derive(serde::Serialize)]
        #[serde(rename_all = "camelCase")]
        struct InPart<'a> {
            kind: &'a str,
            left_out: &'a str,
        }
        let skipped =
            self.without_schema().map(|(api_version, kind, objects)| Skipped { api_version, kind, objects });
        let mut report = serializer.serialize_struct("Report", 10)?;
        report.serialize_field("version", &FORMAT_VERSION)?;
        report.serialize_field("kubernetes", self.releases()[0].name())?;
        report.serialize_field("errors", &self.count(Severity::Error))?;
        report.serialize_field("warnings", &self.count(Severity::Warning))?;
        report.serialize_field("builds", &self.builds)?;
        report.serialize_field("withoutSchema", &skipped.collect::<Vec<_>>())?;
        let unchecked =
            self.unchecked.iter().map(|(name, reason)| Unchecked { name, reason: reason.message() });
        report.serialize_field("notRendered", &unchecked.collect::<Vec<_>>())?;
        let in_part = self.in_part().map(|(kind, left_out)| InPart { kind, left_out });
        report.serialize_field("checkedInPart", &in_part.collect::<Vec<_>>())?;
        if let Some(older) = self.older {
            report.serialize_field("olderFindings", &older)?;
        }
        report.serialize_field("findings", &self.findings())?;
        report.end()
    }
}
