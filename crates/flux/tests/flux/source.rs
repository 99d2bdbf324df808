//! What a source holds: its root, and its ignore patterns.

use std::path::PathBuf;
use std::sync::Arc;

use krustomize_build::{FetchError, Remote, RemoteFile, Repository};
use krustomize_flux::{Renderer, Settings};

use crate::support::{Run, Tree, config_map, kustomization, tree};

/// A cluster whose one Kustomization builds `app`.
fn repository(paths: &[&str]) -> Tree {
    let tree = tree("").spec("").with("clusters/prod/app.yaml", kustomization("app", "./app", ""));
    paths.iter().fold(tree, |tree, path| tree.with(path, config_map(&path.replace(['/', '.'], "-"), "")))
}

#[test]
fn ignore_files_nest_and_the_last_match_wins() {
    let tree =
        repository(&["app/a.yaml", "app/b.yaml", "app/sub/b.yaml", "app/sub/c.yaml", "app/old/d.yaml"])
            .with(".sourceignore", "# all but\n/*\n!/clusters/prod\n!/app/\nb.yaml\nold/\n")
            .with("app/sub/.sourceignore", "!b.yaml\nc.yaml");
    assert_eq!(tree.app().names(), "app-a-yaml app-sub-b-yaml");
    assert_eq!(tree.cluster().names(), "app-a-yaml app-sub-b-yaml");
}

#[test]
fn the_defaults_hold_only_while_there_is_no_pattern() {
    let tree = repository(&["app/a.yaml", "app/.sops.yaml", "app/.github/ci.yml", "app/.git/x.yaml"]);
    assert_eq!(tree.cluster().names(), "app-a-yaml");
    let tree = tree.with("docs/.sourceignore", "*.md");
    assert_eq!(tree.cluster().names(), "app--github-ci-yml app--sops-yaml app-a-yaml");
}

