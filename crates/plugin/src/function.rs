//! KRM functions: programs that a config names in an annotation, and that read and print a `ResourceList`.

use std::path::Path;
use std::process::{Command, Output};

use krustomize_build::Loader;
use krustomize_core::{Code, Diagnostic, Result, Setting, Sink};
use krustomize_kustomization::{Fields, Parser, Strictness, Word};
use krustomize_program::{failed, with_words};
use krustomize_yaml::{Dialect, Node, Sources, Span, read};

use crate::Plugins;
use crate::container::Container;
use crate::environment::Environment;
use crate::resource_list::LIST_KIND;

pub(crate) const ANNOTATION: &str = "config.kubernetes.io/function";

#[derive(Default)]
pub(crate) struct Function {
    span: Span,
    container: Container,
    exec: Exec,
    /// Under `fn run`, the later functions run even if this one fails.
    pub(crate) defers_failure: bool,
}

#[derive(Default)]
struct Exec {
    path: Word,
    arguments: Vec<Word>,
    env: Vec<Word>,
}

impl Exec {
    fn read(fields: &mut Fields) -> Self {
        Self { path: fields.word("path"), arguments: fields.words("args"), env: fields.words("envs") }
    }

    fn command(&self, plugins: &Plugins, directory: &Path) -> Command {
        let path = Path::new(self.path.as_str());
        let on_path = !self.path.contains(std::path::is_separator);
        let mut command = Command::new(if on_path { path.to_owned() } else { directory.join(path) });
        command.args(self.arguments.iter().map(Word::as_str)).envs(Environment::new(&self.env, plugins).set);
        command
    }
}

impl Function {
    /// The function that `config` names, in today's way or in one of the three older ones.
    pub(crate) fn read(config: &Node, loader: &Loader) -> Result<Option<Self>> {
        let annotation = |key| {
            let node = config.at(&["metadata", "annotations", key])?;
            Word::new(node.text()?.clone(), node.span).non_empty()
        };
        let spec = match annotation(ANNOTATION).or_else(|| annotation("config.k8s.io/function")) {
            Some(text) => {
                let stream = read(&loader.sources().embed(text.span, &text), Dialect::Config)?;
                Some(stream.documents.into_iter().next().unwrap_or(Node::null(text.span)))
            }
            None => config.at(&["metadata", "configFn"]).cloned(),
        };
        let span = config.span;
        let Some(spec) = spec else {
            let of_image = |image| Self { span, container: Container::of(image), ..Self::default() };
            return Ok(annotation("config.kubernetes.io/container").map(of_image));
        };
        Parser::parse(&spec, Strictness::Strict, &Sink::default(), |fields| {
            Some(Self {
                span,
                container: fields.map("container", Container::read).unwrap_or_default(),
                exec: fields.map("exec", Exec::read).unwrap_or_default(),
                defers_failure: fields.flag("deferFailure"),
            })
        })
    }

    /// Its image or its path.
    pub(crate) fn name(&self) -> &str {
        if self.container.image.is_empty() { &self.exec.path } else { &self.container.image }
    }

    /// Runs the function in `directory`. Gives nothing, and warns, if it is skipped.
    pub(crate) fn run(
        &self,
        plugins: &Plugins,
        directory: &Path,
        input: &str,
        sink: &Sink,
    ) -> Result<Option<Output>> {
        let (mut command, program) = if !self.container.image.is_empty() {
            (self.container.command(plugins, directory)?, "docker")
        } else if !self.exec.path.is_empty() && plugins.exec_functions {
            (self.exec.command(plugins, directory), self.name())
        } else {
            sink.push(self.skipped());
            return Ok(None);
        };
        plugins.call(command.current_dir(directory), input, program, self.span).map(Some)
    }

    fn skipped(&self) -> Diagnostic {
        let warning = |message| Diagnostic::coded(Code::SkippedFunction, self.span, message);
        match self.name() {
            "" => warning("this function is skipped".to_owned())
                .with_help("give it `container.image` or `exec.path`"),
            name => warning(format!("the function `{name}` is skipped")).needs(Setting::ExecFunctions),
        }
    }

    /// What the function printed, or if it failed, an error with its stderr and its `results`.
    pub(crate) fn stdout(&self, output: Output) -> Result<Vec<u8>> {
        let is_bare = |list: &Node| {
            list.text_at(&["kind"]) == Some(LIST_KIND)
                && list.entries().iter().all(|entry| entry.key != "items" && entry.key != "functionConfig")
        };
        let bare = first_document(&output).as_ref().is_some_and(is_bare);
        if output.status.success() && !bare {
            return Ok(output.stdout);
        }
        let mut words = String::from_utf8_lossy(&output.stderr).trim_end().to_owned();
        let results = results(&output);
        // Before version 1 of the protocol, the results were the `items` of a map.
        let results = results.iter().flat_map(|results| results.get("items").unwrap_or(results).items());
        for message in results.filter_map(|result| result.text_at(&["message"])) {
            if !words.contains(message) {
                words = format!("{words}\n{message}");
            }
        }
        if output.status.success() {
            let error = Diagnostic::error(
                self.span,
                format!("`{}` printed a `{LIST_KIND}` without `items`", self.name()),
            );
            return Err(with_words(error, &words));
        }
        Err(failed(self.span, self.name(), &output, &words))
    }
}

/// The `results` of the `ResourceList` that a function printed.
pub(crate) fn results(output: &Output) -> Option<Node> {
    first_document(output)?.get("results").cloned()
}

fn first_document(output: &Output) -> Option<Node> {
    let source = Sources::default().add("", String::from_utf8_lossy(&output.stdout));
    read(&source, Dialect::Resource).ok()?.documents.into_iter().next()
}
