//! What the settings of plugins can take from this machine.

use std::path::PathBuf;

/// The first of kustomize's places for plugins that exists, for [`Plugins::home`](crate::Plugins::home).
pub fn find_home() -> Option<PathBuf> {
    let variable = |name| std::env::var_os(name).map(PathBuf::from);
    let home = std::env::home_dir();
    let parents = [variable("XDG_CONFIG_HOME"), home.as_ref().map(|home| home.join(".config")), home];
    let usual = parents.into_iter().flatten().map(|parent| parent.join("kustomize/plugin"));
    let found = variable("KUSTOMIZE_PLUGIN_HOME").into_iter().chain(usual).find(|path| path.is_dir());
    std::path::absolute(found?).ok()
}

/// This process's user and group, for [`Plugins::user`](crate::Plugins::user).
///
/// The standard library has no `getuid`, but a new pipe belongs to the process that made it.
#[cfg(unix)]
pub fn current_user() -> Option<String> {
    use std::os::fd::OwnedFd;
    use std::os::unix::fs::MetadataExt;

    let (pipe, _) = std::io::pipe().ok()?;
    let owner = std::fs::File::from(OwnedFd::from(pipe)).metadata().ok()?;
    Some(format!("{}:{}", owner.uid(), owner.gid()))
}

/// Only Unix has such numbers.
#[cfg(not(unix))]
pub fn current_user() -> Option<String> {
    None
}
