//! Directories in git repositories.

use std::os::unix::fs::symlink;

use super::account;
use super::server::Server;
use crate::programs::assert_holds;
use crate::support::{Output, Workspace};

#[test]
#[ignore = "needs git"]
fn bases_components_and_steps_of_one_ref_take_one_fetch() {
    let workspace = Workspace::with_repository();
    workspace.record_git();
    let [base, prod, team, steps] =
        ["base", "prod", "team", "steps"].map(|at| workspace.url(&format!("//{at}?ref=v1")));
    let built = workspace.build_app(&format!(
        "resources: ['{base}', '{prod}']\ncomponents: ['{team}']\ntransformers: ['{steps}']"
    ));
    assert_eq!(built.stderr, "");
    assert_holds(&built.success(), &["name: web-v1", "name: prod-web-v1", "team: shop"]);
    assert_eq!(workspace.fetches(), 1);
}

#[test]
#[ignore = "needs git"]
fn a_url_can_be_built_at_a_tag_a_branch_or_its_head() {
    let workspace = Workspace::with_repository();
    workspace.write("repo/base/account.yaml", account("newer"));
    workspace.commit("repo");
    for (rest, name) in [("//prod?ref=v1", "prod-web"), ("//base?version=main", "newer"), ("", "newer")] {
        assert_eq!(workspace.fetching(&["build", &workspace.url(rest)]).success(), account(name));
    }
}

#[test]
#[ignore = "needs git"]
fn an_http_url_that_is_no_file_is_a_repository() {
    let workspace = Workspace::with_repository();
    let server = Server::start(workspace.path(""));
    for rest in ["/repo//prod?ref=v1", "/./repo/prod?ref=v1"] {
        assert_eq!(
            workspace.build_app(&format!("resources: ['{}{rest}']", server.url)).success(),
            account("prod-web")
        );
    }
}

#[test]
#[ignore = "needs git"]
fn submodules_come_unless_they_are_declined() {
    let workspace = Workspace::with_repository();
    workspace.write("home/.gitconfig", "[protocol \"file\"]\nallow = always\n");
    workspace.write("outer/kustomization.yaml", "resources: [inner/prod]\n");
    workspace.commit("outer");
    workspace.git("outer", &["submodule", "add", "../repo", "inner"]);
    let url = format!("file://{}?ref={}", workspace.path("outer").display(), workspace.commit("outer"));
    assert_eq!(workspace.fetching(&["build", &url]).success(), account("prod-web"));
    assert_holds(
        &workspace.fetching(&["build", &format!("{url}&submodules=false")]).failure(),
        &["`inner/prod` does not exist"],
    );
}

#[test]
#[ignore = "needs git"]
fn a_failed_fetch_gives_gits_words_and_the_entry() {
    let workspace = Workspace::with_repository();
    let error =
        workspace.build_app(&format!("resources:\n- {}", workspace.url("//base?ref=abc1234"))).failure();
    assert_holds(
        &error,
        &["couldn't find remote ref abc1234", "app/kustomization.yaml:2:3", "only by its full id"],
    );
}

#[test]
#[ignore = "needs git"]
fn a_fault_in_a_repository_is_placed_in_it() {
    let workspace = Workspace::with_repository();
    workspace.write("repo/base/kustomization.yaml", "resource: []\n");
    workspace.commit("repo");
    let error =
        workspace.build_app(&format!("resources: ['{}']", workspace.url("//prod?ref=main"))).failure();
    assert_holds(
        &error,
        &[&workspace.url("@main//base/kustomization.yaml:1:1"), "reached through app/kustomization.yaml:1"],
    );
    assert_holds(
        &workspace.fetching(&["build", &workspace.url("//prud")]).failure(),
        &["did you mean `prod`?"],
    );
    assert_holds(
        &workspace.fetching(&["build", &workspace.url("//base/account.yaml")]).failure(),
        &["is a file"],
    );
}

