//! The credentials in a URL reach its server, and no message.

use super::account;
use super::files::SITE;
use super::server::Server;
use crate::programs::assert_holds;
use crate::support::Workspace;

#[test]
fn the_server_gets_them() {
    let workspace = Workspace::new(SITE);
    let server = Server::start(workspace.path("www"));
    let url = server.url.replace("://", "://me:p%40ss@");
    assert_eq!(
        workspace.build_app(&format!("resources: ['{url}/moved/account.yaml?token=t']")).success(),
        account("site")
    );
    let requests = server.requests();
    assert_holds(&requests[0], &["?token=t ", "Basic bWU6cEBzcw=="]);
    assert_holds(&requests[1], &["Basic bWU6cEBzcw=="]);
}

#[test]
fn no_message_has_them() {
    let workspace = Workspace::new(SITE);
    workspace.fake_git(r#"case "$*" in *fetch*) echo "fatal: $*" >&2; echo "remote: bad $*" | sed 's|://| |' >&2; exit 128;; esac"#);
    let server = Server::start(workspace.path("www"));
    let login = server.url.replace("://", "://me:hunter2@");
    let urls = [
        format!("{login}/org/repo//base?ref=v1"),
        format!("{login}/broken.yaml"),
        format!("{}/org/repo", server.url.replace("://", "://hunter2@")),
        format!("{}/gone.yaml?private_token=hunter2", server.url),
        "ssh://me:hunter2@h.test/org/repo".to_owned(),
        "ftp://me:hunter2@h.test/file".to_owned(),
        format!("ftp://me:{}@h.test/file", "hunter2".repeat(50)),
    ];
    let fields = [
        "resources: ['URL']",
        "components: ['URL']",
        "patches: [path: 'URL']",
        "resource: ['URL']",
        "resources: ['URL",
    ];
    for (url, field) in urls.iter().flat_map(|url| fields.map(|field| (url, field))) {
        workspace.write("kustomization.yaml", field.replace("URL", url));
        for format in ["human", "json"] {
            let error = workspace.fetching(&["build", "--message-format", format]).failure();
            assert!(error.contains("kustomization.yaml") && !error.contains("hunter2"), "{error}");
        }
    }
    let error = workspace.fetching(&["build", &urls[0], &urls[2], "--output", "out"]).failure();
    assert!(error.contains("build it alone") && !error.contains("hunter2"), "{error}");
    for (url, command) in urls.iter().flat_map(|url| [(url, "build"), (url, "localize")]) {
        let error = workspace.fetching(&[command, url]).failure();
        assert!(!error.contains("hunter2"), "{error}");
    }
}
