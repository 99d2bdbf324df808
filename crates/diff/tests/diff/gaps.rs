//! What was not compared never passes for unchanged.

use krustomize_diff::{Comparison, Format, Report};
use serde_json::json;

use crate::support::{json, plain};

fn reports(name: &str) -> [Report; 3] {
    [
        Report::from_iter([Comparison::not_rendered(name, name)]),
        Report::from_iter([Comparison::mended(name)]),
        Report::from_iter([]).with_unread(vec![name.to_owned()]),
    ]
}

#[test]
fn every_format_names_each_gap() {
    for report in reports("apps/web") {
        assert!(report.has_changes() && !report.has_failures());
        for format in [Format::Terminal, Format::Markdown, Format::Unified, Format::Json] {
            let text = plain(&report, format);
            assert!(text.contains("apps/web") && !text.contains("No changes"), "{text}");
        }
    }
    let [not_rendered, mended, unread] = reports("a").map(|report| json(&report));
    assert_eq!(not_rendered["notRendered"], json!([{"path": "a", "reason": "a"}]));
    assert_eq!((&mended["mended"], &unread["unread"]), (&json!(["a"]), &json!(["a"])));
}

#[test]
fn targets_with_one_reason_are_grouped() {
    let skipped = ["a", "b"].map(|name| Comparison::not_rendered(name, "Helm is off"));
    let report: Report = skipped.into_iter().chain([Comparison::mended("c")]).collect();
    let expected = "\
Not rendered
? a
? b
    Helm is off

Changed, but read by no target
? d.yaml

Mended: failed before the change, and renders now
+ c

1 target mended; 2 targets not rendered; 1 changed file that no target reads
";
    assert_eq!(plain(&report.with_unread(vec!["d.yaml".into()]), Format::Terminal), expected);
}

#[test]
fn a_name_cannot_start_a_line() {
    for report in reports("a\n--- b\x1b[2J\n```") {
        assert_eq!(plain(&report, Format::Unified).lines().count(), 1);
        assert!(plain(&report, Format::Markdown).contains("\n````diff\n"));
        assert!(!plain(&report, Format::Terminal).contains("\n---"));
    }
}
