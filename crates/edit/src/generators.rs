//! `configMapGenerator` and `secretGenerator`.

use krustomize_build::{Engine, Options};
use krustomize_core::Setting;
use krustomize_kustomization::{DataKind, FileSource, Kustomization, Word};
use krustomize_yaml::{Node, Span, to_yaml};

use crate::fields::{self, string, text_of};
use crate::trial::Trial;
use crate::{Diagnostic, Editor, Result, glob};

/// What a generator makes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant is its kind")]
pub enum GeneratorKind {
    ConfigMap,
    Secret,
}

impl GeneratorKind {
    fn data_kind(self) -> DataKind {
        match self {
            Self::ConfigMap => DataKind::ConfigMap,
            Self::Secret => DataKind::Secret,
        }
    }

    fn field(self) -> &'static str {
        match self {
            Self::ConfigMap => "configMapGenerator",
            Self::Secret => "secretGenerator",
        }
    }
}

/// Which generator is meant.
#[derive(Clone, Copy, Debug)]
pub struct Generator<'a> {
    kind: GeneratorKind,
    name: &'a str,
    namespace: &'a str,
}

impl<'a> Generator<'a> {
    /// The generator of this name. An empty namespace and `default` are the same.
    pub fn new(kind: GeneratorKind, name: &'a str, namespace: &'a str) -> Self {
        Self { kind, name, namespace }
    }

    /// The index of each entry of its field that has its name and namespace.
    fn positions(self, kustomization: &Kustomization) -> Vec<usize> {
        let is_default = |namespace: &str| matches!(namespace, "" | "default");
        let entries =
            kustomization.data_generators.iter().filter(|entry| entry.kind == self.kind.data_kind());
        let mut positions = Vec::new();
        for (at, entry) in entries.enumerate() {
            let same_namespace = entry.namespace.as_str() == self.namespace
                || (is_default(&entry.namespace) && is_default(self.namespace));
            if entry.name.as_str() == self.name && same_namespace {
                positions.push(at);
            }
        }
        positions
    }

    fn not_found_message(self) -> String {
        let namespace = if self.namespace.is_empty() { "default" } else { self.namespace };
        format!("`{}` has no `{}` in namespace `{namespace}`", self.kind.field(), self.name)
    }
}

/// What [`Editor::add_generator`] adds. What is empty is not written.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct GeneratorSources {
    /// Each `key=value`.
    pub literals: Vec<String>,
    /// Each a file pattern, or `key=` and a pattern that matches one file.
    pub files: Vec<String>,
    /// A file of `key=value` lines.
    pub env_file: String,
    /// `create`, `merge` or `replace`.
    pub behavior: String,
    /// The type of a new Secret.
    pub secret_type: String,
    /// Whether to leave the hash off the name.
    pub disable_name_suffix_hash: bool,
}

impl Editor {
    /// Adds sources to a generator, which is made if there is none. Its files must be readable, and
    /// its keys distinct.
    pub fn add_generator(&mut self, generator: Generator, sources: &GeneratorSources) -> Result<()> {
        let files = self.expand_files(&sources.files)?;
        let envs = if sources.env_file.is_empty() { Vec::new() } else { vec![sources.env_file.clone()] };
        let has_keys = !files.is_empty() || !sources.literals.is_empty();
        if !has_keys && envs.is_empty() {
            return Err(Diagnostic::unplaced("a generator needs a literal, a file or an env file")
                .needs(Setting::EditDataSources));
        }
        if has_keys && !envs.is_empty() {
            return Err(Diagnostic::unplaced("an env file cannot be added together with literals or files")
                .needs(Setting::EditDataSources));
        }
        if !matches!(&*sources.behavior, "" | "create" | "merge" | "replace") {
            return Err(Diagnostic::unplaced("the behavior must be `create`, `merge` or `replace`"));
        }
        for literal in &sources.literals {
            literal_key(literal)?;
        }

        let found = generator.positions(&self.kustomization()).first().copied();
        let list = fields::list(&mut self.tree, generator.kind.field())?;
        let at = found.unwrap_or_else(|| {
            let Generator { name, namespace, .. } = generator;
            list.push(fields::strings([
                ("name", name),
                ("namespace", namespace),
                ("type", &sources.secret_type),
            ]));
            list.len() - 1
        });
        let entry = &mut list.items_mut()[at];
        if !sources.behavior.is_empty() {
            fields::set_text(entry, "behavior", &sources.behavior)?;
        }
        for (field, values) in [("literals", &sources.literals), ("files", &files), ("envs", &envs)] {
            for value in values {
                fields::push(entry, field, string(value))?;
            }
        }
        if sources.disable_name_suffix_hash {
            *fields::get_or_add(fields::get_or_add(entry, "options")?, "disableNameSuffixHash")? =
                fields::true_value();
        }
        let entry = entry.clone();
        self.check_generator(generator, entry)
    }