#[test]
fn the_sources_own_patterns_come_last() {
    let source = "{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository,
  metadata: {name: flux-system, namespace: flux-system}, spec: {ignore: \"!a.yaml\\nb.yaml\"}}";
    let tree = repository(&["app/a.yaml", "app/b.yaml"]).with(".sourceignore", "a.yaml");
    assert_eq!(tree.with("clusters/prod/source.yaml", source).cluster().names(), "app-a-yaml");
}

#[test]
fn a_listed_file_that_is_ignored_fails_a_cluster_but_not_a_single_build() {
    let tree = repository(&["app/a.yaml", "app/b.yaml"])
        .with("app/kustomization.yaml", "resources: [a.yaml, b.yaml]")
        .with(".sourceignore", "b.yaml");
    assert_eq!(
        tree.cluster().error(),
        "app/kustomization.yaml:1:21: cannot read `app/b.yaml`: it is not in the source, \
         as `b.yaml` in .sourceignore excludes it"
    );
    assert_eq!(tree.app().names(), "app-a-yaml");
    assert_eq!(tree.app().warnings(), ["flux-absent app/kustomization.yaml:1"]);
}

#[test]
fn an_ignored_path_is_an_error() {
    let error = repository(&["app/a.yaml"]).with(".sourceignore", "/app").cluster().error();
    assert!(error.starts_with("clusters/prod/app.yaml:6:9: cannot read `app`"), "{error}");
}

#[test]
fn ignore_paths_filter_the_scan_and_the_top_file() {
    let tree = repository(&["app/a.yaml", "app/b.yaml", "app/test/c.yaml"])
        .set(|settings| settings.ignore_paths = vec!["b.yaml".into(), "/test/".into()]);
    assert_eq!(tree.app().names(), "app-a-yaml");
    let run = tree.with("app/kustomization.yaml", "resources: [a.yaml, b.yaml, test/c.yaml]").app();
    assert_eq!((run.names(), run.warnings()), ("app-a-yaml".to_owned(), vec![]));
}

#[test]
fn ignore_paths_undo_an_ignore_file() {
    let tree = |patterns: &[&str]| {
        repository(&["app/a.yaml", "app/b.yaml", "app/sub/a.yaml", "app/sub/c.yaml", "app/.git/a.yaml"])
            .with("app/.sourceignore", "/*")
            .set(|settings| settings.ignore_paths = patterns.iter().map(ToString::to_string).collect())
    };
    for run in [tree(&["!a.yaml"]).app(), tree(&["!a.yaml"]).cluster()] {
        assert_eq!((run.names(), run.warnings()), ("app-a-yaml app-sub-a-yaml".to_owned(), vec![]));
    }
    assert_eq!(tree(&["!/a.yaml"]).app().names(), "app-a-yaml");
    assert_eq!(tree(&["!*", "a.yaml"]).app().names(), "app-b-yaml app-sub-c-yaml");
    let listed = tree(&["!b.yaml", "!kustomization.yaml"])
        .with("app/kustomization.yaml", "resources: [a.yaml, b.yaml]");
    assert_eq!(listed.app().names(), "app-b-yaml");
    assert_eq!(listed.app().warnings(), ["flux-absent app/kustomization.yaml:1"]);
}

#[test]
fn an_ignored_kustomization_serves_a_single_build_but_not_a_cluster() {
    let tree = repository(&["app/a.yaml", "app/b.yaml"])
        .with("app/kustomization.yaml", "resources: [a.yaml]")
        .with("app/.sourceignore", "kustomization.yaml");
    assert_eq!(tree.cluster().names(), "app-a-yaml app-b-yaml");
    assert_eq!(tree.app().names(), "app-a-yaml");
    assert_eq!(
        tree.app().warnings(),
        ["flux-absent `app/kustomization.yaml` is not in the cluster's source, \
          as `kustomization.yaml` in app/.sourceignore excludes it"]
    );
}

#[test]
fn a_path_cannot_climb_out_of_the_root() {
    let tree =
        repository(&["app/a.yaml"]).with("clusters/prod/app.yaml", kustomization("app", "../../app", ""));
    assert_eq!(tree.cluster().names(), "app-a-yaml");
}

#[cfg(unix)]
mod on_disk {
    use std::fs;
    use std::os::unix::fs::symlink;
    use std::path::Path;

    use krustomize_build::{Disk, Engine, Options};
    use krustomize_flux::{Renderer, Settings};

    use crate::support::{Run, config_map, kustomization};

    /// Builds `repo/app` after `prepare` has had its way with `repo`. `outside/x.yaml` lies beside that.
    fn run(prepare: impl FnOnce(&Path) -> std::io::Result<()>) -> Run {
        let make = || {
            let top = tempfile::tempdir()?;
            for directory in ["repo/app", "repo/shared", "outside"] {
                fs::create_dir_all(top.path().join(directory))?;
            }
            fs::write(top.path().join("outside/x.yaml"), config_map("outside", ""))?;
            fs::write(top.path().join("repo/shared/x.yaml"), config_map("shared", ""))?;
            prepare(&top.path().join("repo")).map(|()| top)
        };
        let top = make().expect("the files can be made");
        let renderer = Renderer::new(Engine::new(Disk, Options::default()), Settings::default());
        let app = renderer.parse("ks.yaml", &kustomization("app", "./app", ""));
        Run(app.and_then(|app| renderer.local(app, top.path().join("repo/app"), false)))
    }

    fn listing(repo: &Path, entry: &str) -> std::io::Result<()> {
        fs::write(repo.join("app/kustomization.yaml"), format!("resources: ['{entry}']"))
    }

    #[test]
    fn any_file_in_the_root_can_be_read() {
        assert_eq!(run(|repo| listing(repo, "../shared/x.yaml")).names(), "shared");
    }

    #[test]
    fn nothing_outside_the_root_can_be_read() {
        let runs = [
            run(|repo| listing(repo, "../../outside/x.yaml")),
            run(|repo| listing(repo, "../../outside/absent.yaml")),
            run(|repo| listing(repo, &repo.with_file_name("outside").join("x.yaml").to_string_lossy())),
            run(|repo| symlink("../../outside/x.yaml", repo.join("app/link.yaml"))),
            run(|repo| symlink("../../outside/x.yaml", repo.join("app/kustomization.yaml"))),
            run(|repo| symlink("../../outside", repo.join("app/link")).and(listing(repo, "link/x.yaml"))),
            run(|repo| {
                symlink("../../outside", repo.join("app/link")).and(listing(repo, "link/absent.yaml"))
            }),
            run(|repo| {
                fs::write(
                    repo.join("app/kustomization.yaml"),
                    "secretGenerator: [{name: s, files: [../../outside/x.yaml]}]",
                )
            }),
        ];
        for run in runs {
            assert!(run.error().contains("outside the source's root"), "{}", run.error());
        }
    }

    #[test]
    fn a_link_within_the_root_is_followed_with_a_warning() {
        let run = run(|repo| {
            symlink("../shared/x.yaml", repo.join("app/link.yaml")).and(symlink(".", repo.join("app/loop")))
        });
        assert_eq!(run.names(), "shared");
        let warnings = run.warnings();
        assert!(
            matches!(&warnings[..], [only] if only.contains("link.yaml` is a symbolic link")),
            "{warnings:?}"
        );
    }
}

/// Stands for a git server: every repository is the directory `cache`.
struct Cache;

impl Remote for Cache {
    fn checkout(&self, _: &Repository) -> Result<PathBuf, FetchError> {
        Ok("/cache".into())
    }

    fn download(&self, _: &RemoteFile) -> Result<Arc<[u8]>, FetchError> {
        Err("no such file".into())
    }
}

#[test]
fn a_remote_base_may_lie_outside_the_root_but_not_on_this_machine() {
    let run = |entry: &str| {
        let tree = tree("\n-- cache/base/kustomization.yaml\nresources: [a.yaml]")
            .with("cache/base/a.yaml", config_map("fetched", ""))
            .with("repo/app/kustomization.yaml", format!("resources: ['{entry}']"));
        let renderer = Renderer::new(tree.engine().with_remote(Arc::new(Cache)), Settings::default());
        let app = renderer.parse("ks.yaml", &kustomization("app", "./app", "")).unwrap();
        Run(renderer.local(app, "repo/app", false))
    };
    assert_eq!(run("https://example.com/org/repo//base").names(), "fetched");
    for entry in ["file:///cache//base", "../../cache/base"] {
        assert!(run(entry).error().contains("outside the source's root"), "{entry}");
    }
}
