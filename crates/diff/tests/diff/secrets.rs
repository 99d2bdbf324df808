//! A Secret's values appear in no format unless they are asked for.

use krustomize_diff::{Comparison, Detail, Format, Report, Settings};

use crate::support::{lines, objects};

const FORMATS: [Format; 4] = [Format::Terminal, Format::Markdown, Format::Unified, Format::Json];

#[test]
fn the_keys_that_changed_are_named() {
    let secret = |data| format!("{{kind: Secret, metadata: {{name: db}}, data: {{same: x, {data}}}}}");
    assert_eq!(
        lines(&secret("password: a"), &secret("password: b")),
        ["~ Secret db", "    data.password: '*** (before)' → '*** (after)'"]
    );
}

#[test]
fn no_value_is_shown_wherever_it_stands() {
    for shape in [
        "{kind: Secret, metadata: {name: a}, data: {k: VALUE}}",
        "{kind: Secret, metadata: {name: a}, stringData: {k: \"x\\nVALUE\", nested: [VALUE]}}",
        "{kind: Secret, metadata: {name: a}, data: VALUE}",
        "{kind: Secret, metadata: {name: a, annotations: {kubectl.kubernetes.io/last-applied-configuration: VALUE}}}",
        "{kind: Secret, metadata: {name: a}, stringdata: {k: VALUE}}",
        "{kind: K, metadata: {name: a}, patches: [{patch: '{kind: Secret, data: {k: VALUE}}'}]}",
        "{kind: K, metadata: {name: a}, patches: [{patch: '{kind: Secret, data: {k: VALUE'}]}",
        "{kind: K, metadata: {name: a}, patches: [{target: {kind: Secret}, patch: '[{value: VALUE}]'}]}",
        "{kind: K, metadata: {name: a}, patches: [{target: {name: a}, patch: '[{path: /data/k, value: VALUE}]'}]}",
        "{kind: Template, metadata: {name: a}, objects: [{kind: Secret, stringData: {k: VALUE}}]}",
    ] {
        let (old, new) =
            (objects(&shape.replace("VALUE", "hunter1")), objects(&shape.replace("VALUE", "hunter2")));
        for (old, new) in [(Some(&old[..]), Some(&new[..])), (None, Some(&new)), (Some(&old), None)] {
            for show_secrets in [false, true] {
                let mut settings = Settings::default();
                settings.show_secrets = show_secrets;
                let report = Report::from_iter([Comparison::new("app", old, new, settings)]);
                assert!(report.has_changes());
                for format in FORMATS {
                    assert_eq!(
                        report.render(format, Detail::Full).contains("hunter"),
                        show_secrets,
                        "{format:?} {shape}"
                    );
                }
            }
        }
    }
}

#[test]
fn what_only_refers_to_a_secret_is_shown() {
    for shape in [
        "from: [{kind: Secret, name: VALUE}]",
        "patches: [{patch: '{kind: K, from: [{kind: Secret, name: VALUE}]}'}]",
        "patches: [{target: {kind: ExternalSecret}, patch: '[{value: VALUE}]'}]",
    ] {
        let object = |value| format!("{{kind: K, metadata: {{name: a}}, {}}}", shape.replace("VALUE", value));
        assert!(lines(&object("first"), &object("second")).concat().contains("second"), "{shape}");
    }
}
