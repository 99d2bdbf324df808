//! Findings as you type.

use serde_json::json;

use super::client::Editor;
use super::{FLEET, SHOP};

const NONE: [&str; 0] = [];

#[test]
fn a_fault_is_shown_on_the_line_that_caused_it_and_goes_with_it() {
    let mut editor = Editor::new(SHOP);
    assert_eq!(editor.findings(), NONE);
    editor.replace("prod/scale.yaml", "replicas: 5", "replica: 5");
    assert_eq!(editor.findings(), ["prod/scale.yaml:6 replica: unknown field `replica`"]);
    editor.replace("prod/scale.yaml", "replica: 5", "replicas: 6");
    assert_eq!(editor.findings(), NONE);

    editor.replace("dev/kustomization.yaml", "8080", "808080");
    assert_eq!(editor.findings(), ["dev/kustomization.yaml:10 808080: `port` must be between 1 and 65535"]);
    editor.notify(
        "textDocument/didClose",
        json!({ "textDocument": { "uri": editor.uri("dev/kustomization.yaml") } }),
    );
    assert_eq!(editor.findings(), NONE);
}

#[test]
fn a_fault_in_a_base_is_told_once_with_every_target() {
    let mut editor = Editor::new(SHOP);
    editor.replace("base/web.yaml", "image:", "imagePullPolicy: Allways\n        image:");
    assert_eq!(editor.findings().len(), 1);
    let message = editor.diagnostics("base/web.yaml")[0]["message"].as_str().unwrap();
    assert!(
        message.contains("\nhelp: did you mean `Always`?") && message.ends_with("\ntargets: dev, prod"),
        "{message}"
    );
}

#[test]
fn an_edit_shows_what_it_breaks_in_a_file_that_is_not_open() {
    let mut editor = Editor::new(SHOP);
    editor.replace("base/web.yaml", "name: web", "name: shop");
    assert_eq!(editor.findings(), ["prod/scale.yaml:4 web: no object matches this patch"]);
}

#[test]
fn a_broken_file_does_not_hide_the_faults_of_others() {
    let fault = "base/web.yaml:30 prot: unknown field `prot`";
    for (path, old, new) in [
        ("prod/scale.yaml", "replicas: 5", "replicas: [5"),
        ("base/kustomization.yaml", "- web.yaml", "- web.yaml\n- gone.yaml"),
        ("base/kustomization.yaml", "secretGenerator:", "namePre\nsecretGenerator:"),
    ] {
        for was_ever_right in [true, false] {
            let files = crate::support::Workspace::new(&SHOP.replace("- port: 80", "- {port: 80, prot: 1}"));
            std::fs::remove_dir_all(files.path("dev")).unwrap();
            let (good, broken) = (files.read(path), files.read(path).replace(old, new));
            files.write(path, &broken);
            let mut editor = Editor::with(files, |_| {});
            if was_ever_right {
                editor.set(path, &good);
                assert_eq!(editor.findings(), [fault]);
                editor.set(path, &broken);
            }
            let findings = editor.findings();
            assert!(findings.len() == 2 && findings.contains(&fault.to_owned()), "{new}: {findings:?}");
        }
    }
}

#[test]
fn places_count_utf16_whatever_the_line_ends() {
    for end in ["\n", "\r\n"] {
        let mut editor = Editor::new(SHOP);
        let text =
            editor.text("prod/scale.yaml").replace("spec:\n  replicas: 5", "spec: {x😀é: 1, replica: 5}");
        editor.set("prod/scale.yaml", &text.replace('\n', end));
        let faults = [
            "prod/scale.yaml:5 x😀é: unknown field `x😀é`",
            "prod/scale.yaml:5 replica: unknown field `replica`",
        ];
        assert_eq!(editor.findings(), faults);
    }
}

#[test]
fn a_change_on_disk_is_noticed_without_the_editor() {
    let mut editor = Editor::new(SHOP);
    assert_eq!(editor.findings(), NONE);
    editor.files.write("base/web.yaml", editor.text("base/web.yaml").replace("replicas: 1", "paused: 1"));
    editor
        .wait_for(|editor, _| editor.published().concat().starts_with("base/web.yaml:6 1: `paused` must be"));

    editor.files.write("new/kustomization.yaml", "resources: [gone.yaml]\n");
    editor.wait_for(|editor, _| {
        editor.published().iter().any(|one| one.ends_with("`gone.yaml` does not exist"))
    });
}

#[test]
fn a_base_outside_the_folder_is_watched_too() {
    let mut editor = Editor::new(SHOP);
    let [whole, overlay] = ["", "prod"].map(|path| json!({ "uri": editor.uri(path), "name": path }));
    editor.notify(
        "workspace/didChangeWorkspaceFolders",
        json!({ "event": { "removed": [whole], "added": [overlay] } }),
    );
    assert_eq!(
        editor.ask("definition", "prod/scale.yaml", "name: w|eb")[0]["uri"],
        editor.uri("base/web.yaml")
    );
    editor.files.write("base/web.yaml", editor.text("base/web.yaml").replace("name: web", "name: shop"));
    editor
        .wait_for(|editor, _| editor.published() == ["prod/scale.yaml:4 web: no object matches this patch"]);
}

#[test]
fn what_takes_the_whole_folder_comes_in_a_pause() {
    let mut editor = Editor::new(SHOP);
    editor.replace(
        "prod/kustomization.yaml",
        "patches:\n- path: scale.yaml\n",
        "# krustomize: allow unmatched\n",
    );
    editor.set("extra/kustomization.yaml", "kind: Component\nresources: [gone.yaml]\n");
    editor.wait_for(|editor, _| editor.published().len() == 3);
    let all = editor.published().join("\n");
    for part in [
        "`gone.yaml` does not exist",
        "there is no `unmatched` here to allow",
        "nothing includes `scale.yaml`",
    ] {
        assert!(all.contains(part), "{all}");
    }
}

#[test]
fn a_cluster_is_checked_as_a_whole() {
    let mut editor = Editor::new(FLEET);
    assert_eq!(editor.findings(), NONE);
    editor.replace("apps/site.yaml", "${domain}", "${domian}");
    editor.replace("argo/tools.yaml", "path: tools", "path: tool");
    let findings = editor.findings();
    assert!(findings[0].starts_with("apps/site.yaml:5 ") && findings[0].contains("`domian`"), "{findings:?}");
    assert!(findings[1].starts_with("argo/tools.yaml:9 tool: "), "{findings:?}");
}

#[test]
fn only_the_last_of_many_edits_need_be_answered() {
    let mut editor = Editor::new(SHOP);
    let text = editor.text("prod/scale.yaml");
    for number in 0..200 {
        editor.set("prod/scale.yaml", &format!("{text}  field{number}: 1\n"));
    }
    assert_eq!(editor.findings(), ["prod/scale.yaml:7 field199: unknown field `field199`"]);
    assert!(editor.received.iter().all(|message| !message.to_string().contains("cancelled")));
}
