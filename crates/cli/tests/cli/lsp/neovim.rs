//! Every feature through a real editor, with the settings that the manual gives for it.

use std::path::Path;
use std::process::Command;

use super::actions::commit_all;
use super::{FLEET, SHOP};
use crate::support::{BINARY, Output, Workspace, repository};

#[test]
#[ignore = "needs nvim and git"]
fn neovim_drives_every_feature() {
    let files = Workspace::new(&format!("{SHOP}{FLEET}"));
    commit_all(&files);
    let home = tempfile::tempdir().unwrap();
    let binaries = Path::new(BINARY).parent().unwrap().display();
    let mut nvim = Command::new("nvim");
    nvim.current_dir(files.path("")).env("PATH", format!("{binaries}:{}", std::env::var("PATH").unwrap()));
    nvim.env("XDG_STATE_HOME", home.path()).env("XDG_CACHE_HOME", home.path()).args([
        "--clean",
        "--headless",
        "-l",
    ]);
    let output = Output::of(nvim.arg(repository().join("editors/nvim/test.lua")));
    assert_eq!(output.status, 0, "{}", output.stderr);
    assert_eq!(output.stdout.lines().filter(|line| line.starts_with("ok ")).count(), 9, "{}", output.stdout);
}
