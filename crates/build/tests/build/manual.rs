//! Keeps the manual true: its recipes are run, and its page of differences is the table.

use std::fmt::Write as _;
use std::path::{Path, PathBuf};

use krustomize_core::{Class, Code};

use crate::support::tree;

fn page(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs").join(name)
}

/// A block marked `result` is what the last `patch` makes of the last `objects`.
#[test]
fn the_patching_recipes_give_what_they_show() {
    let text = std::fs::read_to_string(page("patching.md")).unwrap();
    let (mut objects, mut patch, mut checked) = ("", "", 0);
    for (role, body) in
        text.split("```yaml ").skip(1).filter_map(|rest| rest.split_once("```")?.0.split_once('\n'))
    {
        match role {
            "objects" => objects = body,
            "patch" => patch = body,
            _ => {
                let target = if patch.starts_with('-') { "target: {}" } else { "" };
                let kustomization =
                    format!("\n-- k\nresources: [objects.yaml]\npatches: [{{path: patch.yaml, {target}}}]");
                let recipe = tree(&kustomization).with("objects.yaml", objects).with("patch.yaml", patch);
                assert_eq!(
                    recipe.yaml(),
                    tree("\n-- k\nresources: [result.yaml]").with("result.yaml", body).yaml(),
                    "{patch}"
                );
                checked += 1;
            }
        }
    }
    assert!(checked > 0 && checked == text.matches("```yaml result").count());
}

const SECTIONS: [(Class, &str, &str, &str); 4] = [
    (
        Class::Correction,
        "Corrections",
        "kustomize builds these, and loses or corrupts something that was written. krustomize prints the right result. \
         kubectl and Flux's own controller still give the wrong one, so a warning says what they print. It appears only \
         where the output differs, and `check --portable` fails on it.",
        "| In kustomize | In krustomize | For both to agree |",
    ),
    (
        Class::Repair,
        "Repairs",
        "kustomize fails here, or prints something that nobody can rely on. There is no warning. `--verbose` shows \
         where a repair was made, and `check --portable` fails on it.",
        "| In kustomize | In krustomize |",
    ),
    (
        Class::Mistake,
        "Likely mistakes",
        "The bytes are kustomize's, with a warning.",
        "| When | What to do |",
    ),
    (
        Class::Invalid,
        "Invalid objects",
        "Both programs build these, and the API server refuses them. They are the errors of [`check`](check.md).",
        "| When | What to do |",
    ),
];

#[test]
fn the_page_of_differences_is_the_table() {
    let mut text = "# Differences from kustomize\n\n\
        <!-- Generated from crates/core/src/code/table.rs by `UPDATE_DOCS=1 cargo test -p krustomize-build manual`. -->\n\n\
        There is one result, the right one. Wherever kustomize v5.8.1 is right, it is kustomize's bytes. This page lists \
        where it is not.\n"
        .to_owned();
    for (class, title, introduction, columns) in SECTIONS {
        let rule = "---|".repeat(columns.matches('|').count());
        write!(text, "\n## {title}\n\n{introduction}\n\n| Code {columns}\n|{rule}\n").unwrap();
        for code in Code::all().filter(|code| code.class() == class) {
            let advice =
                code.advice().map(|advice| format!(" {}{}. |", advice[..1].to_uppercase(), &advice[1..]));
            assert_eq!(advice.is_some(), class == Class::Correction, "{code}");
            let row = format!(
                "| `{code}` | {} | {} |{}",
                code.symptom(),
                code.remedy(),
                advice.unwrap_or_default()
            );
            writeln!(text, "{row}").unwrap();
        }
    }
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(page("differences.md"), &text).unwrap();
    }
    assert_eq!(
        std::fs::read_to_string(page("differences.md")).unwrap(),
        text,
        "run this test with UPDATE_DOCS=1"
    );
}
