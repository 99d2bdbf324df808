//! How the file is found and written.

use std::fs;

use krustomize_edit::Editor;

use crate::{Project, add, check, namespace};

#[test]
fn line_ends_and_the_missing_last_one_survive() {
    check("resources:\r\n- a\r\n", &add("b"), "resources:\r\n- a\r\n- b\r\n");
    check("resources:\r- a", &add("b"), "resources:\r- a\r- b");
    check(
        "# unix\nresources:\r\n- a\r\nbases: []\n",
        &add("b"),
        "# unix\nresources:\r\n- a\r\n- b\r\nbases: []\n",
    );
}

#[test]
fn the_encoding_and_its_mark_survive() {
    let encodings: [fn(&str) -> Vec<u8>; 3] = [
        |text| text.bytes().collect(),
        |text| text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    for encode in encodings {
        let project = Project::new(encode("\u{feff}namespace: a # é😀\r\n"));
        project.edit(&namespace("b")).unwrap();
        assert_eq!(fs::read(project.path()).unwrap(), encode("\u{feff}namespace: b # é😀\r\n"));
    }
}

#[test]
fn a_file_that_cannot_be_read_is_refused() {
    assert!(Project::new(b"namespace: a # \xe9\n").refusal(&add("a")).contains("UTF-8"));
    assert!(Project::new("resources: [a\n").refusal(&add("a")).contains("invalid YAML"));
}

#[test]
fn a_file_that_is_not_a_map_is_refused_with_its_place() {
    let message = Project::new("# list\n- a\n").refusal(&add("a"));
    assert_eq!(message, "kustomization.yaml:2:1: expected a map, but this is a list");
}

#[test]
fn there_must_be_exactly_one_kustomization() {
    let project = Project::new("").with("Kustomization", "namespace: a\n");
    assert!(project.refusal(&add("a")).contains("several kustomizations"));
    assert!(Editor::create(&project.directory()).is_err());

    fs::remove_file(project.path()).unwrap();
    project.edit(&namespace("b")).unwrap();
    assert_eq!(fs::read_to_string(project.directory().join("Kustomization")).unwrap(), "namespace: b\n");
}

#[cfg(unix)]
#[test]
fn a_link_stays_a_link_and_its_target_keeps_its_mode() {
    use std::os::unix::fs::{PermissionsExt as _, symlink};

    let project = Project::new("").with("shared/k.yaml", "namespace: a\n");
    let target = project.directory().join("shared/k.yaml");
    fs::set_permissions(&target, fs::Permissions::from_mode(0o640)).unwrap();
    fs::remove_file(project.path()).unwrap();
    symlink("shared/k.yaml", project.path()).unwrap();

    project.edit(&namespace("b")).unwrap();
    assert!(project.path().is_symlink());
    assert_eq!(fs::read_to_string(&target).unwrap(), "namespace: b\n");
    assert_eq!(target.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    assert_eq!(fs::read_dir(target.parent().unwrap()).unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn an_edit_that_changes_nothing_does_not_write() {
    use std::os::unix::fs::MetadataExt as _;

    let project = Project::new("namespace: 'a'\n");
    let inode = project.path().metadata().unwrap().ino();
    project.edit(&namespace("a")).unwrap();
    assert_eq!(project.path().metadata().unwrap().ino(), inode);
}

#[cfg(unix)]
#[test]
fn concurrent_edits_all_arrive() {
    let project = &Project::new("resources: []\n");
    std::thread::scope(|scope| {
        for number in 0..8 {
            scope.spawn(move || project.edit(&add(&format!("r{number}"))).unwrap());
        }
    });
    assert_eq!(project.text().matches("\n- r").count(), 8);
}
