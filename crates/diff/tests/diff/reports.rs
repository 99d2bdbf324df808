//! Reports of many kustomizations, and of awkward text.

use krustomize_diff::{Comparison, Detail, Format, Report, Settings};

use crate::support::{SHORT, compare, objects, plain, report};

fn web(value: &str) -> String {
    format!("{{kind: A, metadata: {{name: web}}, v: {value}}}")
}

#[test]
fn a_change_that_many_share_is_told_once() {
    let shared = (0..3).map(|at| compare(&format!("env{at}"), &web("1"), &web("2")));
    let report: Report =
        shared.chain([compare("odd", &web("1"), &web("3")), compare("same", "", "")]).collect();
    let expected = "\
odd
~ A web
    v: 1 → 3

The same change to 3 objects in 3 kustomizations
~ env0: A web
~ env1: A web
~ env2: A web
    v: 1 → 2

4 objects changed in 4 kustomizations
";
    assert_eq!(plain(&report, Format::Terminal), expected);
}

#[test]
fn a_failure_is_not_passed_off_as_no_change() {
    let report =
        Report::from_iter(["a", "b"].map(|name| Comparison::failed(name, ["no such file", "no such field"])));
    assert!(report.has_failures() && !report.has_changes());
    assert_eq!(
        plain(&report, Format::Terminal),
        "Failed to build\n! a\n! b\n    no such file\n    no such field\n\n2 kustomizations could not be compared\n"
    );
}

#[test]
fn text_stays_text_in_markdown() {
    let gone = objects("{kind: A, metadata: {name: \"`<b>@all\\n# x\"}}");
    let report = Report::from_iter([
        Comparison::new("[a](b)", Some(&gone), None, Settings::default()),
        compare("app", &web("\"a\\n\""), &web("\"````\\n\"")),
    ]);
    let expected = r"**1 object removed, 1 changed in 2 kustomizations**

> [!WARNING]
> - **deleted:** `` A `<b>@all\n# x `` in `[a](b)`

#### `[a](b)` (removed, with 1 object)

```diff
- A `<b>@all\n# x (removed)
```

#### `app`

`````diff
~ A web
    v:
-     a
+     ````
`````
";
    assert_eq!(report.render(Format::Markdown, SHORT), expected);
}

#[test]
fn text_cannot_command_a_terminal() {
    let report = report(&web("\"a\\n\""), &web("\"\\e[2J\\r\\n\""));
    for format in [Format::Terminal, Format::Unified] {
        let text = report.render(format, SHORT);
        assert!(!text.contains("\x1b[2J") && !text.contains('\r') && text.contains("[2J"), "{text:?}");
    }
}

#[test]
fn markdown_fits_in_a_comment_and_keeps_the_removals() {
    let changes = (0..2000).map(|at| compare(&format!("env{at}"), &web("a"), &web(&at.to_string())));
    let report: Report = changes.chain([compare("last", &web("a"), "")]).collect();
    let text = report.render(Format::Markdown, SHORT);
    assert!(text.len() < 65_536 && text.ends_with("`--full` prints it all.\n"));
    assert!(text.contains("> - **deleted:** `A web` in `last`\n"));
    assert_eq!(text.matches("```diff\n").count(), text.matches("```\n").count());
    assert!(report.render(Format::Markdown, Detail::Full).contains("`env1999`"));
}

#[test]
fn long_texts_that_differ_everywhere_are_aligned_whatever_time_it_takes() {
    const LINES: usize = 150_000;
    let text = |mut seed: u32| {
        let mut line = || {
            seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            if seed >> 31 == 0 { "  a\n" } else { "  b\n" }
        };
        format!("kind: A\nmetadata: {{name: a}}\ntext: |\n{}", (0..LINES).map(|_| line()).collect::<String>())
    };
    let diff = plain(&report(&text(1), &text(2)), Format::Unified);
    // Two random texts of two letters share four fifths of them. A search that gives up removes all the rest.
    let removed = diff.lines().filter(|line| line.starts_with("- ")).count();
    assert!((LINES / 6..LINES / 4).contains(&removed), "{removed}");
}
