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

/// The terminal's lines about the objects, without what comes before and after them.
pub(crate) fn lines(old: &str, new: &str) -> Vec<String> {
    let text = plain(&report(old, new), Format::Terminal);
    text.lines()
        .skip_while(|&line| line != "app")
        .skip(1)
        .take_while(|line| !line.is_empty())
        .map(String::from)
        .collect()
}

pub(crate) fn json(report: &Report) -> serde_json::Value {
    serde_json::from_str(&report.render(Format::Json, SHORT)).expect("valid JSON")
}

/// The risks of all the objects, as JSON names them.
pub(crate) fn risks(comparisons: impl IntoIterator<Item = Comparison>) -> String {
    let document = json(&Report::from_iter(comparisons));
    let list = |value: &serde_json::Value| value.as_array().expect("a list").clone();
    let objects = list(&document["kustomizations"]).into_iter().flat_map(|one| list(&one["objects"]));
    let risks = objects.flat_map(|object| list(&object["risks"]));
    risks.map(|risk| risk.as_str().expect("a name").to_owned()).collect::<Vec<_>>().join(" ")
}

/// An object named `a`, with further fields in flow style.
pub(crate) fn object(kind: &str, fields: &str) -> String {
    format!("---\n{{kind: {kind}, metadata: {{name: a}}, {fields}}}\n")
}
