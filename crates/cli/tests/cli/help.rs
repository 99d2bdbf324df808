//! Help, completion and man pages, under both of the binary's names.

use crate::support::Workspace;

/// The subcommands that a help text lists.
fn commands(help: &str) -> Vec<&str> {
    let listed =
        help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let names =
        listed.filter(|line| !line.starts_with("   ")).filter_map(|line| line.split_whitespace().next());
    names.filter(|name| *name != "help").collect()
}

#[test]
fn with_no_arguments_it_prints_help_and_succeeds() {
    assert!(commands(&Workspace::new("").run(&[]).success()).contains(&"build"));
}

#[cfg(unix)]
#[test]
fn every_command_has_examples_under_the_name_that_was_called() {
    let workspace = Workspace::new("");
    let top = workspace.run_as("kustomize", &["--help"]).success();
    assert!(commands(&top).len() > 4, "{top}");
    for command in commands(&top) {
        let help = workspace.run_as("kustomize", &["help", command]).success();
        assert!(help.contains(&format!("Usage: kustomize {command}")), "{help}");
        let (_, examples) =
            help.split_once("Examples:").unwrap_or_else(|| panic!("{command} has no examples"));
        assert!(examples.contains(" kustomize ") && !examples.contains(" krustomize "), "{help}");
    }
}

#[cfg(unix)]
#[test]
fn completion_is_registered_for_the_name_that_was_called() {
    let workspace = Workspace::new("");
    for name in ["krustomize", "kustomize"] {
        for (shell, registration) in [
            ("bash", format!("-o default {name}\n")),
            ("zsh", format!("#compdef {name}\n")),
            ("fish", format!("complete -c {name} ")),
            ("powershell", format!("-CommandName '{name}'")),
        ] {
            let script = workspace.run_as(name, &["completion", shell]).success();
            assert!(script.contains(&registration) && script.contains("load-restrictor"), "{shell}");
        }
    }
}

#[cfg(unix)]
#[test]
#[ignore = "needs bash"]
fn bash_completes_through_a_link() {
    let workspace = Workspace::new("");
    workspace.write("script", workspace.run_as("kustomize", &["completion", "bash"]).success());
    let ask = "source ./script; COMP_WORDS=(kustomize build --load); COMP_CWORD=2
               _kustomize kustomize --load build; echo $COMPREPLY";
    let mut bash = std::process::Command::new("bash");
    let reply = crate::support::Output::of(bash.current_dir(workspace.path("")).args(["-c", ask]));
    assert_eq!(reply.success(), "--load-restrictor\n");
}

#[test]
fn each_command_has_a_man_page_with_its_examples() {
    let workspace = Workspace::new("");
    workspace.run(&["man", "share/man1"]).success();
    for command in commands(&workspace.run(&["--help"]).success()) {
        let page = workspace.read(&format!("share/man1/krustomize-{command}.1"));
        assert!(page.contains(".SH EXAMPLES\n.nf\n"), "{page}");
    }
    assert!(workspace.read("share/man1/krustomize-cfg-tree.1").contains("graph\\-structure"));
    assert!(workspace.read("share/man1/krustomize.1").contains("krustomize\\-build(1)"));
}
