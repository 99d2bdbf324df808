//! Exec plugins: programs in the plugin home that read and print plain YAML.

use std::path::{Component, Path, PathBuf};
use std::process::Command;

use krustomize_build::Reader;
use krustomize_core::{Diagnostic, Id, Result, Sink};
use krustomize_kustomization::{Fields, Parser, Strictness};
use krustomize_program::{Scratch, failed};
use krustomize_yaml::{Node, Span, to_yaml};

use crate::Plugins;

/// Linux refuses to start a program with a longer variable, its name included.
const MAX_VARIABLE: usize = (128 << 10) - 32;

pub(crate) struct ExecPlugin {
    path: PathBuf,
    /// The path as messages show it.
    pub(crate) name: String,
    span: Span,
    arguments: Vec<String>,
}

impl ExecPlugin {
    pub(crate) fn find(config: &Node, plugins: &Plugins, reader: Reader) -> Result<Self> {
        let (id, span) = (Id::of(config), config.span);
        let below: PathBuf = [id.group(), id.version(), &id.kind.to_lowercase(), &id.kind].iter().collect();
        if !below.components().all(|part| matches!(part, Component::Normal(_))) {
            return Err(Diagnostic::error(span, "this `apiVersion` or `kind` leads out of the plugin home"));
        }
        let absent = || Diagnostic::error(span, format!("there is no plugin for {id}"));
        let Some(path) = plugins.home.as_ref().map(|plugins| plugins.join(&below)) else {
            let help =
                format!("put it at `{}`", Path::new("~/.config/kustomize/plugin").join(below).display());
            return Err(absent().with_help(help + ", or set `KUSTOMIZE_PLUGIN_HOME`"));
        };
        let name = reader.loader.display(&path);
        if path.exists() {
            let arguments = arguments(config, reader)?;
            Ok(Self { path, name, span, arguments })
        } else if path.with_added_extension("so").exists() {
            Err(Diagnostic::error(span, format!("`{name}.so` is a Go plugin, which only kustomize can load"))
                .with_help("rewrite it as an exec plugin or a KRM function"))
        } else {
            Err(absent().with_help(format!("put it at `{name}`")))
        }
    }

    pub(crate) fn run(
        &self,
        plugins: &Plugins,
        directory: &Path,
        config: &Node,
        stdin: &str,
    ) -> Result<Vec<u8>> {
        let (config, scratch) = (to_yaml(config), Scratch::new(&*plugins.programs, self.span)?);
        let mut command = Command::new(&self.path);
        command.arg(scratch.write("config.yaml", config.as_bytes())?).args(&self.arguments);
        command.current_dir(directory).env("KUSTOMIZE_PLUGIN_CONFIG_ROOT", directory);
        if config.len() <= MAX_VARIABLE {
            command.env("KUSTOMIZE_PLUGIN_CONFIG_STRING", &config);
        }
        let output = plugins.call(&mut command, stdin, &self.name, self.span)?;
        if !output.status.success() {
            return Err(failed(self.span, &self.name, &output, &String::from_utf8_lossy(&output.stderr)));
        }
        Ok(output.stdout)
    }
}

fn arguments(config: &Node, reader: Reader) -> Result<Vec<String>> {
    let read = |fields: &mut Fields| (fields.word("argsOneLiner"), fields.word("argsFromFile"));
    let (line, file) = Parser::parse(config, Strictness::Lenient, &Sink::default(), read)?;
    let unclosed = || Diagnostic::error(line.span, "`argsOneLiner` ends inside quotes");
    let mut arguments = split_words(&line).ok_or_else(unclosed)?;
    if let Some(entry) = file.non_empty() {
        let source = reader.loader.text(&reader.file(&entry)?, &Sink::default())?;
        arguments.extend(
            source
                .text()
                .lines()
                .map(|line| line.trim_start_matches(' '))
                .filter(|line| !line.is_empty())
                .map(Into::into),
        );
    }
    Ok(arguments)
}

/// Splits `line` as kustomize does, or gives nothing if a quote is left open.
///
/// Unlike in a shell, a backslash escapes any character between double quotes too, `#` ends the whole
/// text even in the middle of a word, and an empty pair of quotes is no word.
fn split_words(line: &str) -> Option<Vec<String>> {
    let (mut words, mut word, mut quote) = (Vec::new(), String::new(), None);
    let mut characters = line.chars();
    while let Some(character) = characters.next() {
        match (quote, character) {
            (Some(open), _) if character == open => quote = None,
            (None | Some('"'), '\\') => word.extend(characters.next()),
            (None, '"' | '\'') => quote = Some(character),
            (None, '#') => break,
            (None, _) if character.is_whitespace() => words.push(std::mem::take(&mut word)),
            _ => word.push(character),
        }
    }
    words.push(word);
    words.retain(|word| !word.is_empty());
    quote.is_none().then_some(words)
}
