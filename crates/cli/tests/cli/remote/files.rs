//! Files over HTTP.

use super::account;
use super::server::Server;
use crate::programs::assert_holds;
use crate::support::{Outcome, Workspace};

pub(super) const SITE: &str = "
-- www/account.yaml
{apiVersion: v1, kind: ServiceAccount, metadata: {name: site}}
-- www/v1/patch.yaml
{apiVersion: v1, kind: ServiceAccount, metadata: {name: site, labels: {patched: 'yes'}}}
-- www/v1/settings.env
MODE=fast
-- www/v1/more/generator.yaml
{apiVersion: builtin, kind: ConfigMapGenerator, metadata: {name: made}, literals: [a=b]}
-- www/copy.yaml
source: {kind: ServiceAccount, name: site}
targets: [{select: {name: settings}, fieldPaths: [data.account], options: {create: true}}]
-- www/broken.yaml
kind: [
";

/// A kustomization that takes every kind of file from `site`.
pub(super) fn uses_site(site: &str) -> String {
    format!(
        "\
resources:
- {site}/moved/account.yaml # from the site
patches: [path: '{site}/v1/patch.yaml']
replacements: [path: '{site}/copy.yaml']
generators: ['{site}/v1/more/generator.yaml?ref=3']
configMapGenerator:
- name: settings
  envs: ['{site}/v1/settings.env']
  files: ['{site}/v1/settings.env', 'again={site}/v1/settings.env']
transformers:
- |
  apiVersion: builtin
  kind: PatchTransformer
  metadata: {{name: inline}}
  path: {site}/v1/patch.yaml
"
    )
}

fn site() -> (Workspace, Server) {
    let workspace = Workspace::new(SITE);
    workspace.fake_git("echo 'fatal: no repository' >&2; exit 128");
    let server = Server::start(workspace.path("www"));
    (workspace, server)
}

#[test]
fn every_kind_of_file_can_be_a_url_and_is_downloaded_once() {
    let (workspace, server) = site();
    let built = workspace.build_app(&uses_site(&server.url)).success();
    assert_holds(
        &built,
        &["patched: \"yes\"", "MODE: fast", "settings.env: |", "again: |", "account: site", "name: made-"],
    );
    assert_eq!(server.requests().len(), 6, "five files and a redirect");
}

#[test]
fn a_failed_download_gives_the_reason_and_the_entry() {
    let (workspace, server) = site();
    let failure =
        |rest: &str| workspace.build_app(&format!("resources: ['{}/{rest}']", server.url)).failure();
    assert_holds(
        &failure("v1/gone.yaml"),
        &["cannot download", "404 Not Found", "app/kustomization.yaml:1:13"],
    );
    assert_holds(&failure("org/gone"), &["fatal: no repository", "404 Not Found"]);
    assert_holds(&failure("broken.yaml"), &[&format!("{}/broken.yaml:", server.url)]);
    assert_holds(&failure("short.yaml"), &["cannot download"]);
    assert_holds(&failure("silent.yaml?timeout=200ms"), &["silent for 200ms"]);
    assert_holds(&failure(&format!("{}a.yaml", "moved/".repeat(11))), &["too many redirects"]);
}

#[test]
fn offline_nothing_is_asked_for() {
    let (workspace, server) = site();
    workspace.write("kustomization.yaml", uses_site(&server.url));
    assert_holds(
        &Outcome::of(workspace.isolated(&["build"]).env("KRUSTOMIZE_OFFLINE", "1")).failure(),
        &["offline"],
    );
    assert_eq!(server.requests(), [""; 0]);
}

#[test]
fn this_machine_is_reached_without_the_proxy() {
    let (workspace, server) = site();
    let proxy = Server::start(workspace.path("nothing"));
    workspace.write("kustomization.yaml", format!("resources: ['{}/account.yaml']", server.url));
    assert_eq!(
        Outcome::of(workspace.isolated(&["build"]).env("HTTP_PROXY", &proxy.url)).success(),
        account("site")
    );
    assert_eq!(proxy.requests(), [""; 0]);
}
