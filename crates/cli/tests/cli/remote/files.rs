//! Files over HTTP.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;

use super::account;
use super::server::Server;
use crate::programs::assert_holds;
use crate::support::{Output, Workspace};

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

pub(super) fn site() -> (Workspace, Server) {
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
        &Output::of(workspace.isolated(&["build"]).env("KRUSTOMIZE_OFFLINE", "1")).failure(),
        &["offline"],
    );
    assert_eq!(server.requests(), [""; 0]);
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).and_then(|()| encoder.finish()).expect("memory can be written")
}

#[test]
fn a_gzip_answer_is_unpacked_unless_it_is_cut_short_or_too_large() {
    let (workspace, server) = site();
    workspace.write("www/packed.yaml.head", "200 OK\r\nContent-Encoding: gzip");
    let build = |body: &[u8]| {
        workspace.write("www/packed.yaml", body);
        workspace.build_app(&format!("resources: ['{}/packed.yaml']", server.url))
    };
    let packed = gzip(account("packed").as_bytes());
    assert_eq!(build(&packed).success(), account("packed"));
    assert_holds(&server.requests()[0], &["accept-encoding: gzip"]);
    assert_holds(&build(&packed[..packed.len() - 4]).failure(), &["cannot download"]);
    assert_holds(&build(&gzip(&[0; 1 << 20]).repeat(257)).failure(), &["larger than 256 MB"]);
}

#[test]
fn a_redirect_may_be_relative_and_hold_a_space() {
    let (workspace, server) = site();
    workspace.write("www/my account.yaml", account("spaced"));
    workspace.write("www/v1/latest.yaml", "see elsewhere");
    for location in ["../my account.yaml", "/my account.yaml", &format!("{}/my account.yaml", server.url)] {
        workspace.write("www/v1/latest.yaml.head", format!("307 Temporary Redirect\r\nLocation: {location}"));
        let built = workspace.build_app(&format!("resources: ['{}/v1/latest.yaml']", server.url));
        assert_eq!(built.success(), account("spaced"));
    }
}
