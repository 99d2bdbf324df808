//! Schemas over HTTP.

use super::server::Server;
use crate::check::briefs;
use crate::check::schemas::{APP, FOUND, SCHEMA};
use crate::support::Workspace;

fn served() -> (Workspace, Server) {
    let workspace = Workspace::new(APP);
    workspace.write("www/tools.example.com/widget_v1.json", SCHEMA);
    let server = Server::start(workspace.path("www"));
    (workspace, server)
}

#[test]
fn a_catalogue_is_fetched_once_and_then_serves_offline() {
    let (workspace, server) = served();
    workspace.write("app/kustomization.yaml", "resources: [widget.yaml, gadget.yaml]\n");
    workspace.write("app/gadget.yaml", workspace.read("app/widget.yaml").replace("Widget", "Gadget"));
    let catalogue =
        format!("{}/{{{{.Group}}}}/{{{{.ResourceKind}}}}_{{{{.ResourceAPIVersion}}}}.json", server.url);
    let check =
        |flags: &str| briefs(&workspace, &format!("check app --cache-dir cache --crd {catalogue}{flags}"));

    let found = check(" --offline");
    assert!(
        matches!(&found[..], [one] if one.ends_with("this run is offline, and they are not cached")),
        "{found:?}"
    );
    assert_eq!(server.requests().len(), 0);
    for flags in ["", "", " --offline"] {
        assert_eq!(check(flags), [FOUND]);
    }
    // That it has no Gadget is remembered too.
    assert_eq!(server.requests().len(), 2);
    assert!(workspace.run(&["cache", "--cache-dir", "cache"]).success().contains("Schemas: 2 ("));
    workspace.run(&["cache", "clean", "--cache-dir", "cache"]).success();
    assert_ne!(check(" --offline"), [FOUND]);
}

#[test]
fn a_schema_that_a_file_names_is_fetched_only_on_request() {
    let (workspace, server) = served();
    let line = format!("# yaml-language-server: $schema={}/tools.example.com/widget_v1.json", server.url);
    workspace.write("app/widget.yaml", format!("{line}\n{}", workspace.read("app/widget.yaml")));
    assert_eq!(briefs(&workspace, "check app --no-cache"), [""; 0]);
    assert_eq!(server.requests().len(), 0);
    let found = [FOUND.replace(":4", ":5")];
    assert_eq!(briefs(&workspace, "check app --no-cache --fetch-schemas"), found);
    workspace.write("krustomize.toml", "fetch-schemas = true\n");
    assert_eq!(briefs(&workspace, "check app --no-cache"), found);
}

#[test]
fn neither_a_password_nor_what_is_no_schema_is_shown() {
    let (workspace, server) = served();
    workspace.write("www/tools.example.com/widget_v1.json", "token: [hunter2\n");
    let catalogue = server.url.replace("://", "://me:hunter2@");
    let output = workspace.run(&["check", "app", "--no-cache", "--crd", &catalogue]);
    assert!(
        output.stdout.contains("is not a JSON schema") && !output.stdout.contains("hunter2"),
        "{output:?}"
    );
}
