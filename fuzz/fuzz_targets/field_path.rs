//! The paths of replacements, vars and field specs.

#![no_main]

use krustomize_fuzz::{build, quoted};

libfuzzer_sys::fuzz_target!(|path: &str| {
    let (dotted, slashed) = (quoted(&format!("spec.{path}")), quoted(path));
    let target =
        |path: &str| format!("{{select: {{kind: Widget}}, fieldPaths: [{path}], options: {{create: true}}}}");
    build(&format!("replacements: [{{sourceValue: v, targets: [{}]}}]", target(&dotted)), b"");
    build(
        &format!(
            "replacements: [{{source: {{kind: Pod, fieldPath: {dotted}}}, targets: [{}]}}]",
            target("x")
        ),
        b"",
    );
    build(
        &format!(
            "vars: [{{name: V, objref: {{apiVersion: v1, kind: Pod, name: a}}, fieldref: {{fieldpath: {dotted}}}}}]"
        ),
        b"",
    );
    build(&format!("labels: [{{pairs: {{a: b}}, fields: [{{path: {slashed}, create: true}}]}}]"), b"");
});