#[test]
#[ignore = "needs git"]
fn a_checkout_cannot_read_outside_itself_under_any_restrictor() {
    let workspace = Workspace::with_repository();
    workspace.write("private/account.yaml", account("private"));
    workspace.write("private/kustomization.yaml", "resources: [account.yaml]");
    symlink(workspace.path("private"), workspace.path("repo/link")).unwrap();
    let private = workspace.path("private/account.yaml").display().to_string();
    let kustomizations = [
        format!("resources: ['{private}']"),
        format!("configMapGenerator: [{{name: a, files: ['{private}']}}]"),
        "resources: [../link]".to_owned(),
        "resources: [../link/acount.yaml]".to_owned(),
        "components: [../../../private]".to_owned(),
        "patches: [path: ../link/account.yaml]".to_owned(),
        "resources: [../base/account.yaml]".to_owned(),
    ];
    for (at, text) in kustomizations.iter().enumerate() {
        workspace.write(&format!("repo/{at}/kustomization.yaml"), text);
    }
    workspace.commit("repo");
    for directory in
        (0..kustomizations.len()).map(|at| at.to_string()).chain(["link".into(), "../../private".into()])
    {
        let url = workspace.url(&format!("//{directory}"));
        let error =
            workspace.fetching(&["build", &url, "--load-restrictor", "LoadRestrictionsNone"]).failure();
        assert!(error.contains("outside the") && !error.contains("did you mean"), "{error}");
    }
}

#[test]
#[ignore = "needs git"]
fn only_a_true_cycle_through_a_url_is_one() {
    let workspace = Workspace::with_repository();
    workspace.write("repo/up/kustomization.yaml", format!("resources: ['{}']", workspace.url("")));
    workspace.write("repo/loop/kustomization.yaml", format!("resources: ['{}']", workspace.url("//loop")));
    workspace.commit("repo");
    assert_eq!(workspace.fetching(&["build", &workspace.url("//up")]).success(), account("web"));
    assert_holds(&workspace.fetching(&["build", &workspace.url("//loop")]).failure(), &["this is a cycle"]);
}

#[test]
#[ignore = "needs git"]
fn run_from_a_hook_it_leaves_the_users_repository_alone() {
    let workspace = Workspace::with_repository();
    workspace.write("mine/file", "");
    let head = workspace.commit("mine");
    let mut command = workspace.isolated(&["build", &workspace.url("//base")]);
    command
        .env("GIT_DIR", workspace.path("mine/.git"))
        .env("GIT_INDEX_FILE", workspace.path("mine/.git/index"));
    assert_eq!(Output::of(&mut command).success(), account("web"));
    assert_eq!(workspace.git("mine", &["rev-parse", "HEAD"]).trim(), head);
    assert_eq!(workspace.git("mine", &["status", "--porcelain"]), "");
}

#[test]
fn an_entrys_text_reaches_git_only_as_operands() {
    let workspace = Workspace::new("");
    workspace.fake_git(r#"printf '[%s]' "$@" >> "$log"; echo 'resources: []' > kustomization.yaml"#);
    workspace.fetching(&["build", "git@h.test:o/r --x?ref=a+--b"]).success();
    assert_holds(
        &workspace.read("log"),
        &["[--][origin][git@h.test:o/r --x]", "[--][git@h.test:o/r --x][a --b]"],
    );
    workspace.write("log", "");
    assert_holds(
        &workspace.fetching(&["build", "git@h.test:o/r?ref=--all"]).failure(),
        &["cannot start with `-`"],
    );
    assert_eq!(workspace.read("log"), "");
}

#[test]
fn a_missing_git_is_named() {
    let workspace = Workspace::new("\n-- kustomization.yaml\nresources: ['file:///repo//base']");
    let error = Output::of(workspace.isolated(&["build"]).env("PATH", workspace.path("bin"))).failure();
    assert_holds(&error, &["cannot run `git`: it is not installed", "kustomization.yaml:1:13"]);
    workspace.assert_tidy();
}

#[test]
fn local_paths_that_look_like_urls_are_read() {
    let workspace = Workspace::new("\n-- app/lib@v2/a/b/kustomization.yaml\nresources: []");
    workspace.write("app/github.com/o/r/account.yaml", account("web"));
    workspace.fake_git("exit 1");
    assert_eq!(
        workspace.build_app("resources: [github.com/o/r/account.yaml, lib@v2/a/b]").success(),
        account("web")
    );
}
