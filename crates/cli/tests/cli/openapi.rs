//! `openapi`, with a script in kubectl's place.

use crate::support::Workspace;

#[test]
fn info_names_kustomizes_schema() {
    assert_eq!(
        Workspace::new("").run(&["openapi", "info"]).success(),
        "{title:Kubernetes,version:v1.21.2}\n"
    );
}

#[cfg(unix)]
mod fetch {
    use std::os::unix::fs::symlink;

    use crate::support::{Output, Workspace};

    /// The PATH holds nothing but the stand-in, so no cluster can be reached.
    fn fetch(script: Option<&str>, args: &[&str]) -> Output {
        let workspace = Workspace::new("");
        if let Some(script) = script {
            // `kubectl get …` is then `sh get …`. A file that was just written may be too busy to execute.
            symlink("/bin/sh", workspace.path("kubectl")).expect("the link can be made");
            workspace.write("get", format!("[ \"$*\" = '--raw /openapi/v2' ] || exit 9\n{script}"));
        }
        Output::of(workspace.command().env("PATH", workspace.path("")).args(["openapi", "fetch"]).args(args))
    }

    #[test]
    fn the_schema_is_printed_as_kustomize_prints_it() {
        let script = Some(r#"printf %s '{"swagger":"2.0","b":[2.5,"yes"],"a":"<x>\ny"}'"#);
        assert_eq!(
            fetch(script, &[]).success(),
            "{\n  \"a\": \"\\u003cx\\u003e\\ny\",\n  \"b\": [\n    2.5,\n    \"yes\"\n  ],\n  \"swagger\": \"2.0\"\n}\n"
        );
        assert_eq!(
            fetch(script, &["--format", "yaml"]).success(),
            "a: |-\n  <x>\n  y\nb:\n- 2.5\n- \"yes\"\nswagger: \"2.0\"\n\n"
        );
    }

    #[test]
    fn a_failure_names_its_cause() {
        assert!(fetch(None, &[]).failure().contains("`kubectl` is not on the PATH"));
        assert!(fetch(Some("echo '<html>'"), &[]).failure().contains("not a JSON object"));
        assert_eq!(
            fetch(Some("echo 'You must be logged in' >&2; exit 3"), &[]).failure(),
            "You must be logged in\nerror: cannot fetch the schema: `kubectl` failed with exit status: 3\n"
        );
    }
}
