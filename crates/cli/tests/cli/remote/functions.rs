//! A function in a remote base works in a git checkout, whether or not that came from the cache.

use std::fs;

use crate::programs::assert_holds;
use crate::support::Workspace;

pub(super) const BUILD: [&str; 3] = ["build", "--enable-alpha-plugins", "--enable-exec"];

/// Adds `repo/stamp`, which generates a ConfigMap with what each of `commands` prints.
pub(super) fn add_function(workspace: &Workspace, commands: &[(&str, &str)]) {
    let config = "{apiVersion: example.com/v1, kind: Stamp, metadata: {name: stamp, annotations: \
                  {config.kubernetes.io/function: 'exec: {path: ./stamp}'}}}";
    workspace.write("repo/stamp/kustomization.yaml", "generators: [config.yaml]");
    workspace.write("repo/stamp/config.yaml", config);
    let data: String =
        commands.iter().map(|(key, command)| format!("  {key}: \"=$({command})\"\n")).collect();
    let object = format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: stamp}}\ndata:\n{data}");
    workspace.script("repo/stamp/stamp", &format!("cat << END\n{object}END\ntouch left-behind"));
}

#[test]
#[ignore = "needs git"]
fn git_answers_as_it_does_in_a_fresh_checkout() {
    let workspace = Workspace::with_repository();
    workspace.write("home/.gitconfig", "[protocol \"file\"]\nallow = always\n");
    workspace.write("library/file", "");
    let inner = workspace.commit("library");
    workspace.git("repo", &["submodule", "add", "../library", "stamp/library"]);
    add_function(
        &workspace,
        &[
            ("changes", "git diff-index --name-only HEAD; git status --porcelain"),
            ("commit", "git rev-parse HEAD"),
            ("directory", "git rev-parse --show-prefix"),
            ("inner", "git -C library rev-parse HEAD"),
            ("innerOrigin", "git -C library remote get-url origin"),
            ("origin", "git remote get-url origin"),
            ("subject", "git log --format=%s"),
            ("submodules", "git submodule status | cut -c1-9"),
        ],
    );
    let commit = workspace.commit("repo");
    let url = workspace.url(&format!("//stamp?ref={commit}"));
    let build = |flags: &[&str]| workspace.fetching(&[&BUILD[..], flags, &[&url]].concat()).success();
    let fresh = build(&["--no-cache"]);
    assert_holds(&fresh, &["changes: =\n", &commit, &inner, "=stamp/", "subject: =test", &workspace.url("")]);
    workspace.record_git();
    assert_eq!(build(&[]), fresh);
    assert_eq!(build(&[]), fresh);
    assert_eq!(workspace.fetches(), 1);
    fs::remove_dir_all(workspace.path("repo")).unwrap();
    fs::remove_dir_all(workspace.path("library")).unwrap();
    assert_eq!(build(&["--offline"]), fresh);
}
