//! Functions that run in a container, through `docker`.

use std::path::Path;
use std::process::Command;
use std::str::FromStr;

use krustomize_core::path::join;
use krustomize_core::{Diagnostic, Result, Setting};
use krustomize_kustomization::{Fields, Word};

use crate::Plugins;
use crate::environment::Environment;

/// Storage that a container sees. It is parsed from text such as `type=bind,src=data,dst=/data,rw=true`.
#[derive(Clone, Debug, Default)]
pub struct Mount {
    kind: String,
    source: String,
    target: String,
    writable: bool,
}

impl FromStr for Mount {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut mount = Self::default();
        for (key, value) in text.split(',').filter_map(|part| part.split_once('=')) {
            match key {
                "type" => mount.kind = value.into(),
                "src" | "source" => mount.source = value.into(),
                "dst" | "target" => mount.target = value.into(),
                "rw" => mount.writable = value == "true",
                _ => {}
            }
        }
        if mount.kind.is_empty() || mount.target.is_empty() {
            return Err("expected `type=TYPE,src=PATH,dst=PATH`".to_owned());
        }
        Ok(mount)
    }
}

impl Mount {
    fn read(fields: &mut Fields) -> Self {
        let [kind, source, target] = [fields.word("type"), fields.word("src"), fields.word("dst")];
        if let Some(word) = [&kind, &source, &target].into_iter().find(|word| splits(word)) {
            fields
                .refuse(Diagnostic::error(word.span, "docker would read this as several options of a mount"));
        }
        let path = join(Path::new(""), source.as_str().as_ref());
        if path.has_root() || path.starts_with("..") {
            let error =
                Diagnostic::error(source.span, "a mount must be in or below the kustomization's directory");
            fields.refuse(error.with_help("give a relative path").needs(Setting::Mounts));
        }
        let [kind, source, target] = [kind, source, target].map(|word| word.to_string());
        Self { kind, source, target, writable: fields.flag("rw") }
    }

    /// Docker follows links, so a path that stays inside as text may still lead anywhere.
    fn links_out_of(&self, directory: &Path) -> bool {
        let source = join(directory, self.source.as_ref());
        let nearest = source.ancestors().find(|path| path.symlink_metadata().is_ok());
        nearest.is_some_and(|path| !path.canonicalize().is_ok_and(|real| real.starts_with(directory)))
    }

    fn argument(&self, directory: &Path) -> Option<String> {
        let source = join(directory, self.source.as_ref()).to_string_lossy().into_owned();
        let mode = if self.writable { "" } else { ",readonly" };
        (!splits(&source)).then(|| format!("type={},source={source},target={}{mode}", self.kind, self.target))
    }
}

/// Docker reads a mount as a line of CSV.
fn splits(text: &str) -> bool {
    text.contains([',', '"', '\n', '\r'])
}

#[derive(Default)]
pub(crate) struct Container {
    pub(crate) image: Word,
    network: bool,
    mounts: Vec<Mount>,
    env: Vec<Word>,
}

impl Container {
    pub(crate) fn of(image: Word) -> Self {
        Self { image, ..Self::default() }
    }

    pub(crate) fn read(fields: &mut Fields) -> Self {
        Self {
            image: fields.word("image"),
            network: fields.flag("network"),
            mounts: fields.maps("mounts", Mount::read),
            env: fields.words("envs"),
        }
    }

    pub(crate) fn command(&self, plugins: &Plugins, directory: &Path) -> Result<Command> {
        let error = |message: &str| Diagnostic::error(self.image.span, message);
        if self.image.starts_with('-') {
            return Err(error("this starts with `-`, so docker would take it for an option"));
        }
        if self.network && !plugins.network {
            return Err(error("this function asks for the network").needs(Setting::Network));
        }
        if self.mounts.iter().any(|mount| mount.links_out_of(directory)) {
            return Err(error("a mount of this function links out of the kustomization's directory")
                .needs(Setting::Mounts));
        }
        let mut command = Command::new("docker");
        command.args(["run", "--rm", "-i", "-a", "STDIN", "-a", "STDOUT", "-a", "STDERR"]);
        command.args(["--network", if self.network { "host" } else { "none" }]);
        command.args(["--user", &plugins.user, "--security-opt=no-new-privileges"]);
        for mount in self.mounts.iter().chain(&plugins.mounts) {
            let unfit = || error("docker cannot mount a path that holds a comma or a quote");
            command.arg("--mount").arg(mount.argument(directory).ok_or_else(unfit)?);
        }
        let mut environment = Environment::new(&self.env, plugins);
        for key in ["LOG_TO_STDERR", "STRUCTURED_RESULTS"] {
            if !environment.passed.contains(&key) {
                environment.set.entry(key).or_insert("true");
            }
        }
        let set = environment.set.iter().map(|(key, value)| format!("{key}={value}"));
        for variable in set.chain(environment.passed.iter().map(|&key| key.to_owned())) {
            command.arg("-e").arg(variable);
        }
        command.arg(self.image.as_str());
        Ok(command)
    }
}
