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
            Some(Setting::Offline) => {
                // This is a note, since the help may be about another way to read the entry.
                let note = "if the commit is in the cache, `--offline` uses it without asking the server";
                return diagnostic.needs(None).with_note(note);
            }
            // Only the warning has a code. The error is for an object that the whole cluster lacks.
            Some(Setting::FluxVariables) if diagnostic.code().is_some() => {
                "pass it or its variables with `--vars FILE`"
            }
            Some(Setting::FluxVariables) => {
                "if it is made by other means, pass it or its variables with `--vars FILE`"
            }
            Some(Setting::FluxCluster) => "name one of them with `--cluster DIR`",
            Some(Setting::FluxSourceRoot) => "if the repository's root is another, pass `--source-root DIR`",
            Some(Setting::FluxSource(id)) => &format!("pass `--local-sources {}=DIR`", id.slashed()),
            Some(Setting::EditForce) => "pass `--force` to overwrite it",
            Some(Setting::EditIgnoreAbsent) => "pass `--ignore-non-existence` to skip such keys",
            Some(Setting::EditNoVerify) => "`edit add resource --no-verify` adds a path that does not exist yet",
            Some(Setting::EditDataSources) => "pass `--from-literal` and `--from-file`, or else `--from-env-file`",
            Some(Setting::EditDataChanges) => "pass `--from-literal` or `--new-namespace`",
            Some(Setting::EditPatchText) => "pass one of `--path` and `--patch`",
        };
        diagnostic.with_help(help)
    })
}
