//! Keeps the manual true: its recipes are run, and its tables of differences are generated.

use std::fmt::Write as _;
use std::path::{Path, PathBuf};

use krustomize_core::{Class, Code};

use crate::support::tree;

fn page(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs").join(name)
}

#[test]
fn the_patching_recipes_give_what_they_show() {
    run_recipes("patching.md");
    run_recipes("reference/merging.md");
}

/// A block marked `result` is what the last `patch` makes of the last `objects`.
fn run_recipes(name: &str) {
    let text = std::fs::read_to_string(page(name)).expect("the manual can be read");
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
        "kustomize builds these, but loses or corrupts something you wrote. krustomize prints the correct result, and \
         warns where the output differs.",
        "| In kustomize | In krustomize | To get the same result in both |",
    ),
    (
        Class::Repair,
        "Repairs",
        "kustomize fails on these, or prints something unusable. krustomize handles them without a warning; `--verbose` \
         shows where.",
        "| In kustomize | In krustomize |",
    ),
    (
        Class::Mistake,
        "Likely mistakes",
        "The output is the same as kustomize's, with a warning.",
        "| When | What to do |",
    ),
    (
        Class::Invalid,
        "Invalid objects",
        "Both programs build these, but the API server rejects them. [`check`](check.md) reports them as errors.",
        "| When | What to do |",
    ),
];

/// The comments around the generated part of the page. The rest is written by hand.
const START: &str = "<!-- Start of the part generated from crates/core/src/code/table.rs by \
    `UPDATE_DOCS=1 cargo test -p krustomize-build manual`. -->\n";
const END: &str = "<!-- End of the generated part. -->\n";

#[test]
fn the_page_of_differences_has_the_table() {
    let current = std::fs::read_to_string(page("differences.md")).unwrap();
    let (before, rest) = current.split_once(START).expect("the page marks where the generated part starts");
    let (_, after) = rest.split_once(END).expect("the page marks where the generated part ends");
    let mut text = format!("{before}{START}");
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
    write!(text, "\n{END}{after}").unwrap();
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(page("differences.md"), &text).unwrap();
    }
    assert_eq!(
        std::fs::read_to_string(page("differences.md")).unwrap(),
        text,
        "run this test with UPDATE_DOCS=1"
    );
}