    /// Changes the values of literals that a generator has, and its namespace unless `new_namespace` is empty.
    pub fn set_generator(
        &mut self,
        generator: Generator,
        literals: &[String],
        new_namespace: &str,
    ) -> Result<()> {
        if literals.is_empty() && new_namespace.is_empty() {
            return Err(Diagnostic::unplaced("there is nothing to set: give a literal or a new namespace")
                .needs(Setting::EditDataChanges));
        }
        let Some(&at) = generator.positions(&self.kustomization()).first() else {
            return Err(Diagnostic::unplaced(generator.not_found_message()));
        };
        let entry = &mut fields::list(&mut self.tree, generator.kind.field())?.items_mut()[at];
        for literal in literals {
            let key = literal_key(literal)?;
            let has_key = |item: &&mut Node| literal_key(text_of(item)).is_ok_and(|own| own == key);
            let Some(item) = fields::list(entry, "literals")?.items_mut().iter_mut().find(has_key) else {
                let error =
                    Diagnostic::unplaced(format!("`{}` has no literal with the key `{key}`", generator.name));
                return Err(error.with_help("`edit add` adds a key"));
            };
            item.value = string(literal).value;
        }
        if !new_namespace.is_empty() {
            fields::set_text(entry, "namespace", new_namespace)?;
        }
        let entry = entry.clone();
        self.check_generator(generator, entry)
    }

    /// Removes generators, at least one of which must exist.
    pub fn remove_generators(&mut self, generators: &[Generator]) -> Result<()> {
        let kustomization = self.kustomization();
        let absent = generators.iter().filter(|generator| generator.positions(&kustomization).is_empty());
        let missing: Vec<_> = absent.map(|generator| generator.not_found_message()).collect();
        if missing.len() == generators.len() {
            return Err(Diagnostic::unplaced(missing.join("; ")));
        }
        self.notices.extend(missing);
        for generator in generators {
            let field = generator.kind.field();
            for at in generator.positions(&self.kustomization()).into_iter().rev() {
                let list = fields::list(&mut self.tree, field)?;
                list.remove(at);
                if list.is_empty() {
                    fields::remove(&mut self.tree, field);
                }
            }
        }
        Ok(())
    }

    fn expand_files(&mut self, sources: &[String]) -> Result<Vec<String>> {
        let mut files = Vec::new();
        for source in sources {
            // As in kustomize, an empty key is the same as none.
            let source = Word::new(source.strip_prefix('=').unwrap_or(source), Span::NONE);
            let FileSource { key, path: pattern } = FileSource::parse(&source)?;
            let has_key = pattern != source;
            match glob::expand(&self.dir, &pattern)?.as_slice() {
                [] if !has_key => self.notices.push(format!("no file matches `{pattern}`")),
                matches if !has_key => files.extend_from_slice(matches),
                [file] => files.push(format!("{key}={file}")),
                matches => {
                    // The path is not repeated, since it may be a Secret's literal that was given as a file.
                    let message =
                        format!("the key `{key}` needs one file, but its path matches {}", matches.len());
                    return Err(Diagnostic::unplaced(message));
                }
            }
        }
        Ok(files)
    }

    /// Runs the generator by itself, with nothing to merge into.
    fn check_generator(&self, generator: Generator, mut entry: Node) -> Result<()> {
        fields::remove(&mut entry, "behavior");
        let alone = Node::map([(generator.kind.field(), Node::list([entry], Span::NONE))], Span::NONE);
        let make_engine = |files| Engine::new(files, Options::default());
        if let Err(error) = Trial::new(&self.dir, self.file_name, to_yaml(&alone), &make_engine)?.build() {
            // The error's place is left out, since it is in a text that the user never sees.
            return Err(Diagnostic::unplaced(format!(
                "cannot generate `{}`: {}",
                generator.name,
                error.message()
            )));
        }
        Ok(())
    }
}

/// The message does not quote the literal, which may be a secret.
fn literal_key(literal: &str) -> Result<&str> {
    let key = literal.split_once('=').map(|(key, _)| key).filter(|key| !key.is_empty());
    key.ok_or_else(|| Diagnostic::unplaced("a literal must be written as key=value"))
}
