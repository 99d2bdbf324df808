//! An entry of `helmCharts` that changes the chart of a release which its kustomization includes.

use std::borrow::Cow;

use krustomize_core::{Code, Diagnostic, Result};
use krustomize_kustomization::{HelmChart, ValuesText, Word};
use krustomize_yaml::{Node, Settler, to_yaml};

use crate::load::Reader;

/// Its files have been read, since the chart is rendered from another directory.
#[derive(Debug)]
pub(crate) struct Amendment {
    pub(crate) release: Word,
    version: Word,
    /// In the order in which a chart's own entry would give them to Helm.
    values: Vec<ValuesText>,
}

impl Amendment {
    pub(crate) fn load(entry: &HelmChart, reader: Reader) -> Result<Self> {
        let read = |path: &Word| {
            let (file, loader) = (reader.file(path)?, reader.loader);
            Ok(ValuesText { name: loader.display(&file.path), content: loader.bytes(&file)? })
        };
        let (file, inline) =
            (entry.values.file.iter().map(read), entry.values.inline.iter().map(inline_text));
        let values =
            file.chain(inline).chain(entry.values.additional.iter().map(read)).collect::<Result<_>>()?;
        let message = format!("this entry amends the chart of the release `{}`", entry.release_name);
        reader.sink.push(Diagnostic::coded(Code::ChartAmendment, entry.span, message));
        Ok(Self { release: entry.release_name.clone(), version: entry.version.clone(), values })
    }

    fn apply(&self, chart: &mut HelmChart) -> Result<()> {
        if !self.version.is_empty() {
            if chart.repo.is_empty() {
                return Err(Diagnostic::error(
                    self.version.span,
                    "a chart with no `repo` has no other version",
                )
                .related(chart.span, "this is the chart"));
            }
            chart.version = self.version.clone();
        }
        chart.values.amended.extend(self.values.iter().cloned());
        Ok(())
    }
}

fn inline_text(values: &Node) -> Result<ValuesText> {
    if let Some(directive) = directive_in(values) {
        return Err(Diagnostic::error(
            directive.span,
            "Helm merges these values, and does not know `$patch`",
        )
        .with_help("`null` unsets a value, and a list replaces the old one"));
    }
    let mut values = values.clone();
    Settler::default().settle(&mut values)?;
    Ok(ValuesText { name: "valuesInline".to_owned(), content: to_yaml(&values).into_bytes() })
}

/// Helm takes a list as it is, so one may well hold a patch that is meant for the cluster.
fn directive_in(values: &Node) -> Option<&Node> {
    values.get("$patch").or_else(|| values.entries().iter().find_map(|entry| directive_in(&entry.value)))
}

/// `charts` with each of `amendments` applied in turn to those of its release.
pub(crate) fn amend<'c>(charts: &'c [HelmChart], amendments: &[&Amendment]) -> Result<Cow<'c, [HelmChart]>> {
    let mut amended = Cow::Borrowed(charts);
    for amendment in amendments {
        for at in (0..charts.len()).filter(|&at| charts[at].release_name.text == amendment.release.text) {
            amendment.apply(&mut amended.to_mut()[at])?;
        }
    }
    Ok(amended)
}
