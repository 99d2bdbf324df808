//! Compares YAML texts.

use krustomize_diff::{Comparison, Detail, Format, Report, Settings};
use krustomize_yaml::{Dialect, Node, Sources, read};

pub(crate) const SHORT: Detail = Detail::Short { setting: "--full" };

pub(crate) fn objects(yaml: &str) -> Vec<Node> {
    read(&Sources::default().add("", yaml), Dialect::Resource).expect("valid YAML").documents
}

pub(crate) fn compare(name: &str, old: &str, new: &str) -> Comparison {
    Comparison::new(name, Some(&objects(old)), Some(&objects(new)), Settings::default())
}

pub(crate) fn report(old: &str, new: &str) -> Report {
    Report::from_iter([compare("app", old, new)])
}

pub(crate) fn plain(report: &Report, format: Format) -> String {
    anstream::adapter::strip_str(&report.render(format, SHORT)).to_string()
}

/// The terminal's lines about the objects, without the title and the summary.
pub(crate) fn lines(old: &str, new: &str) -> Vec<String> {
    let text = plain(&report(old, new), Format::Terminal);
    text.lines().skip(1).take_while(|line| !line.is_empty()).map(String::from).collect()
}
