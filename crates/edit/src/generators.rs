//! `configMapGenerator` and `secretGenerator`.

use krustomize_build::{Engine, Options};
use krustomize_yaml::{Node, Span, to_yaml};

use crate::fields::{self, string, text, text_of};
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

    fn is(self, entry: &Node) -> bool {
        let effective = |namespace| if namespace == "default" { "" } else { namespace };
        text(entry, "name") == self.name && effective(text(entry, "namespace")) == effective(self.namespace)
    }

    fn position(self, tree: &Node) -> Option<usize> {
        fields::items(tree, self.kind.field()).iter().position(|entry| self.is(entry))
    }

    fn missing(self) -> String {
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
        let envs = Vec::from_iter((!sources.env_file.is_empty()).then(|| sources.env_file.clone()));
        match (envs.is_empty(), files.is_empty() && sources.literals.is_empty()) {
            (true, true) => {
                return Err(Diagnostic::unplaced("expected --from-literal, --from-file or --from-env-file"));
            }
            (false, false) => {
                return Err(Diagnostic::unplaced(
                    "--from-env-file cannot be used with --from-literal or --from-file",
                ));
            }
            _ => {}
        }
        if !matches!(&*sources.behavior, "" | "create" | "merge" | "replace") {
            return Err(Diagnostic::unplaced("the behavior must be `create`, `merge` or `replace`"));
        }
        sources.literals.iter().try_for_each(|literal| literal_key(literal).map(drop))?;

        let found = generator.position(&self.tree);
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
            values.iter().try_for_each(|value| fields::push(entry, field, string(value)))?;
        }
        if sources.disable_name_suffix_hash {
            *fields::slot(fields::slot(entry, "options")?, "disableNameSuffixHash")? = fields::yes();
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
            return Err(Diagnostic::unplaced("expected --from-literal or --new-namespace"));
        }
        let at = generator.position(&self.tree).ok_or_else(|| Diagnostic::unplaced(generator.missing()))?;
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
        let absent = generators.iter().filter(|generator| generator.position(&self.tree).is_none());
        let missing: Vec<_> = absent.map(|generator| generator.missing()).collect();
        if missing.len() == generators.len() {
            return Err(Diagnostic::unplaced(missing.join("; ")));
        }
        self.notices.extend(missing);
        for generator in generators {
            fields::remove_items(&mut self.tree, generator.kind.field(), |entry| generator.is(entry))?;
        }
        Ok(())
    }

    fn expand_files(&mut self, sources: &[String]) -> Result<Vec<String>> {
        let mut files = Vec::new();
        for source in sources {
            let (key, pattern) = source.split_once('=').unwrap_or(("", source));
            match (key, glob::expand(&self.dir, pattern)?.as_slice()) {
                ("", []) => self.notices.push(format!("no file matches `{pattern}`")),
                ("", matches) => files.extend_from_slice(matches),
                (_, [file]) => files.push(format!("{key}={file}")),
                (_, matches) => {
                    // The path is not repeated, since it may be a Secret's literal under the wrong flag.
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
        // The place of a fault would be in a text that the user never sees.
        self.build_text(to_yaml(&alone), &|files| Engine::new(files, Options::default())).map(drop).map_err(
            |error| {
                Diagnostic::unplaced(format!("cannot generate `{}`: {}", generator.name, error.message()))
            },
        )
    }
}

/// The message does not quote the literal, which may be a secret.
fn literal_key(literal: &str) -> Result<&str> {
    let key = literal.split_once('=').map(|(key, _)| key).filter(|key| !key.is_empty());
    key.ok_or_else(|| Diagnostic::unplaced("a literal must be written as key=value"))
}
