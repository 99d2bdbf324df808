//! The recipes of `docs/switching.md`, taken from that page. Helm's are with the tests of `--stdin`.

use crate::programs::assert_holds;
use crate::support::{BINARY, Output, Workspace, repository};

const FILES: &str = "
-- overlays/dev/kustomization.yaml
bases: [../../base]
-- base/kustomization.yaml
configMapGenerator: [{name: settings, literals: [a=b]}]
-- unmatched/kustomization.yaml
resources: [../overlays/dev]
images: [{name: absent, newTag: v2}]
";

/// The block of code on the page that holds `text`.
pub(crate) fn recipe(text: &str) -> String {
    let page = std::fs::read_to_string(repository().join("docs/switching.md")).expect("the page can be read");
    let block = page.split("```").skip(1).step_by(2).find(|block| block.contains(text));
    block.and_then(|block| block.split_once('\n')).expect("the page has the recipe").1.to_owned()
}

#[test]
fn argo_cds_variables_make_warnings_errors_unless_they_are_allowed() {
    let container = recipe("KRUSTOMIZE_STRICT");
    let field =
        |name| container.lines().filter_map(move |line| Some(line.split_once(name)?.1.trim_matches('"')));
    let workspace = Workspace::new(FILES);
    let build =
        |args| Output::of(workspace.program(BINARY, args).envs(field("name: ").zip(field("value: "))));
    let allowed = build("build overlays/dev");
    assert_eq!((allowed.status, allowed.stderr.as_str()), (0, ""));
    assert_holds(&build("build unmatched").failure(), &["error[unmatched]"]);
    assert_holds(&build("build overlays/dev --allow unmatched").failure(), &["error[deprecated]"]);
}

#[test]
fn the_variables_may_be_empty_or_padded_but_not_misspelt() {
    let workspace = Workspace::new(FILES);
    let build = |strict, allow| {
        let variables = [("KRUSTOMIZE_STRICT", strict), ("KRUSTOMIZE_ALLOW", allow)];
        Output::of(workspace.program(BINARY, "build unmatched").envs(variables))
    };
    for off in ["", "0", "false"] {
        let output = build(off, "");
        assert_holds(&output.stderr, &["warning[unmatched]"]);
        output.success();
    }
    assert_eq!(build("true", "deprecated, unmatched,").stderr, "");
    assert_holds(&build("", "unmached").failure(), &["unmached", "unmatched"]);
}

#[test]
#[ignore = "needs tilt"]
fn tilt_finds_the_binary() {
    let workspace = Workspace::new(FILES);
    workspace.write("Tiltfile", recipe("kustomize_bin"));
    workspace.script("bin/krustomize", &format!("echo \"$*\" >> \"$LOG\"; exec '{BINARY}' \"$@\""));
    // This evaluates the Tiltfile, and needs no cluster.
    let mut tilt = workspace.program("tilt", "alpha tiltfile-result");
    tilt.env("HOME", workspace.path("home")).env("DO_NOT_TRACK", "1").env_remove("KUBECONFIG");
    tilt.env("DOCKER_HOST", format!("unix://{}", workspace.path("no-docker").display()));
    assert_holds(&Output::of(&mut tilt).success(), &["name: settings-"]);
    assert_eq!(workspace.take_log(), "build overlays/dev\n");
}
