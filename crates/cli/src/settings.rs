//! Names the flag for each setting that a library says would help.

use krustomize_core::{Diagnostic, Setting};

/// `diagnostic` with help that names the flag, if there is one that gets the user past it.
pub(crate) fn name_flag(diagnostic: Diagnostic) -> Diagnostic {
    diagnostic.map(|diagnostic| {
        let help = match diagnostic.setting() {
            None => return diagnostic,
            Some(Setting::Helm) => "to render them, pass `--enable-helm`",
            Some(Setting::HelmCommand) => "install helm 3 or 4, or name it with `--helm-command`",
            Some(Setting::Plugins) => "to run plugins, pass `--enable-alpha-plugins`; a builtin has `apiVersion: builtin`",
            Some(Setting::ExecFunctions) => "to run it, pass `--enable-exec`",
            Some(Setting::Network) => "to allow it, pass `--network`",
            Some(Setting::Mounts) => "give a relative path that stays in that directory, or pass `--mount`",
            Some(Setting::LoadRestrictor) => {
                "include a directory that has a kustomization, or pass `--load-restrictor LoadRestrictionsNone`"
            }
            Some(Setting::LocalizeScope) => "pass `--scope` with a directory that holds everything to copy",
        };
        diagnostic.with_help(help)
    })
}
